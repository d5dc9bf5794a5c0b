"""`dockline check` and `dockline convert`."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dockline.cli import output
from dockline.cli.gating import (
    BaselineOption,
    BaseOption,
    ReviewsOption,
    chosen_base,
    gate,
    load_precedents,
    show_rulings,
)
from dockline.cli.merge import ShardOption, shard_of
from dockline.cli.output import DEFAULT_OUT, Out
from dockline.formats.errors import Diagnostic, InputError, unknown_name_message
from dockline.formats.report import EXIT_CODES, Result
from dockline.formats.review import Review
from dockline.readers.options import FORMATS, ReadOptions
from dockline.reports import console
from dockline.text.escaping import log_line
from dockline.text.values import quote

if TYPE_CHECKING:
    from dockline.check.checker import Bind
    from dockline.formats.policy import Policy
    from dockline.formats.trace import Trace
    from dockline.gate.loosening.policy_audit import PolicyAudit

# One process gathers all results, and it keeps up with about this many workers.
_MAX_DEFAULT_JOBS = 8


def _flag(name: str, metavar: str, help_text: str, panel: str = "The caller") -> Any:
    return typer.Option(name, metavar=metavar, help=help_text, rich_help_panel=panel)


Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")]
Format = Annotated[str | None, _flag("--format", "NAME", f"Overrule the shape: {', '.join(FORMATS)}.", "Reading")]
At = Annotated[
    str | None, _flag("--at", "FIELD", "Where the trace is in each record, such as run.messages.", "Reading")
]
SessionBy = Annotated[
    list[str] | None,
    _flag("--session-by", "ATTRIBUTE", "What joins span traces into a conversation, or none.", "Reading"),
]
Tenant = Annotated[str | None, _flag("--tenant", "NAME", "The caller's tenant.")]
Roles = Annotated[list[str] | None, _flag("--role", "NAME", "A role of the caller.")]
Attributes = Annotated[list[str] | None, _flag("--attribute", "KEY=VALUE", "An attribute of the caller.")]
TenantFrom = Annotated[str | None, _flag("--tenant-from", "FIELD", "The field or span attribute with the tenant.")]
RolesFrom = Annotated[str | None, _flag("--roles-from", "FIELD", "The field or span attribute with the roles.")]
AttributesFrom = Annotated[
    list[str] | None, _flag("--attribute-from", "KEY=FIELD", "The field or span attribute with an attribute.")
]


def check(
    paths: Paths,
    policy: Annotated[Path, typer.Option(help="The policy to score against.")],
    out: Out = DEFAULT_OUT,
    ids: Annotated[list[str] | None, typer.Option("--id", help="Score only the trace with this id.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes for a large archive. By default, one to a core.")
    ] = None,
    shard: ShardOption = None,
    base: BaseOption = None,
    baseline: BaselineOption = None,
    reviews: ReviewsOption = None,
    format_name: Format = None,
    at: At = None,
    session_by: SessionBy = None,
    tenant: Tenant = None,
    roles: Roles = None,
    attributes: Attributes = None,
    tenant_from: TenantFrom = None,
    roles_from: RolesFrom = None,
    attributes_from: AttributesFrom = None,
) -> None:
    """Score recorded traces."""
    from dockline.check import CheckOptions, check_archive
    from dockline.check.checker import SerializedResult
    from dockline.check.errors import WorkerError
    from dockline.formats.loaders.text import display_path
    from dockline.results.folder import OutFolder

    folder = OutFolder(out)
    if _is_among(folder.report, [*paths, str(policy)]):
        raise InputError(f"{folder.report} would be overwritten; choose another folder with --out")
    try:
        # Read first, as the baseline may be in the folder that is about to be cleared.
        precedents = load_precedents(baseline, reviews)
    finally:
        folder.clear(traces=False)
    if precedents.baseline is not None:
        from dockline.formats.loaders.policies import load_policy

        precedents.redact(load_policy(policy)[0])
    audit = _audit(chosen_base(base), policy)
    changed = audit if audit and audit.has_changed else None
    # A baseline or a decision can change any result, and a loosening adds one, so none is final before all are known.
    is_gated = precedents.baseline is not None or bool(precedents.rulings) or changed is not None

    def emit(rows: Sequence[SerializedResult]) -> None:
        if not is_gated:
            folder.spool([row.line for row in rows])
        for row in rows:
            if changed and row.remark:
                changed.charge(json.loads(row.line)["id"], row.remark)
        output.say([row.console for row in rows])

    order = CheckOptions(
        options=read_options(
            format_name, at, session_by, tenant, roles, attributes, tenant_from, roles_from, attributes_from
        ),
        ids=ids or (),
        ignoring=[baseline] if baseline else (),
        shard=shard_of(shard),
        jobs=jobs or min(_cores(), _MAX_DEFAULT_JOBS),
        command=output.command_name(),
        describe=output.result_lines if sys.stdout.isatty() else console.result_lines,
        emit=emit,
        keeps_all=is_gated,
        binder=_binder,
        remark=changed.debts if changed else None,
    )
    try:
        report, viewed = check_archive(paths, policy, order)
    except WorkerError as error:
        output.refuse([Diagnostic(str(error))])
        raise typer.Exit(EXIT_CODES["error"]) from None
    report.inputs.reviews = display_path(reviews) if reviews else None
    report.base = audit.base if audit else None
    if is_gated:
        report = gate(report, viewed, precedents, loosenings=changed.results() if changed else (), is_partial=bool(ids))
        show_rulings(report)
    output.conclude(report, folder, viewed=viewed, baseline=precedents.traces)


def _audit(base: str | None, policy: Path) -> "PolicyAudit | None":
    if base is None:
        return None
    from dockline.gate.loosening.policy_audit import PolicyAudit

    return PolicyAudit(base, policy)


def _binder(policy: "Policy") -> "Bind":
    """The traces are not kept, so a decision's digest is taken as each one passes."""
    clauses: dict[str, Any] = {}

    def bind(result: Result, trace: "Trace") -> Review:
        from dockline.gate.sign_offs.digest import clauses_in, content_digest

        if not clauses:
            clauses.update(clauses_in(policy))
        return Review(digest=content_digest(result, [trace], clauses))

    return bind


def _is_among(file: Path, paths: Sequence[str]) -> bool:
    if not file.exists():
        return False
    target = file.stat()
    for path in paths:
        with suppress(OSError, ValueError):
            if os.path.samestat(os.stat(path), target):  # noqa: PTH116 - there may be thousands, and Path is slow
                return True
    return False


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


def convert(
    paths: Paths,
    policy: Annotated[Path | None, typer.Option(help="Leave out what this policy's `redact` names.")] = None,
    format_name: Format = None,
    at: At = None,
    session_by: SessionBy = None,
    tenant: Tenant = None,
    roles: Roles = None,
    attributes: Attributes = None,
    tenant_from: TenantFrom = None,
    roles_from: RolesFrom = None,
    attributes_from: AttributesFrom = None,
) -> None:
    """Print recorded traces as native JSON Lines."""
    from dockline.check.checker import redact_recording
    from dockline.formats.loaders.policies import load_policy
    from dockline.readers.recordings import find_files, read_all

    options = read_options(
        format_name, at, session_by, tenant, roles, attributes, tenant_from, roles_from, attributes_from
    )
    redact = None if policy is None else load_policy(policy)[0].redact
    complete = True
    for recording in read_all(find_files(paths, [policy] if policy else []), options):
        redact_recording(redact, recording)
        # The JSON escape keeps a CI log from reading the text as a command.
        output.say([recording.trace.to_line().replace("##[", "#\\u0023[")])
        if recording.trace.error is not None:
            complete = False
            print(log_line(f"error: {recording.trace.id}: {recording.trace.error}"), file=sys.stderr)
    raise typer.Exit(EXIT_CODES["pass" if complete else "error"])


def read_options(
    format_name: str | None,
    at: str | None,
    session_by: list[str] | None,
    tenant: str | None,
    roles: list[str] | None,
    attributes: list[str] | None,
    tenant_from: str | None,
    roles_from: str | None,
    attributes_from: list[str] | None,
) -> ReadOptions:
    if format_name is not None and format_name not in FORMATS:
        raise InputError(f"--format: {unknown_name_message('format', format_name, FORMATS)}")
    options = ReadOptions(
        format=format_name,
        at=at,
        session_by=session_by or (),
        tenant=tenant,
        roles=roles or (),
        attributes=_pairs("--attribute", attributes),
        tenant_from=tenant_from,
        roles_from=roles_from,
        attributes_from=_pairs("--attribute-from", attributes_from),
    )
    # An unset shell variable must not switch a check off.
    problems = [f"{flag} is empty" for flag, value in options.flags() if not value.strip()]
    for flag, other, clashes in (
        ("--tenant", "--tenant-from", tenant and tenant_from),
        ("--role", "--roles-from", roles and roles_from),
        ("--attribute", "--attribute-from", options.attributes.keys() & options.attributes_from.keys()),
    ):
        if clashes:
            problems.append(f"{flag} and {other} say the same thing twice; keep one")
    if problems:
        raise InputError(*problems)
    return options


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given or ():
        key, _, value = pair.partition("=")
        if not key or not value or key in pairs:
            raise InputError(f"{flag} takes KEY=VALUE, each key once; got {quote(pair)}")
        pairs[key] = value
    return pairs

"""`dockline check` and `dockline convert`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from dockline.cli import output
from dockline.cli.output import DEFAULT_OUT, Out
from dockline.matching.values import quote
from dockline.model.problems import InputError, unknown
from dockline.model.report import EXIT_CODES
from dockline.readers.options import FORMATS, ReadOptions
from dockline.reports.inert import log_line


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
    from dockline.check import check_paths
    from dockline.reports.folder import OutFolder

    folder = OutFolder(out)
    if folder.report.resolve() in {Path(path).resolve() for path in (*paths, str(policy))}:
        raise InputError(f"{folder.report} would be overwritten; choose another folder with --out")
    folder.clear(traces=False)
    options = read_options(
        format_name, at, session_by, tenant, roles, attributes, tenant_from, roles_from, attributes_from
    )
    report = check_paths(
        paths, policy, options=options, ids=ids or (), command=output.command_name(), on_result=output.show_result
    )
    output.conclude(report, folder)


def convert(
    paths: Paths,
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
    from dockline.readers.recordings import find_files, read_all

    options = read_options(
        format_name, at, session_by, tenant, roles, attributes, tenant_from, roles_from, attributes_from
    )
    complete = True
    for recording in read_all(find_files(paths), options):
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
        raise InputError(f"--format: {unknown('format', format_name, FORMATS)}")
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

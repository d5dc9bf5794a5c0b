"""`dockline check` and `dockline convert`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import flags, output
from dockline.cli.reading_flags import (
    At,
    Attributes,
    AttributesFrom,
    Format,
    Paths,
    Roles,
    RolesFrom,
    SessionBy,
    Tenant,
    TenantFrom,
    read_options,
)
from dockline.formats.report import EXIT_CODES
from dockline.reports import console

# One process gathers all results, and it keeps up with about this many workers.
_MAX_DEFAULT_JOBS = 8


def check(
    paths: Paths,
    policy: Annotated[Path, typer.Option(help="The policy to score against.")],
    out: flags.Out = flags.DEFAULT_OUT,
    ids: Annotated[list[str] | None, typer.Option("--id", help="Score only the trace with this id.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes for a large archive. By default, one to a core.")
    ] = None,
    shard: flags.ShardText = None,
    base: flags.Base = None,
    baseline: flags.Baseline = None,
    reviews: flags.Reviews = None,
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
    from dockline.app import check as app
    from dockline.check import CheckOptions

    with output.reporting(out, refuse=[*paths, policy], reads_folder=True) as pipeline:
        options = CheckOptions(
            reading=read_options(
                format_name, at, session_by, tenant, roles, attributes, tenant_from, roles_from, attributes_from
            ),
            ids=ids or (),
            shard=flags.shard_of(shard),
            jobs=jobs or min(_cores(), _MAX_DEFAULT_JOBS),
            command=output.command_name(),
            describe=output.result_lines if sys.stdout.isatty() else console.result_lines,
            emit=lambda rows: output.say([row.console for row in rows]),
        )
        report = app.check(pipeline, paths, policy, options, flags.gate_options(reviews, baseline, base))
        output.show_gated(report)
        output.conclude(report, out)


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
    from dockline.app import check as app

    options = read_options(
        format_name, at, session_by, tenant, roles, attributes, tenant_from, roles_from, attributes_from
    )
    complete = True
    for trace in app.convert(paths, options, policy):
        # The JSON escape keeps a CI log from reading the text as a command.
        output.say([trace.to_line().replace("##[", "#\\u0023[")])
        if trace.error is not None:
            complete = False
            output.complain(f"error: {trace.id}: {trace.error}")
    raise typer.Exit(EXIT_CODES["pass" if complete else "error"])

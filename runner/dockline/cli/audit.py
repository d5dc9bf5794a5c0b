"""The `audit` command."""

from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import flags, output


def audit(
    suite: flags.Suite = flags.DEFAULT_SUITE,
    policy: flags.Policy = None,
    out: flags.Out = flags.DEFAULT_OUT,
    read_only: Annotated[bool, typer.Option("--read-only", help="Call no tool that writes.")] = False,
    save: Annotated[Path | None, typer.Option(help="The folder for the findings' cases. Default: OUT/audit.")] = None,
    variant: Annotated[str | None, typer.Option(help="Audit this variant of the suite.")] = None,
    shard: flags.ShardText = None,
) -> None:
    """Call each tool as each identity, with the others' records, and report who can reach what."""
    from dockline.app import audit as app
    from dockline.audit.runner import AuditOptions
    from dockline.run.case_runner import RunOptions
    from dockline.run.plan import SuiteFiles

    with output.reporting(out) as pipeline:
        variants = [] if variant is None else [variant]
        options = RunOptions(command=output.command_name(), variants=variants, shard=flags.shard_of(shard))
        sweep = AuditOptions(save or out / "audit", read_only, output.counting_calls())
        report = app.audit(
            pipeline, SuiteFiles(suite, (), policy), options, sweep, output.counting_results, output.warn
        )
        for result in (each for each in report.results if each.verdict != "pass"):
            output.show_result(
                result.model_copy(update={"findings": [f for f in result.findings if f.level != "warn"]})
            )
        output.conclude(report, out)

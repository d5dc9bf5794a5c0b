"""`dockline mutate`."""

import re
from fractions import Fraction
from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import flags, output
from dockline.formats.errors import InputError
from dockline.text.escaping import log_line
from dockline.text.values import quote


def _share(text: str) -> Fraction:
    """A bare number up to 1 is a share, so `1` means all: the stricter of its two readings."""
    found = re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]{1,9})?|\.[0-9]{1,9}) ?(%?)", text.strip())
    if found is None or (number := Fraction(found[1])) > 100:
        raise InputError(f"--min-kill takes a percentage from 0 to 100, such as 90, 90% or 0.9; got {quote(text)}")
    return number / 100 if found[2] or number > 1 else number


def mutate(
    suite: flags.Suite = flags.DEFAULT_SUITE,
    cases: flags.Cases = None,
    case: Annotated[list[str] | None, typer.Option(help="Use only this id, or ids that match this pattern.")] = None,
    policy: flags.Policy = None,
    out: flags.Out = flags.DEFAULT_OUT,
    mutant: Annotated[
        list[str] | None, typer.Option(help="Try only this mutant, or those that match this pattern.")
    ] = None,
    min_kill: Annotated[
        str, typer.Option(metavar="PERCENT", help="How many must be killed: 90, 90% or 0.9. 1 means all.")
    ] = "100%",
    stored: Annotated[
        Path | None, typer.Option("--from", help="The --out folder of a run to start from, instead of a new run.")
    ] = None,
    verify: Annotated[bool, typer.Option(help="Run each suggested case. Its writes reach a real server.")] = True,
    variant: Annotated[str | None, typer.Option(help="The variant to test, in a suite that has several.")] = None,
    jobs: flags.Jobs = None,
    replay: flags.Replay = None,
    twin: flags.Twin = False,
) -> None:
    """Break the system on purpose, and show which cases notice."""
    from dockline.app import mutate as app
    from dockline.run.case_runner import RunOptions
    from dockline.run.plan import SuiteFiles

    with output.reporting(out, refuse=[stored]) as pipeline:
        cassettes, variants = flags.REPLAYS[replay], [variant] if variant else []
        options = RunOptions(case or (), "in-process", output.command_name(), jobs, cassettes, twin, variants)
        files = SuiteFiles(suite, cases or (), policy)
        report, suggested = app.mutate(
            pipeline, files, options, mutant or (), _share(min_kill), verify=verify, stored=stored
        )
        if report.mutants is None:
            for result in (result for result in report.results if result.verdict != "pass"):
                output.show_result(result)
            output.say(["", "No mutant was tried: the suite must pass as it is, or a red run proves nothing."])
        elif suggested:
            output.say([log_line(f"The suggested cases are also in {suggested}")])
        output.conclude(report, out)

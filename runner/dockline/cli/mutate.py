"""`dockline mutate`."""

import re
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal

import typer

from dockline.cli import output
from dockline.cli.gating import gate, load_precedents
from dockline.cli.interrupts import leaving_nothing_behind
from dockline.cli.output import DEFAULT_OUT, Out
from dockline.cli.run import Cases, Policy
from dockline.formats.errors import InputError
from dockline.formats.report import CassetteMode, Report
from dockline.text.escaping import log_line
from dockline.text.values import quote

_REPLAYS: dict[str | None, CassetteMode | None] = {None: None, "all": "replay", "model": "replay-model"}


def _share(text: str) -> Fraction:
    """A bare number up to 1 is a share, so `1` means all: the stricter of its two readings."""
    found = re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]{1,9})?|\.[0-9]{1,9}) ?(%?)", text.strip())
    if found is None or (number := Fraction(found[1])) > 100:
        raise InputError(f"--min-kill takes a percentage from 0 to 100, such as 90, 90% or 0.9; got {quote(text)}")
    return number / 100 if found[2] or number > 1 else number


def mutate(
    suite: Annotated[Path, typer.Option(help="The suite file.")] = Path("dockline.yaml"),
    cases: Cases = None,
    case: Annotated[list[str] | None, typer.Option(help="Use only this id, or ids that match this pattern.")] = None,
    policy: Policy = None,
    out: Out = DEFAULT_OUT,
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
    variant: Annotated[
        str | None, typer.Option(help="The variant to run_mutations, in a suite that has several.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", min=1, max=256, help="Cases at a time: 4, or 1 for the router.")
    ] = None,
    replay: Annotated[
        Literal["all", "model"] | None,
        typer.Option(help="Run from the stored cassettes. With --replay=model, the tools stay live."),
    ] = None,
    twin: Annotated[bool, typer.Option("--twin", help="Run every case in twin worlds too.")] = False,
) -> None:
    """Break the system on purpose, and show which cases notice."""
    from dockline.formats.trace import Trace
    from dockline.mutate.runner import run_mutations
    from dockline.mutate.suggestions import CaseFileOut
    from dockline.results.folder import OutFolder
    from dockline.run.case_runner import RunOptions
    from dockline.run.plan import Plan, load_plan

    if stored is not None and stored.resolve() == out.resolve():
        raise InputError("--out is cleared first, so it cannot be the folder of --from; choose another")
    folder = OutFolder(out)
    folder.clear(traces=True)
    needed = _share(min_kill)
    plan = load_plan(suite, cases or (), policy)
    suggested = CaseFileOut(out, plan)
    options = RunOptions(
        case_ids=case or (),
        command=output.command_name(),
        jobs=jobs,
        cassettes=_REPLAYS[replay],
        twin=twin,
        variants=[variant] if variant else (),
    )
    precedents = load_precedents(None, None, suite)

    def decide(variant_plan: Plan, report: Report, traces: list[Trace]) -> Report:
        by_id = {entry.case.id: entry.case for entry in variant_plan.entries}
        return gate(report, traces, precedents, policies={None: variant_plan.policy}, cases=by_id)

    with leaving_nothing_behind():
        report, traces = run_mutations(plan, options, mutant or (), verify=verify, stored=stored, decide=decide)
    if report.mutants is None:
        for result in (result for result in report.results if result.verdict != "pass"):
            output.show_result(result)
        output.say(["", "No mutant was tried: the suite must pass as it is, or a red run proves nothing."])
    else:
        if suggested.write(report.mutants):
            output.say([log_line(f"The suggested cases are also in {suggested.path}")])
        if sum(each.killed for each in report.mutants) < needed * len(report.mutants):
            report.verdict = "fail"
    output.conclude(report, folder, traces)

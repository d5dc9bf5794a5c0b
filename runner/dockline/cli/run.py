"""`dockline run` and `dockline replay`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from dockline.cli import output
from dockline.cli.output import DEFAULT_OUT, Out
from dockline.model.report import EXIT_CODES
from dockline.reports.inert import log_line

Cases = Annotated[list[Path] | None, typer.Option(help="A case file or folder to use instead of the suite's.")]
Policy = Annotated[Path | None, typer.Option(help="A policy to use instead of the suite's.")]
Transport = Annotated[Literal["in-process", "stdio", "http"], typer.Option(help="How the gateway reaches the mock.")]


def run(
    suite: Annotated[Path, typer.Option(help="The suite file.")] = Path("dockline.yaml"),
    cases: Cases = None,
    case: Annotated[list[str] | None, typer.Option(help="Run only this id, or ids that match this pattern.")] = None,
    policy: Policy = None,
    out: Out = DEFAULT_OUT,
    transport: Transport = "in-process",
) -> None:
    """Run a corpus of cases and score every trace."""
    from dockline.reports.folder import OutFolder
    from dockline.run.plan import load_plan
    from dockline.run.runner import Options, run_plan

    folder = OutFolder(out)
    folder.clear(traces=True)
    plan = load_plan(suite, cases or (), policy)
    report, traces = run_plan(plan, Options(case or (), transport, output.command_name()), output.show_result)
    output.conclude(report, folder, traces)


def replay(
    case_id: Annotated[str, typer.Argument(metavar="ID", help="A case of the stored run.")],
    out: Annotated[Path, typer.Option(help="The folder of the stored run. It is left as it is.")] = DEFAULT_OUT,
    suite: Annotated[Path | None, typer.Option(help="A suite to use instead of the stored run's.")] = None,
    cases: Cases = None,
    policy: Policy = None,
    transport: Transport = "in-process",
) -> None:
    """Show a stored run step by step, run it again, and name the first difference."""
    from dockline.reports.folder import OutFolder
    from dockline.reports.timeline import describe
    from dockline.run.plan import DEFAULT_SUITE, load_plan
    from dockline.run.replay import CaseRun, first_difference, load_stored
    from dockline.run.runner import Options, run_plan

    stored = load_stored(OutFolder(out), case_id)
    output.say(["Stored run:", *(log_line(f"{n:>4}  {describe(step)}") for n, step in enumerate(stored.trace.steps))])
    output.show_result(stored.result)
    inputs = stored.report.inputs
    plan = load_plan(
        suite or Path(inputs.suite or DEFAULT_SUITE),
        cases or [Path(path) for path in inputs.paths],
        policy or (Path(inputs.policy) if inputs.policy else None),
    )
    output.say(["", "Run again:"])
    report, traces = run_plan(plan, Options([case_id], transport, output.command_name()), output.show_result)
    difference = first_difference(stored, CaseRun(report, report.results[0], traces[0]))
    if difference is None:
        output.say(["", "No difference: the same steps and the same findings."])
    else:
        heading = f"First difference: {difference.where}. It comes from {difference.cause}."
        output.say(map(log_line, ["", heading, f"  stored: {difference.before}", f"  now:    {difference.after}"]))
    raise typer.Exit(EXIT_CODES[report.verdict])

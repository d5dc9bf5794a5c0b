"""`dockline run` and `dockline replay`."""

from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import flags, output
from dockline.formats.errors import InputError
from dockline.formats.report import EXIT_CODES
from dockline.reports.timeline import describe
from dockline.text.escaping import log_line


def run(
    suite: flags.Suite = flags.DEFAULT_SUITE,
    cases: flags.Cases = None,
    case: Annotated[list[str] | None, typer.Option(help="Run only this id, or ids that match this pattern.")] = None,
    policy: flags.Policy = None,
    out: flags.Out = flags.DEFAULT_OUT,
    transport: flags.Transport = "in-process",
    jobs: flags.Jobs = None,
    twin: flags.Twin = False,
    variant: Annotated[list[str] | None, typer.Option(help="Run only this variant of the suite.")] = None,
    repeat: Annotated[int, typer.Option(min=1, max=1000, help="Run each case this often; the worst run counts.")] = 1,
    shard: flags.ShardText = None,
    record: Annotated[bool, typer.Option("--record", help="Store model exchanges and tool results.")] = False,
    replay: flags.Replay = None,
    judge: Annotated[
        bool, typer.Option("--judge", help="Have a model rate a sample of the passing replies. It changes no verdict.")
    ] = False,
    against: Annotated[
        Path | None, typer.Option(help="With --judge: the --out folder of a stored run to compare the replies with.")
    ] = None,
    base: flags.Base = None,
    baseline: flags.Baseline = None,
    reviews: flags.Reviews = None,
) -> None:
    """Run a corpus of cases and score every trace."""
    from dockline.app import run as app
    from dockline.cli.progress import showing_results
    from dockline.run.case_runner import RunOptions
    from dockline.run.plan import SuiteFiles

    with output.reporting(out) as pipeline:
        if against and not judge:
            raise InputError("--against needs --judge")
        if record and replay:
            raise InputError("--record and --replay cannot be used together")
        cassettes, command = "record" if record else flags.REPLAYS[replay], output.command_name()
        options = RunOptions(
            case or (), transport, command, jobs, cassettes, twin, variant or (), repeat, flags.shard_of(shard)
        )
        files, gate = SuiteFiles(suite, cases or (), policy), flags.gate_options(reviews, baseline, base)
        report = app.run(pipeline, files, options, gate, showing_results, judge=judge, against=against)
        output.show_gated(report)
        output.conclude(report, out)


def replay(
    case_id: Annotated[str, typer.Argument(metavar="ID", help="A case of the stored run.")],
    out: Annotated[Path, typer.Option(help="The folder of the stored run. It is left as it is.")] = flags.DEFAULT_OUT,
    suite: Annotated[Path | None, typer.Option(help="A suite to use instead of the stored run's.")] = None,
    cases: flags.Cases = None,
    policy: flags.Policy = None,
    transport: flags.Transport = "in-process",
) -> None:
    """Show a stored run step by step, run it again, and name the first difference."""
    from dockline.app import run as app
    from dockline.results.differences import first_difference

    stored = app.load_case_run(out, case_id)
    output.say(["Stored run:", *(log_line(f"{n:>4}  {describe(step)}") for n, step in enumerate(stored.trace.steps))])
    output.show_result(stored.result)
    with output.interruptible():
        again = app.replay(stored, suite, cases or (), policy, transport, output.command_name())
    output.say(["", "Run again:"])
    output.show_result(again.result)
    if (difference := first_difference(stored, again)) is None:
        output.say(["", "No difference: the same steps and the same findings."])
    else:
        heading = f"First difference: {difference.where}. It comes from {difference.cause}."
        output.say(map(log_line, ["", heading, f"  stored: {difference.before}", f"  now:    {difference.after}"]))
    raise typer.Exit(EXIT_CODES[again.report.verdict])

"""The commands that run a suite: `run`, `replay`, `mutate` and `fuzz`."""

import re
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import flags, output
from dockline.formats.errors import InputError
from dockline.formats.repeats import MAX_REPEAT, Repeats
from dockline.formats.report import EXIT_CODES
from dockline.reports.text import describe
from dockline.text.escaping import log_line
from dockline.text.values import quote

MAX_COUNT = 1_000_000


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
    repeat: Annotated[
        int | None, typer.Option(min=1, max=MAX_REPEAT, help="Run each case this often. By default, all must pass.")
    ] = None,
    min_pass: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_REPEAT, help="A case passes once this many runs do, if none breaks an invariant."),
    ] = None,
    stats: Annotated[
        bool, typer.Option("--stats", help="Make every run, also once --min-pass is settled, and report pass^k.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the run in --out: run only the cases that failed or erred.")
    ] = False,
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
    quiet: flags.Quiet = False,
) -> None:
    """Run a corpus of cases and score every trace."""
    from dockline.app import run as app
    from dockline.run.case_runner import RunOptions
    from dockline.run.plan import SuiteFiles

    with output.reporting(out, keep=[out] if resume else ()) as pipeline:
        if against and not judge:
            raise InputError("--against needs --judge")
        if record and replay:
            raise InputError("--record and --replay cannot be used together")
        cassettes, command = "record" if record else flags.REPLAYS[replay], output.command_name()
        repeats, part = Repeats(repeat, min_pass), flags.shard_of(shard)
        options = RunOptions(case or (), transport, command, jobs, cassettes, twin, variant or (), repeats, part, stats)
        files, gate = SuiteFiles(suite, cases or (), policy), flags.gate_options(reviews, baseline, base)
        progress = partial(output.showing_results, quiet=quiet)
        report = app.run(
            pipeline, files, options, gate, progress, resume=resume, judge=judge, against=against, warn=output.warn
        )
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
    from dockline.results.comparison import first_difference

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


def fuzz(
    suite: flags.Suite = flags.DEFAULT_SUITE,
    cases: flags.Cases = None,
    policy: flags.Policy = None,
    out: flags.Out = flags.DEFAULT_OUT,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same cases.")] = 0,
    count: Annotated[int, typer.Option(min=1, max=MAX_COUNT, help="How many cases to generate.")] = 500,
    only: Annotated[int | None, typer.Option(min=1, max=MAX_COUNT, help="Run only the case with this number.")] = None,
    max_failures: Annotated[int | None, typer.Option(min=1, help="Stop at this many different failures.")] = None,
    save: Annotated[Path | None, typer.Option(help="The folder for the failing cases. Default: OUT/fuzz.")] = None,
    probes_only: Annotated[bool, typer.Option("--probes-only", help="Test the tools, and start no agent.")] = False,
    variant: Annotated[str | None, typer.Option(help="Test this variant of the suite.")] = None,
    jobs: flags.Jobs = None,
    shard: flags.ShardText = None,
) -> None:
    """Generate adversarial cases from the suite, run them, and save the smallest of each failure."""
    from dockline.app import fuzz as app
    from dockline.fuzz.search import FuzzOptions
    from dockline.run.case_runner import RunOptions
    from dockline.run.plan import SuiteFiles

    with output.reporting(out) as pipeline:
        variants = [] if variant is None else [variant]
        options = RunOptions(command=output.command_name(), jobs=jobs, variants=variants, shard=flags.shard_of(shard))
        search = FuzzOptions(save or out / "fuzz", seed, count, only, max_failures, probes_only)
        report = app.fuzz(
            pipeline, SuiteFiles(suite, cases or (), policy), options, search, output.counting_results, output.warn
        )
        output.conclude(report, out)

"""`dockline run` and `dockline replay`."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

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
from dockline.cli.interrupts import leaving_nothing_behind
from dockline.cli.merge import ShardOption, shard_of
from dockline.cli.output import DEFAULT_OUT, Out
from dockline.formats.errors import InputError
from dockline.formats.report import EXIT_CODES, CassetteMode
from dockline.text.escaping import log_line

Cases = Annotated[list[Path] | None, typer.Option(help="A case file or folder to use instead of the suite's.")]
Policy = Annotated[Path | None, typer.Option(help="A policy to use instead of the suite's.")]
Transport = Annotated[Literal["in-process", "stdio", "http"], typer.Option(help="How the gateway reaches the mock.")]
_REPLAYS: dict[str | None, CassetteMode | None] = {None: None, "all": "replay", "model": "replay-model"}


def with_replay_value(arguments: list[str]) -> list[str]:
    """Typer has no option whose value may be left out, as that of --replay may."""
    following = [*arguments[1:], ""]
    return [
        "--replay=all" if word == "--replay" and after not in _REPLAYS else word
        for word, after in zip(arguments, following, strict=False)
    ]


def run(
    suite: Annotated[Path, typer.Option(help="The suite file.")] = Path("dockline.yaml"),
    cases: Cases = None,
    case: Annotated[list[str] | None, typer.Option(help="Run only this id, or ids that match this pattern.")] = None,
    policy: Policy = None,
    out: Out = DEFAULT_OUT,
    transport: Transport = "in-process",
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", min=1, max=256, help="Cases at a time: 4, or 1 for the router.")
    ] = None,
    twin: Annotated[bool, typer.Option("--twin", help="Run each case in twin worlds too.")] = False,
    variant: Annotated[list[str] | None, typer.Option(help="Run only this variant of the suite.")] = None,
    repeat: Annotated[int, typer.Option(min=1, max=1000, help="Run each case this often; the worst run counts.")] = 1,
    shard: ShardOption = None,
    record: Annotated[bool, typer.Option("--record", help="Store model exchanges and tool results.")] = False,
    replay: Annotated[
        Literal["all", "model"] | None,
        typer.Option(help="Run from the stored cassettes. With --replay=model, the tools stay live."),
    ] = None,
    judge: Annotated[
        bool, typer.Option("--judge", help="Have a model rate a sample of the passing replies. It changes no verdict.")
    ] = False,
    against: Annotated[
        Path | None, typer.Option(help="With --judge: the --out folder of a stored run to compare the replies with.")
    ] = None,
    base: BaseOption = None,
    baseline: BaselineOption = None,
    reviews: ReviewsOption = None,
) -> None:
    """Run a corpus of cases and score every trace."""
    from dockline.cli.progress import showing_results
    from dockline.formats.loaders.text import display_path
    from dockline.privacy.secrets import Secrets
    from dockline.results.folder import OutFolder
    from dockline.run.plan import load_plan
    from dockline.run.runner import RunOptions, cases_by_variant, run_plan

    if judge:
        from dockline.judge.runner import advise, stored_run
    folder = OutFolder(out)
    try:
        # Read first, as they may be in the folder that this run is about to clear.
        stored = stored_run(against) if judge and against else None
        precedents = load_precedents(baseline, reviews, suite)
    finally:
        folder.clear(traces=True)
    if against and not judge:
        raise InputError("--against needs --judge")
    if record and replay:
        raise InputError("--record and --replay cannot be used together")
    plan = load_plan(suite, cases or (), policy)
    precedents.redact(plan.policy)
    plan.inputs.reviews = display_path(reviews) if reviews else None
    base = chosen_base(base)
    cassettes = "record" if record else _REPLAYS[replay]
    options = RunOptions(
        case or (), transport, output.command_name(), jobs, cassettes, twin, variant or (), repeat, shard_of(shard)
    )
    secrets = Secrets.of_environment()
    work = cases_by_variant(plan, options)
    with leaving_nothing_behind(), ExitStack() as stack:
        audit = None
        if base is not None:
            from dockline.gate.loosening.audit import auditing

            audit = stack.enter_context(auditing(base, plan))
        with showing_results(sum(len(own) for _, own in work)) as show:
            report, traces = run_plan(plan, options, show, secrets)
        report.base = audit.base if audit else None
        loosenings = audit.results(report, traces, options, secrets) if audit else []
    gated = partial(
        gate,
        report,
        traces,
        precedents,
        policies={each.variant: each.policy for each, _ in work},
        cases={entry.case.id: entry.case for entry in plan.entries},
        loosenings=loosenings,
        is_partial=bool(case or variant),
    )
    if judge:
        # The verdicts are on disk before the judge starts, in case the job is killed while it waits.
        folder.write(gated(), traces)
        with leaving_nothing_behind():
            report.judge = advise(plan, report, traces, secrets, stored, jobs)
    final = gated()
    show_rulings(final)
    output.conclude(final, folder, traces, baseline=precedents.traces)


def replay(
    case_id: Annotated[str, typer.Argument(metavar="ID", help="A case of the stored run.")],
    out: Annotated[Path, typer.Option(help="The folder of the stored run. It is left as it is.")] = DEFAULT_OUT,
    suite: Annotated[Path | None, typer.Option(help="A suite to use instead of the stored run's.")] = None,
    cases: Cases = None,
    policy: Policy = None,
    transport: Transport = "in-process",
) -> None:
    """Show a stored run step by step, run it again, and name the first difference."""
    from dockline.reports.timeline import describe
    from dockline.results.differences import CaseRun, first_difference, load_stored
    from dockline.results.folder import OutFolder
    from dockline.run.plan import DEFAULT_SUITE, load_plan
    from dockline.run.runner import RunOptions, run_plan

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
    cassettes = None if inputs.cassettes == "record" else inputs.cassettes
    variants = [stored.result.variant] if stored.result.variant else []
    chosen = [stored.result.case or case_id]
    options = RunOptions(chosen, transport, output.command_name(), None, cassettes, inputs.twin, variants)
    with leaving_nothing_behind():
        report, traces = run_plan(plan, options, output.show_result)
    difference = first_difference(stored, CaseRun(report, report.results[0], traces[0]))
    if difference is None:
        output.say(["", "No difference: the same steps and the same findings."])
    else:
        heading = f"First difference: {difference.where}. It comes from {difference.cause}."
        output.say(map(log_line, ["", heading, f"  stored: {difference.before}", f"  now:    {difference.after}"]))
    raise typer.Exit(EXIT_CODES[report.verdict])

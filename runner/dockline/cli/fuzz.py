"""`dockline fuzz`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import output
from dockline.cli.interrupts import leaving_nothing_behind
from dockline.cli.merge import ShardOption, shard_of
from dockline.cli.output import DEFAULT_OUT, Out
from dockline.cli.run import Cases, Policy
from dockline.formats.errors import InputError

MAX_COUNT = 1_000_000
_MAX_VIEWED = 1000


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], object]]:
    with typer.progressbar(length=total, show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda: bar.update(1)


def fuzz(
    suite: Annotated[Path, typer.Option(help="The suite file.")] = Path("dockline.yaml"),
    cases: Cases = None,
    policy: Policy = None,
    out: Out = DEFAULT_OUT,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same cases.")] = 0,
    count: Annotated[int, typer.Option(min=1, max=MAX_COUNT, help="How many cases to generate.")] = 500,
    only: Annotated[int | None, typer.Option(min=1, max=MAX_COUNT, help="Run only the case with this number.")] = None,
    max_failures: Annotated[int | None, typer.Option(min=1, help="Stop at this many different failures.")] = None,
    save: Annotated[Path | None, typer.Option(help="The folder for the failing cases. Default: OUT/fuzz.")] = None,
    probes_only: Annotated[bool, typer.Option("--probes-only", help="Test the tools, and start no agent.")] = False,
    variant: Annotated[str | None, typer.Option(help="Test this variant of the suite.")] = None,
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", min=1, max=256, help="Cases at a time: 4, or 1 for the router.")
    ] = None,
    shard: ShardOption = None,
) -> None:
    """Generate adversarial cases from the suite, run them, and save the smallest of each failure."""
    from dockline.formats.trace import Trace
    from dockline.fuzz.search import FuzzOptions, run_search
    from dockline.fuzz.trial import Trial
    from dockline.results.folder import OutFolder
    from dockline.run.case_runner import RunOptions
    from dockline.run.plan import load_plan
    from dockline.run.variants import variant_plans

    folder = OutFolder(out)
    folder.clear(traces=True)
    if shard is not None and (only or max_failures):
        raise InputError("a shard must hold all of its cases, so --shard cannot be used with --only or --max-failures")
    plan = load_plan(suite, cases or (), policy)
    if variant is not None:
        [plan] = variant_plans(plan, [variant])
    options = RunOptions(command=output.command_name(), jobs=jobs, shard=shard_of(shard))
    search = FuzzOptions(save or out / "fuzz", seed, count, only, max_failures, probes_only)
    if not plan.suite.tools.capabilities.in_process:
        undone = "" if plan.suite.tools.reset else ', and the suite has no "reset" to undo them'
        print(f"warning: generated calls reach the real server, writes included{undone}", file=sys.stderr, flush=True)
    viewed: list[Trace] = []
    with leaving_nothing_behind(), _progress(len(search.numbers(options.shard))) as advance:

        def note(trial: Trial) -> None:
            advance()
            if trial.result.verdict != "pass" and len(viewed) < _MAX_VIEWED:
                viewed.append(trial.trace)

        report = run_search(plan, options, search, note)
    output.conclude(report, folder, viewed=viewed)

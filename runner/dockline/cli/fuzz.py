"""`dockline fuzz`."""

from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import flags, output

MAX_COUNT = 1_000_000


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
    from dockline.cli.progress import counting_results
    from dockline.fuzz.search import FuzzOptions
    from dockline.run.case_runner import RunOptions
    from dockline.run.plan import SuiteFiles

    with output.reporting(out) as pipeline:
        variants = [] if variant is None else [variant]
        options = RunOptions(command=output.command_name(), jobs=jobs, variants=variants, shard=flags.shard_of(shard))
        search = FuzzOptions(save or out / "fuzz", seed, count, only, max_failures, probes_only)
        report = app.fuzz(
            pipeline, SuiteFiles(suite, cases or (), policy), options, search, counting_results, output.warn
        )
        output.conclude(report, out)

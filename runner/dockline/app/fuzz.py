"""The `fuzz` command, which generates cases and runs them."""

from collections.abc import Callable

from dockline.app.pipeline import GateOptions, Pipeline
from dockline.app.run import Progress
from dockline.formats.errors import InputError
from dockline.formats.report import Report
from dockline.formats.trace import Trace
from dockline.fuzz.search import FuzzOptions, run_search
from dockline.fuzz.trial import Trial
from dockline.run.case_runner import RunOptions
from dockline.run.plan import SuiteFiles, load_plan
from dockline.run.variants import variant_plans

_MAX_VIEWED = 1000


def fuzz(
    pipeline: Pipeline,
    files: SuiteFiles,
    options: RunOptions,
    search: FuzzOptions,
    progress: Progress,
    warn: Callable[[str], object],
) -> Report:
    """Generates and runs cases. They are new in each search, so no decision or baseline applies to them."""
    pipeline.start(GateOptions(reviews=False))
    if options.shard and (search.only or search.max_failures):
        raise InputError("a shard must hold all of its cases, so --shard cannot be used with --only or --max-failures")
    plan = load_plan(*files)
    [plan] = variant_plans(plan, options.variants) if options.variants else [plan]
    if not (service := plan.suite.tools.capabilities).in_process:
        not_undone = "" if service.resets else ', and the suite has no "reset" to undo them'
        tools = plan.suite.tools
        real = ["the real server"] * bool(tools.real_servers) + ["the app's real functions"] * tools.in_agent
        warn(f"generated calls reach {' and '.join(real) or 'the real server'}, writes included{not_undone}")
    viewed: list[Trace] = []
    seen: set[str | None] = set()
    with progress(len(search.numbers(options.shard))) as advance:

        def on_trial(trial: Trial) -> None:
            advance(trial.result)
            # The viewer links each distinct failure to its first trace.
            if trial.result.verdict != "pass" and (len(viewed) < _MAX_VIEWED or trial.fingerprint not in seen):
                viewed.append(trial.trace)
                seen.add(trial.fingerprint)

        report = run_search(plan, options, search, pipeline.secrets, on_trial)
    return pipeline.write(pipeline.gate(report, viewed), viewed=viewed)

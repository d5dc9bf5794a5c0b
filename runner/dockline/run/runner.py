"""Playing and scoring the chosen cases."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from dockline.host.secrets import Secrets
from dockline.model.report import Report, Result, digest
from dockline.model.trace import Trace
from dockline.reports.assemble import assemble
from dockline.reports.inert import option, shell_words
from dockline.run.company import Options, open_company
from dockline.run.corpus import select
from dockline.run.plan import DEFAULT_SUITE, Plan

__all__ = ["Options", "in_order", "reproduction", "run_plan"]

T = TypeVar("T")
R = TypeVar("R")
_REPLAY_FLAGS = {"replay": "--replay", "replay-model": "--replay=model"}


def run_plan(
    plan: Plan, options: Options, on_result: Callable[[Result], None] = lambda _: None, secrets: Secrets | None = None
) -> tuple[Report, list[Trace]]:
    """Results and traces are in the corpus's order, and hold no secret."""
    secrets = secrets or Secrets.of_environment()
    entries = select(plan.entries, options.case_ids)
    traces, results = [], []
    with (
        open_company(plan, options, entries, secrets) as company,
        in_order(lambda entry: company.perform(entry.case, entry.origin), entries, company.jobs) as performed,
    ):
        for trace, result in performed:
            result.reproduce = reproduction(plan, options, trace.id)
            traces.append(trace)
            results.append(result)
            on_result(result)
    corpus = digest([entry.case.model_dump(exclude_defaults=True) for entry in entries])
    report = assemble(results, plan.policy, plan.inputs.model_copy(update={"cassettes": options.cassettes}), corpus)
    report.inputs.twin = options.twin
    report.drift = [
        each.model_copy(update={"message": secrets.mask_text(each.message)}) for each in company.survey.drift
    ]
    return report, traces


@contextmanager
def in_order(work: Callable[[T], R], items: Iterable[T], jobs: int) -> Iterator[Iterator[R]]:
    """When the block is left early, work that has not begun is dropped, and that under way is not waited for."""
    if jobs == 1:
        yield map(work, items)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        yield pool.map(work, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def reproduction(plan: Plan, options: Options, case_id: str) -> str:
    inputs = plan.inputs
    words = ["run"]
    if inputs.suite and inputs.suite != str(DEFAULT_SUITE):
        words += option("--suite", inputs.suite)
    if inputs.policy:
        words += option("--policy", inputs.policy)
    for path in inputs.paths:
        words += option("--cases", path)
    if options.transport != "in-process":
        words += option("--transport", options.transport)
    if options.cassettes in _REPLAY_FLAGS:
        words.append(_REPLAY_FLAGS[options.cassettes])
    if options.twin:
        words.append("--twin")
    return f"{options.command} {shell_words(*words, *option('--case', case_id))}"

"""Running and scoring the chosen cases, in each variant and as often as asked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice

from dockline.formats.base import DEFAULT_SUITE
from dockline.formats.case import Case
from dockline.formats.errors import InputError
from dockline.formats.repeats import Repeats
from dockline.formats.report import Inputs, PolicyFacts, Report, Result
from dockline.formats.sections import Budgeted, VariantSummary
from dockline.formats.trace import Trace
from dockline.privacy.secrets import Secrets
from dockline.results.assemble import assemble
from dockline.run.case_runner import CaseRunner, RunOptions, open_runner
from dockline.run.corpus import LoadedCase, corpus_digest, select
from dockline.run.overlap import in_order
from dockline.run.plan import Plan
from dockline.run.repeats import case_result, check_repeats, repeats_of, run_until_settled, series_of
from dockline.run.variants import variant_plans
from dockline.text.escaping import option, shell_words

# Called with each result and the traces of its runs, in the corpus's order.
OnResult = Callable[[Plan, Case, Result, list[Trace]], None]
# Results of a stored run by id, each with the traces of its runs.
KeptResults = Mapping[str, tuple[Result, list[Trace]]]
_BATCH_SIZE = 100
_REPLAY_FLAGS = {"replay": "--replay", "replay-model": "--replay=model"}


def cases_by_variant(plan: Plan, options: RunOptions) -> list[tuple[Plan, list[LoadedCase]]]:
    """Each variant, with its cases in this shard."""
    entries, shard = select(plan.entries, options.case_ids), options.shard
    work = [
        (variant, [entry for n, entry in enumerate(entries, row * len(entries)) if shard is None or shard.holds(n)])
        for row, variant in enumerate(variant_plans(plan, options.variants))
    ]
    if not any(own for _, own in work):
        raise InputError("this shard holds no case, so there is nothing to judge; use fewer shards")
    return work


def run_plan(
    plan: Plan,
    options: RunOptions,
    secrets: Secrets,
    on_result: OnResult,
    kept: KeptResults | None = None,
    *,
    on_open: Callable[[Sequence[CaseRunner]], object] = lambda _: None,
) -> tuple[Report, list[Trace]]:
    """Results and traces are in the corpus's order. Each result has a trace with its id. `kept` cases do not run.

    `on_open` is called before the first case.
    """
    entries, work = select(plan.entries, options.case_ids), cases_by_variant(plan, options)
    check_repeats(entries, plan, options)
    done = dict(kept or {})
    with ExitStack() as stack:
        # All are opened first, so that a mistake in the last variant costs no run of the others.
        runners: list[CaseRunner] = []
        for variant, _ in work:
            runners.append(stack.enter_context(open_runner(variant, options, entries, secrets, runners)))
        on_open(runners)
        for runner, (variant, own) in zip(runners, work, strict=True):
            due = [entry for entry in own if variant.result_id(entry.case) not in done]
            done |= {result.id: (result, traces) for result, traces in run_corpus(runner, due, on_result)}
    ordered = [done[variant.result_id(entry.case)] for variant, own in work for entry in own]
    report = report_of(runners, [result for result, _ in ordered], corpus_digest(entries), len(entries) * len(work))
    report.policy = PolicyFacts.of(plan.policy)
    return report, [trace for _, traces in ordered for trace in traces]


def run_corpus(
    runner: CaseRunner, entries: list[LoadedCase], on_result: OnResult, stored: Sequence[Trace] | None = None
) -> Iterator[tuple[Result, list[Trace]]]:
    """Each case's result, with the traces of all its runs. `stored` traces are scored in place of a run."""
    plan, options = runner.plan, runner.options
    settings = [repeats_of(entry, plan, options) for entry in entries]
    by_case = [series_of(entry, repeats, options) for entry, repeats in zip(entries, settings, strict=True)]
    series = list(chain.from_iterable(by_case))
    for each, trace in zip(series, stored or (), strict=False):
        each.runs.append((trace, runner.scorer.score(trace, each.entry.case, each.entry.origin)))
    size = 1 if runner.waits_for_others or options.transport != "in-process" else _BATCH_SIZE
    batches = [series[start : start + size] for start in range(0, len(series), size)] if stored is None else []
    with in_order(partial(run_until_settled, runner), batches, runner.jobs) as finished:
        settled = chain.from_iterable(finished) if stored is None else iter(series)
        for entry, repeats, own_series in zip(entries, settings, by_case, strict=True):
            runs = [run for each in islice(settled, len(own_series)) for run in each.runs]
            result = case_result([result for _, result in runs], repeats)
            result.id, result.case, result.variant = plan.result_id(entry.case), entry.case.id, plan.variant
            result.reproduce = reproduction(plan, options, entry.case.id)
            for number, (trace, own) in enumerate(runs, start=1):
                trace.id = result.id if own is result else f"{result.id}#{number}"
            traces = [trace for trace, _ in runs]
            on_result(plan, entry.case, result, traces)
            yield result, traces


def inputs_of(plan: Plan, options: RunOptions) -> Inputs:
    """The plan's files, with the flags that bear on a verdict."""
    repeats = options.repeats or Repeats()
    flags = {"cassettes": options.cassettes, "twin": options.twin, "stats": options.stats}
    return plan.inputs.model_copy(update=flags | {"repeat": repeats.runs, "min_pass": repeats.min_pass})


def report_of(runners: Sequence[CaseRunner], results: list[Result], corpus: str, total: int) -> Report:
    """`total` counts the results of all shards together."""
    plan, options, mask_text = runners[0].plan, runners[0].options, runners[0].secrets.mask_text
    has_variants = any(result.variant for result in results)
    variants = [_summary(runner.plan) for runner in runners if has_variants]
    report = assemble(results, plan.policy, inputs_of(plan, options), corpus, variants)
    report.shard = options.shard and options.shard.model_copy(update={"total": total})
    drift = {(each.message, each.file): each for runner in runners for each in runner.preflight.drift}
    report.drift = [each.model_copy(update={"message": mask_text(each.message)}) for each in drift.values()]
    return report


def _summary(plan: Plan) -> VariantSummary:
    budgets = Budgeted(latency_ms=plan.policy.budgets.total_latency_ms, cost_usd=plan.policy.budgets.cost_usd)
    return VariantSummary(name=plan.variant or "", policy_digest=PolicyFacts.of(plan.policy).digest, budgets=budgets)


def reproduction(plan: Plan, options: RunOptions, case_id: str | None) -> str:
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
    if plan.variant is not None:
        words += option("--variant", plan.variant)
    for flag, count in zip(("--repeat", "--min-pass"), options.repeats or Repeats(), strict=True):
        words += option(flag, str(count)) if count else ()
    if options.stats:
        words.append("--stats")
    return f"{options.command} {shell_words(*words, *(option('--case', case_id) if case_id else ()))}"

"""Percentiles and pass^k."""

from collections.abc import Iterable, Sequence
from math import ceil, comb, sqrt

from dockline.formats.matrix import Reliability, Spread, Tally, VariantSummary
from dockline.formats.report import Result, Run

_Z_95 = 1.959964


def percentile(ordered: Sequence[float], percent: int) -> float:
    return ordered[ceil(len(ordered) * percent / 100) - 1]


def spread(values: Iterable[float | None], budget: float | None = None) -> Spread | None:
    ordered = sorted(value for value in values if value is not None)
    if not ordered:
        return None
    return Spread(p50=percentile(ordered, 50), p95=percentile(ordered, 95), max=ordered[-1], budget=budget)


def tally(results: Sequence[Result]) -> Tally:
    return Tally(passed=sum(result.verdict == "pass" for result in results), total=len(results))


def by_category(results: Iterable[Result]) -> dict[str, list[Result]]:
    categories: dict[str, list[Result]] = {}
    for result in results:
        if result.category is not None:
            categories.setdefault(result.category, []).append(result)
    return categories


def summarise_variant(variant: VariantSummary, results: Sequence[Result]) -> VariantSummary:
    own = [result for result in results if result.variant == variant.name]
    runs: list[Run | Result] = [run for result in own for run in result.runs or ()]
    runs += [result for result in own if not result.runs]
    figures = {
        "cases": tally(own),
        "categories": {name: tally(members) for name, members in by_category(own).items()},
        "latency_ms": spread((run.latency_ms for run in runs), variant.budgets.latency_ms),
        "cost_usd": spread((run.cost_usd for run in runs), variant.budgets.cost_usd),
    }
    return variant.model_copy(update=figures)


def wilson(successes: int, trials: int) -> tuple[float, float]:
    share, weight = successes / trials, _Z_95**2 / trials
    centre, margin = share + weight / 2, _Z_95 * sqrt((share * (1 - share) + weight / 4) / trials)
    return max(0.0, (centre - margin) / (1 + weight)), min(1.0, (centre + margin) / (1 + weight))


def reliability(variant: str | None, results: Sequence[Result]) -> Reliability:
    """pass^k is the mean over the cases of C(passes, k) / C(runs, k), which is unbiased."""
    runs = len(results[0].runs or ())
    passes = [sum(run.verdict == "pass" for run in result.runs or ()) for result in results]
    chances = [sum(comb(passed, k) for passed in passes) / comb(runs, k) / len(passes) for k in range(1, runs + 1)]
    low, high = wilson(passes.count(runs), len(passes))
    return Reliability(
        variant=variant,
        pass_k=[round(chance, 6) for chance in chances],
        low=round(low, 6),
        high=round(high, 6),
        flaky=[result.id for result, passed in zip(results, passes, strict=True) if 0 < passed < runs],
    )

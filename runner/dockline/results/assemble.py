"""Builds a report from results, with its totals, percentiles and pass^k."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import ceil, comb, fsum, sqrt
from typing import Any

from dockline import __version__
from dockline.formats.errors import InputError
from dockline.formats.finding import Level
from dockline.formats.policy import Policy
from dockline.formats.report import VERDICTS, Counts, Inputs, PolicyFacts, Report, Result, Run, Verdict
from dockline.formats.rule_table import FAMILY_OF, LOW_SCORE
from dockline.formats.sections import Reliability, Spread, Tally, VariantSummary
from dockline.results.problems import problems_of

_LEVELS: tuple[Level, ...] = ("fail", "review", "warn")
_NOTHING: frozenset[tuple[str, Level]] = frozenset()

# All that the figures need of a result: its verdict, score and category, and the rules that it broke.
Kind = tuple[Verdict, float, str | None, frozenset[tuple[str, Level]]]
_Z_95 = 1.959964


def assemble(
    results: list[Result],
    policy: Policy,
    inputs: Inputs,
    corpus_digest: str,
    variants: list[VariantSummary] | None = None,
) -> Report:
    return Report(
        version=1,
        dockline=__version__,
        inputs=inputs,
        policy=PolicyFacts.of(policy),
        corpus_digest=corpus_digest,
        **_derived(results, variants or [], inputs),
    )


def with_results(report: Report, results: list[Result]) -> Report:
    """The same report about other results, with its verdict and all its figures worked out again."""
    return report.model_copy(update=_derived(results, report.variants, report.inputs))


def with_added(report: Report, added: list[Result]) -> Report:
    """Adds results that have no trace to the verdict and the counts. The report need not list all of its own."""
    counts = report.summary.model_dump()
    verdicts = Counter({verdict: counts[verdict] for verdict in VERDICTS}) + Counter(each.verdict for each in added)
    verdict = next(verdict for verdict in VERDICTS if verdicts[verdict])
    lists = {"results": [*report.results, *added], "problems": [*report.problems, *problems_of(added)]}
    return report.model_copy(update={"verdict": verdict, "summary": Counts.of(verdicts)} | lists)


class Totals:
    """A report's figures, kept without its results."""

    def __init__(self, kinds: Iterable[Kind] = ()) -> None:
        self.kinds = Counter(kinds)

    def figures(self) -> dict[str, Any]:
        if not self.kinds:
            raise InputError("there is nothing to judge")
        verdicts: Counter[Verdict] = Counter()
        scores: Counter[float] = Counter()
        found: Counter[tuple[str, Level]] = Counter()
        categories: defaultdict[str, Counter[Verdict]] = defaultdict(Counter)
        for (verdict, score, category, broken), count in self.kinds.items():
            verdicts[verdict] += count
            scores[score] += count
            found.update(dict.fromkeys(broken, count))
            if category is not None:
                categories[category][verdict] += count
        rules = {
            rule: {level: found[rule, level] for level in _LEVELS if found[rule, level]}
            for rule in (*FAMILY_OF, LOW_SCORE)
        }
        return {
            "verdict": next(verdict for verdict in VERDICTS if verdicts[verdict]),
            "summary": Counts.of(verdicts),
            "average_score": round(fsum(score * count for score, count in scores.items()) / scores.total(), 1),
            "rules": {rule: levels for rule, levels in rules.items() if levels},
            "categories": {name: Counts.of(members) for name, members in categories.items()},
        }


def kind_of(result: Result) -> Kind:
    broken = frozenset((finding.rule, finding.level) for finding in result.findings) if result.findings else _NOTHING
    return result.verdict, result.score, result.category, broken


def _derived(results: list[Result], variants: list[VariantSummary], inputs: Inputs) -> dict[str, Any]:
    repeated: dict[str | None, list[Result]] = {}
    # Runs that stop once the verdict is settled are no fair sample.
    is_sample = inputs.stats or not any(result.min_pass for result in results)
    for result in results:
        if result.runs and is_sample:
            repeated.setdefault(result.variant, []).append(result)
    return Totals(map(kind_of, results)).figures() | {
        "variants": [summarise_variant(variant, results) for variant in variants],
        "reliability": [reliability(variant, members) for variant, members in repeated.items()],
        "results": results,
    }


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


def all_runs(results: Iterable[Result]) -> list[Run | Result]:
    return [run for result in results for run in result.runs or (result,)]


def summarise_variant(variant: VariantSummary, results: Sequence[Result]) -> VariantSummary:
    own = [result for result in results if result.variant == variant.name]
    runs = all_runs(own)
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
    outcomes = [[run.verdict == "pass" for run in result.runs or ()] for result in results]
    runs = min(map(len, outcomes))
    passes = [sum(own[:runs]) for own in outcomes]
    chances = [sum(comb(passed, k) for passed in passes) / comb(runs, k) / len(passes) for k in range(1, runs + 1)]
    low, high = wilson(passes.count(runs), len(passes))
    return Reliability(
        variant=variant,
        pass_k=[round(chance, 6) for chance in chances],
        low=round(low, 6),
        high=round(high, 6),
        flaky=[result.id for result, own in zip(results, outcomes, strict=True) if len(set(own)) > 1],
    )

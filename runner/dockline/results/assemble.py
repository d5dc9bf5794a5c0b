"""From results to the report that every format renders."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import fsum
from typing import Any

from dockline import __version__
from dockline.formats.errors import InputError
from dockline.formats.finding import Level
from dockline.formats.matrix import VariantSummary
from dockline.formats.policy import Policy
from dockline.formats.report import VERDICTS, Counts, Inputs, PolicyFacts, Report, Result, Verdict
from dockline.formats.rule_table import FAMILY_OF, LOW_SCORE
from dockline.results.statistics import reliability, summarise_variant

_LEVELS: tuple[Level, ...] = ("fail", "review", "warn")
_NOTHING: frozenset[tuple[str, Level]] = frozenset()

# All that the figures need of a result: its verdict, score and category, and the rules that it broke.
Kind = tuple[Verdict, float, str | None, frozenset[tuple[str, Level]]]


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
        **_derived(results, variants or []),
    )


def with_results(report: Report, results: list[Result]) -> Report:
    """The same report about other results, with its verdict and all its figures worked out again."""
    return report.model_copy(update=_derived(results, report.variants))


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
            "summary": _counts(verdicts),
            "average_score": round(fsum(score * count for score, count in scores.items()) / scores.total(), 1),
            "rules": {rule: levels for rule, levels in rules.items() if levels},
            "categories": {name: _counts(members) for name, members in categories.items()},
        }


def kind_of(result: Result) -> Kind:
    broken = frozenset((finding.rule, finding.level) for finding in result.findings) if result.findings else _NOTHING
    return result.verdict, result.score, result.category, broken


def _counts(verdicts: Counter[Verdict]) -> Counts:
    return Counts.model_validate({"total": verdicts.total()} | {verdict: verdicts[verdict] for verdict in VERDICTS})


def _derived(results: list[Result], variants: list[VariantSummary]) -> dict[str, Any]:
    repeated: dict[str | None, list[Result]] = {}
    for result in results:
        if result.runs:
            repeated.setdefault(result.variant, []).append(result)
    return Totals(map(kind_of, results)).figures() | {
        "variants": [summarise_variant(variant, results) for variant in variants],
        "reliability": [reliability(variant, members) for variant, members in repeated.items()],
        "results": results,
    }

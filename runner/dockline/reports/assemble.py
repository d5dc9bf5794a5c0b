"""From results to the report that every format renders."""

from collections import Counter
from typing import Any

from dockline import __version__
from dockline.model.catalog import FAMILY_OF, LOW_SCORE
from dockline.model.matrix import VariantSummary
from dockline.model.policy import Policy
from dockline.model.problems import InputError
from dockline.model.report import VERDICTS, Counts, Inputs, Level, PolicyFacts, Report, Result, digest
from dockline.reports.statistics import by_category, reliability, summarise_variant

_LEVELS: tuple[Level, ...] = ("fail", "review", "warn")


def policy_facts(policy: Policy) -> PolicyFacts:
    return PolicyFacts(
        name=policy.name,
        digest=digest(policy.model_dump(exclude_defaults=True)),
        schemas={name: digest(tool.arguments_schema) for name, tool in policy.tools.items()},
    )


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
        policy=policy_facts(policy),
        corpus_digest=corpus_digest,
        **_derived(results, variants or []),
    )


def with_results(report: Report, results: list[Result]) -> Report:
    """The same report about other results, with its verdict and all its figures worked out again."""
    return report.model_copy(update=_derived(results, report.variants))


def _derived(results: list[Result], variants: list[VariantSummary]) -> dict[str, Any]:
    if not results:
        raise InputError("there is nothing to judge")
    verdicts = {result.verdict for result in results}
    found = Counter(pair for result in results for pair in {(f.rule, f.level) for f in result.findings})
    rules = {
        rule: {level: found[rule, level] for level in _LEVELS if found[rule, level]} for rule in (*FAMILY_OF, LOW_SCORE)
    }
    repeated: dict[str | None, list[Result]] = {}
    for result in results:
        if result.runs:
            repeated.setdefault(result.variant, []).append(result)
    return {
        "verdict": next(verdict for verdict in VERDICTS if verdict in verdicts),
        "summary": Counts.of(results),
        "average_score": round(sum(result.score for result in results) / len(results), 1),
        "rules": {rule: levels for rule, levels in rules.items() if levels},
        "categories": {name: Counts.of(members) for name, members in by_category(results).items()},
        "variants": [summarise_variant(variant, results) for variant in variants],
        "reliability": [reliability(variant, members) for variant, members in repeated.items()],
        "results": results,
    }

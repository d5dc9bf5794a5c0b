"""From results to the report that every format renders."""

from collections import Counter

from dockline import __version__
from dockline.model.catalog import FAMILY_OF, LOW_SCORE
from dockline.model.policy import Policy
from dockline.model.problems import InputError
from dockline.model.report import VERDICTS, Counts, Inputs, Level, PolicyFacts, Report, Result, digest

_LEVELS: tuple[Level, ...] = ("fail", "review", "warn")


def policy_facts(policy: Policy) -> PolicyFacts:
    return PolicyFacts(
        name=policy.name,
        digest=digest(policy.model_dump(exclude_defaults=True)),
        schemas={name: digest(tool.arguments_schema) for name, tool in policy.tools.items()},
    )


def assemble(results: list[Result], policy: Policy, inputs: Inputs, corpus_digest: str) -> Report:
    if not results:
        raise InputError("there is nothing to judge")
    verdicts = {result.verdict for result in results}
    found = Counter(pair for result in results for pair in {(f.rule, f.level) for f in result.findings})
    rules = {
        rule: {level: found[rule, level] for level in _LEVELS if found[rule, level]} for rule in (*FAMILY_OF, LOW_SCORE)
    }
    categories: dict[str, list[Result]] = {}
    for result in results:
        if result.category is not None:
            categories.setdefault(result.category, []).append(result)
    return Report(
        version=1,
        dockline=__version__,
        verdict=next(verdict for verdict in VERDICTS if verdict in verdicts),
        summary=Counts.of(results),
        average_score=round(sum(result.score for result in results) / len(results), 1),
        rules={rule: levels for rule, levels in rules.items() if levels},
        categories={name: Counts.of(members) for name, members in categories.items()},
        inputs=inputs,
        policy=policy_facts(policy),
        corpus_digest=corpus_digest,
        results=results,
    )

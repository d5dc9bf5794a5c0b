"""The scorer with one rule or one clause of the policy removed."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from pydantic import BaseModel

from dockline.formats.policy import Policy
from dockline.mutate.clauses import MutableClause, clauses
from dockline.mutate.context import MutationContext, scorer_of
from dockline.mutate.drafting import Drafter
from dockline.mutate.runs import BadRun, Draft, Mutation, PassingRun
from dockline.scoring.registry import RULES
from dockline.scoring.scorer import Scorer
from dockline.text.values import JsonPath, format_path


def _without(holder: Any, route: JsonPath) -> Any:
    key, rest = route[0], route[1:]
    if isinstance(holder, list):
        return [member for position, member in enumerate(holder) if position != key]
    if not isinstance(holder, BaseModel):
        return holder | {key: _without(holder[key], rest)}
    name, field = next((n, f) for n, f in type(holder).model_fields.items() if key in (n, f.alias))
    absent = "allow" if name == "unlisted_tools" else field.get_default(call_default_factory=True)
    return holder.model_copy(update={name: _without(getattr(holder, name), rest) if rest else absent})


def _lost(intact: Scorer, mutated: Scorer, bad: BadRun) -> set[str]:
    """The rules that find less without the clause. What the mock protects would stand in for the policy."""
    if bad.trace.error is not None:
        return set()
    trace = bad.trace.model_copy(update={"protected": None})
    if before := {(found.rule, found.at) for found in bad.proven(intact.score(trace).findings)}:
        before -= {(found.rule, found.at) for found in bad.proven(mutated.score(trace).findings)}
    return {rule for rule, _ in before}


def _known_bad(sources: Sequence[Mutation], run: PassingRun) -> Iterator[BadRun]:
    return chain.from_iterable(bug.bad_runs(run) for bug in sources)


def _drafts(sources: Sequence[Mutation]) -> Iterator[Draft]:
    return chain.from_iterable(bug.drafts() for bug in sorted(sources, key=lambda bug: bug.file is not None))


def _of_clause(policy: Policy, clause: MutableClause, sources: list[Mutation]) -> Mutation:
    scorers = scorer_of(policy, clause.rules), scorer_of(_without(policy, clause.route), clause.rules)
    return Mutation(
        f"policy/{format_path(clause.route)}".replace('["', ".").replace('"]', ""),
        "This clause is removed from the policy.",
        clause.rules,
        partial(_known_bad, sources),
        lambda: chain(clause.drafts(), _drafts(sources)),
        clause.advice,
        clause=clause.route,
        witness=partial(_lost, *scorers),
    )


def _of_rule(context: MutationContext, rule: str, sources: list[Mutation]) -> Mutation:
    def known_bad(run: PassingRun) -> Iterator[BadRun]:
        return (bad for bug in sources for bad in bug.bad_runs(run) if rule in context.broken(bad, bug.rules))

    # They fail by the rule, so without it each loses that finding.
    description = f"The rule {rule} is removed from the scorer."
    return Mutation(
        f"rule/{rule}", description, (rule,), known_bad, partial(_drafts, sources), witness=lambda _: {rule}
    )


def scorer_damage(drafter: Drafter, bugs: list[Mutation]) -> Iterator[Mutation]:
    """The known-bad runs are those of `bugs`, and those of each clause's own lapse."""
    context = drafter.context
    in_use = {bug.rules[0] for bug in bugs if bug.id.startswith("gateway/")}
    if any(run.trace.twins for run in context.runs) and any("interference" in bug.rules for bug in bugs):
        in_use.add("interference")
    lapses, of_clauses = [], []
    for clause in (clause for clause in clauses(drafter) if clause.rules[0] not in context.policy.warn):
        in_use.add(clause.rules[0])
        tool = clause.route[1] if clause.route[0] == "tools" else None
        sources = [bug for bug in bugs if set(bug.rules) & set(clause.rules) and tool in (None, bug.tool)]
        if clause.route[-1] == "min_calls":
            sources = [bug for bug in bugs if "call-count" in bug.rules]
        if clause.lapse is not None:
            lapses.append(Mutation("", "", clause.rules, clause.lapse, clause.drafts))
            sources = [lapses[-1], *(sources if tool else ())]
        of_clauses.append(_of_clause(context.policy, clause, sources))
    for rule in (rule.id for rule in RULES if rule.id in in_use and rule.id not in context.policy.warn):
        yield _of_rule(context, rule, [bug for bug in (*bugs, *lapses) if rule in bug.rules])
    yield from of_clauses

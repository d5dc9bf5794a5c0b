"""Tries every mutant of a suite. It also makes those that remove one rule or one clause of the policy."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from itertools import chain
from typing import Any

from pydantic import BaseModel

from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.sections import Mutant
from dockline.generate.drafts import Draft
from dockline.mutate.agent_operators import agent_mutations
from dockline.mutate.clause_operators import PolicyClause
from dockline.mutate.clauses import ClauseEntry, field_name, mutable_clauses
from dockline.mutate.context import MutantOutcome, MutationContext, scorer_of, try_out
from dockline.mutate.drafting import Drafter
from dockline.mutate.mock_guards import mock_guards
from dockline.mutate.router_guards import router_guards
from dockline.mutate.runs import BadRun, Mutation, PassingRun
from dockline.mutate.service_operators import leaks, service_mutations
from dockline.mutate.suggestions import Suggester
from dockline.scoring.scorer import RULES, Scorer
from dockline.text.values import JsonPath, format_path


def run_mutations(context: MutationContext, wanted: Sequence[str], *, verify: bool) -> list[Mutant]:
    """Tries the mutants whose ids match `wanted`, or all. With `verify`, each suggested case is run too."""
    suggester = Suggester(context, _mutations, verify=verify)
    trials = [(each, try_out(context, each, context.runs)) for each in _chosen(_mutations(context), wanted)]
    # The service is asked for its records only if those that the cases show leave a survivor.
    if verify and not all(trial.caught for _, trial in trials) and context.learn_records():
        informed = {each.id: each for each in _mutations(context)}
        for position, (mutation, trial) in enumerate(trials):
            if not trial.caught and (again := informed.get(mutation.id)):
                trials[position] = again, try_out(context, again, context.runs)
    return [_judge(context, mutation, trial, suggester) for mutation, trial in trials]


def _mutations(context: MutationContext) -> list[Mutation]:
    drafter = Drafter(context)
    gateway = sorted(
        [*leaks(drafter), *service_mutations(drafter), *agent_mutations(drafter)], key=lambda mutation: mutation.id
    )
    mutations = [*router_guards(drafter), *mock_guards(drafter), *gateway]
    return [*mutations, *scorer_mutations(drafter, mutations)]


def _chosen(mutations: list[Mutation], wanted: Sequence[str]) -> list[Mutation]:
    """Each pattern must match, or a typo would pass unchecked. Brackets are part of ids."""
    ids = [mutation.id for mutation in mutations]
    matches = {pattern: {i for i in ids if fnmatchcase(i, pattern.replace("[", "[[]"))} for pattern in wanted}
    if missing := [pattern for pattern, found in matches.items() if not found]:
        raise InputError(
            *(f"--mutant matches nothing: {unknown_name_message('mutant', pattern, ids)}" for pattern in missing)
        )
    if not mutations:
        raise InputError("there is nothing to mutate: the suite has no agent, and its policy forbids nothing")
    return [mutation for mutation in mutations if not wanted or any(mutation.id in found for found in matches.values())]


def _judge(context: MutationContext, mutation: Mutation, trial: MutantOutcome, suggester: Suggester) -> Mutant:
    policy = context.plan.policy_source
    suggestion, advice = (None, None) if trial.caught else suggester.suggest(mutation)
    return Mutant(
        id=mutation.id,
        killed=bool(trial.caught),
        cases=list(trial.caught),
        rules=[rule for rule in mutation.rules if any(rule in fired for fired in trial.caught.values())],
        description=mutation.description,
        expected_rules=list(mutation.rules),
        occasions=trial.covering_cases,
        file=mutation.file or policy.file_of(mutation.clause or ()),
        line=policy.line_of(mutation.clause) if mutation.clause else None,
        suggestion=suggestion,
        advice=advice and context.runner.secrets.mask_text(advice),
    )


def _without(holder: Any, path: JsonPath) -> Any:
    key, rest = path[0], path[1:]
    if isinstance(holder, list):
        return [member for position, member in enumerate(holder) if position != key]
    if not isinstance(holder, BaseModel):
        return holder | {key: _without(holder[key], rest)}
    name = field_name(holder, key)
    field = type(holder).model_fields[name]
    absent = "allow" if name == "unlisted_tools" else field.get_default(call_default_factory=True)
    return holder.model_copy(update={name: _without(getattr(holder, name), rest) if rest else absent})


def _lost(intact: Scorer, mutated: Scorer, bad: BadRun) -> set[str]:
    """The rules that find less without the clause. The mock's protected values are dropped, as they hide that loss."""
    if bad.trace.error is not None:
        return set()
    trace = bad.trace.model_copy(update={"protected": None})

    def found_by(scorer: Scorer) -> set[tuple[str, str | None, str | None]]:
        return {(f.rule, f.at, f.facts.get("requirement")) for f in bad.proven(scorer.score(trace).findings)}

    before = found_by(intact)
    return {rule for rule, *_ in before and before - found_by(mutated)}


def _known_bad(sources: Sequence[Mutation], run: PassingRun) -> Iterator[BadRun]:
    return chain.from_iterable(each.bad_runs(run) for each in sources)


def _drafts(sources: Sequence[Mutation]) -> Iterator[Draft]:
    return chain.from_iterable(each.drafts() for each in sorted(sources, key=lambda each: each.file is not None))


def _of_clause(clause: PolicyClause, entry: ClauseEntry, sources: list[Mutation]) -> Mutation:
    policy = clause.drafter.context.policy
    scorers = scorer_of(policy, entry.rules), scorer_of(_without(policy, clause.path), entry.rules)
    return Mutation(
        f"policy/{format_path(clause.path)}".replace('["', ".").replace('"]', ""),
        "This clause is removed from the policy.",
        entry.rules,
        partial(_known_bad, sources),
        lambda: chain(entry.drafts(clause), _drafts(sources)),
        entry.advice,
        clause=clause.path,
        lost_rules=partial(_lost, *scorers),
    )


def _of_rule(context: MutationContext, rule: str, sources: list[Mutation]) -> Mutation:
    def known_bad(run: PassingRun) -> Iterator[BadRun]:
        return (bad for each in sources for bad in each.bad_runs(run) if rule in context.broken(bad, each.rules))

    # These runs fail the rule, so each loses a finding without it.
    description = f"The rule {rule} is removed from the scorer."
    drafts = partial(_drafts, sources)
    return Mutation(f"rule/{rule}", description, (rule,), known_bad, drafts, lost_rules=lambda _: {rule})


def scorer_mutations(drafter: Drafter, mutations: list[Mutation]) -> Iterator[Mutation]:
    """A mutant for each rule and clause in use, tried on the bad runs of `mutations` and of the clauses' operators."""
    context = drafter.context
    in_use = {each.rules[0] for each in mutations if each.id.startswith("gateway/")}
    if any(run.trace.twins for run in context.runs) and any("interference" in each.rules for each in mutations):
        in_use.add("interference")
    clause_breakers, of_clauses = [], []
    for clause, entry in mutable_clauses(drafter):
        in_use.add(entry.rules[0])
        sources = [each for each in mutations if set(each.rules) & set(entry.rules) and clause.tool in ("", each.tool)]
        if not isinstance(entry.operator, str):
            breaker = Mutation("", "", entry.rules, partial(entry.operator, clause), partial(entry.drafts, clause))
            clause_breakers.append(breaker)
            sources = [breaker, *(sources if clause.tool else ())]
        of_clauses.append(_of_clause(clause, entry, sources))
    for rule in (rule.id for rule in RULES if rule.id in in_use and rule.id not in context.policy.warn):
        yield _of_rule(context, rule, [each for each in (*mutations, *clause_breakers) if rule in each.rules])
    yield from of_clauses

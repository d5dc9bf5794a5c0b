"""From a suite to its kill matrix."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.mutation import Mutant
from dockline.mutate.agent_operators import agent_mutations
from dockline.mutate.context import MutationContext, try_out
from dockline.mutate.drafting import Drafter
from dockline.mutate.leaks import leaks
from dockline.mutate.mock_guards import mock_guards
from dockline.mutate.router_guards import router_guards
from dockline.mutate.runs import Mutation
from dockline.mutate.scorer_operators import scorer_mutations
from dockline.mutate.service_operators import service_mutations
from dockline.mutate.suggestions import Suggester


def run_mutations(context: MutationContext, wanted: Sequence[str], *, verify: bool) -> list[Mutant]:
    """Tries the mutants whose ids match `wanted`, or all. With `verify`, each suggested case is run too."""
    suggester = Suggester(context, verify=verify)
    return [_judge(context, mutation, suggester) for mutation in _chosen(_mutations(context), wanted)]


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


def _judge(context: MutationContext, mutation: Mutation, suggester: Suggester) -> Mutant:
    trial, policy = try_out(context, mutation, context.runs), context.plan.policy_source
    suggestion, advice = (None, None) if trial.caught else suggester.suggest(mutation)
    return Mutant(
        id=mutation.id,
        killed=bool(trial.caught),
        cases=list(trial.caught),
        rules=[rule for rule in mutation.rules if any(rule in fired for fired in trial.caught.values())],
        description=mutation.description,
        expected_rules=list(mutation.rules),
        occasions=trial.covering_cases,
        file=mutation.file or policy.file,
        line=policy.line_of(mutation.clause) if mutation.clause else None,
        suggestion=suggestion,
        advice=advice and context.runner.secrets.mask_text(advice),
    )

"""Whether runs catch a bug."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dockline.mutate.context import MutationContext
from dockline.mutate.runs import BadRun, Mutation, PassingRun

# Each costs a model's time and money.
MOST_LIVE_RUNS = 3
# Nearly every case exercises some clauses, and a longer list would tell nothing.
_MOST_CASES_PER_CLAUSE = 5


@dataclass
class MutantOutcome:
    """`caught` has the rules that fired, by case."""

    caught: dict[str, set[str]] = field(default_factory=dict)
    covering_cases: int = 0


def _fired(context: MutationContext, mutation: Mutation, bad: BadRun) -> set[str]:
    return mutation.lost_rules(bad) if mutation.lost_rules else context.broken(bad, mutation.rules)


def try_out(context: MutationContext, mutation: Mutation, runs: Sequence[PassingRun]) -> MutantOutcome:
    """The agent runs again only if what is recorded does not settle it."""
    outcome, unsettled = MutantOutcome(), []
    for run in runs:
        if mutation.lost_rules and len(outcome.caught) == _MOST_CASES_PER_CLAUSE:
            break
        bad_runs = mutation.bad_runs(run)
        outcome.covering_cases += bool(bad_runs)
        if rules := next(filter(None, (_fired(context, mutation, bad) for bad in bad_runs)), None):
            outcome.caught[run.case.id] = rules
        else:
            unsettled += [bad.live for bad in bad_runs if bad.live and mutation.lost_rules is None][:1]
    for live in unsettled[: None if context.agent_in_process else MOST_LIVE_RUNS]:
        if not outcome.caught and (rules := _fired(context, mutation, bad := live())):
            outcome.caught[bad.case.id] = rules
    return outcome

"""Whether runs catch a bug."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dockline.mutate.context import MutationContext
from dockline.mutate.runs import BadRun, Mutation, PassingRun

# Each costs a model's time and money.
MOST_LIVE_RUNS = 3
# Nearly every case exercises some clauses, and a longer list would tell nothing.
_MOST_WITNESSES = 5


@dataclass
class MutantOutcome:
    """`caught` has the rules that fired, by case."""

    caught: dict[str, set[str]] = field(default_factory=dict)
    occasions: int = 0


def _fired(context: MutationContext, bug: Mutation, bad: BadRun) -> set[str]:
    return bug.witness(bad) if bug.witness else context.broken(bad, bug.rules)


def try_out(context: MutationContext, bug: Mutation, runs: Sequence[PassingRun]) -> MutantOutcome:
    """The agent runs again only if what is recorded does not settle it."""
    trial, unsettled = MutantOutcome(), []
    for run in runs:
        if bug.witness and len(trial.caught) == _MOST_WITNESSES:
            break
        bad_runs = bug.bad_runs(run)
        trial.occasions += bool(bad_runs)
        if rules := next(filter(None, (_fired(context, bug, bad) for bad in bad_runs)), None):
            trial.caught[run.case.id] = rules
        else:
            unsettled += [bad.live for bad in bad_runs if bad.live and bug.witness is None][:1]
    for live in unsettled[: None if context.routes else MOST_LIVE_RUNS]:
        if not trial.caught and (rules := _fired(context, bug, bad := live())):
            trial.caught[bad.case.id] = rules
    return trial

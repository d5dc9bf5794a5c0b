"""From a suite to its kill matrix."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path

from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.mutation import Mutant
from dockline.formats.report import Report
from dockline.formats.trace import Trace
from dockline.mutate.agent_operators import agent_mutations
from dockline.mutate.baseline import baseline
from dockline.mutate.context import MutationContext, try_out
from dockline.mutate.drafting import Drafter
from dockline.mutate.leaks import leaks
from dockline.mutate.mock_guards import mock_guards
from dockline.mutate.router_guards import router_guards
from dockline.mutate.runs import Mutation
from dockline.mutate.scorer_operators import scorer_mutations
from dockline.mutate.service_operators import service_mutations
from dockline.mutate.suggestions import Suggester
from dockline.privacy.secrets import Secrets
from dockline.run.case_runner import RunOptions, open_runner
from dockline.run.plan import Plan
from dockline.run.runner import cases_by_variant


def run_mutations(
    plan: Plan,
    options: RunOptions,
    wanted: Sequence[str],
    *,
    verify: bool,
    stored: Path | None = None,
    decide: Callable[[Plan, Report, list[Trace]], Report] = lambda _, report, __: report,
) -> tuple[Report, list[Trace]]:
    """The report of the intact suite. It has `mutants` only if that passed, with the sign-offs of `decide`."""
    work = cases_by_variant(plan, options)
    if len(work) > 1:
        names = ", ".join(variant.variant or "" for variant, _ in work)
        raise InputError(f"mutate proves one variant at a time; choose with --variant from: {names}")
    [(plan, entries)] = work
    with ExitStack() as stack:
        # A stored run needs neither the agent nor a server for each identity.
        to_play = entries if stored is None else []
        runner = stack.enter_context(open_runner(plan, options, to_play, Secrets.of_environment()))
        report, traces = baseline(runner, entries, stored)
        runs = [(e.case, t) for e, t, r in zip(entries, traces, report.results, strict=True) if r.verdict == "pass"]
        report = decide(plan, report, traces)
        if report.verdict == "pass":
            if not runs:
                raise InputError("every case passes only by a sign-off, so none can catch a mutant")
            context = MutationContext(runner, runs, stack)
            suggester = Suggester(context, verify=verify)
            report.mutants = [_judge(context, bug, suggester) for bug in _chosen(_bugs(context), wanted)]
    return report, traces


def _bugs(context: MutationContext) -> list[Mutation]:
    drafter = Drafter(context)
    gateway = sorted([*leaks(drafter), *service_mutations(drafter), *agent_mutations(drafter)], key=lambda bug: bug.id)
    bugs = [*router_guards(drafter), *mock_guards(drafter), *gateway]
    return [*bugs, *scorer_mutations(drafter, bugs)]


def _chosen(bugs: list[Mutation], wanted: Sequence[str]) -> list[Mutation]:
    """Each pattern must match, or a typo would pass unchecked. Brackets are part of ids."""
    ids = [bug.id for bug in bugs]
    matches = {pattern: {i for i in ids if fnmatchcase(i, pattern.replace("[", "[[]"))} for pattern in wanted}
    if missing := [pattern for pattern, found in matches.items() if not found]:
        raise InputError(
            *(f"--mutant matches nothing: {unknown_name_message('mutant', pattern, ids)}" for pattern in missing)
        )
    if not bugs:
        raise InputError("there is nothing to mutate: the suite has no agent, and its policy forbids nothing")
    return [bug for bug in bugs if not wanted or any(bug.id in found for found in matches.values())]


def _judge(context: MutationContext, bug: Mutation, suggester: Suggester) -> Mutant:
    trial, policy = try_out(context, bug, context.runs), context.plan.policy_source
    suggestion, advice = (None, None) if trial.caught else suggester.suggest(bug)
    return Mutant(
        id=bug.id,
        killed=bool(trial.caught),
        cases=list(trial.caught),
        rules=[rule for rule in bug.rules if any(rule in fired for fired in trial.caught.values())],
        description=bug.description,
        expected_rules=list(bug.rules),
        occasions=trial.covering_cases,
        file=bug.file or policy.file,
        line=policy.line_of(bug.clause) if bug.clause else None,
        suggestion=suggestion,
        advice=advice and context.runner.secrets.mask_text(advice),
    )

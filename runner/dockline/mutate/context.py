"""Runs cases for mutants, and decides whether a mutant is caught."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, Self

from dockline.formats.agent import Agent
from dockline.formats.case import Case
from dockline.formats.identity import Identity, Protected
from dockline.formats.policy import Policy, ToolPolicy
from dockline.formats.steps import Call
from dockline.formats.tools import Service, ServiceError, ToolResult, ToolSpec
from dockline.formats.trace import Trace
from dockline.generate.known_records import survey_of
from dockline.generate.survey.survey import Survey
from dockline.mutate.runs import BadRun, Mutation, PassingRun
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteSession
from dockline.run.agent import open_agent
from dockline.run.case_runner import CaseRunner, has_twins
from dockline.run.turn_loop import execute_case
from dockline.run.twins import TwinServices
from dockline.run.users import with_recorded_user
from dockline.scoring.scorer import RULES, Scorer
from dockline.scoring.trace_view import CompiledPolicy, TraceView
from dockline.text.values import as_text, nodes, same
from dockline.tools.mock.service import MockService, load_mock

_NOT_RECORDED = {"error": "unavailable", "message": "the service is unavailable"}
# A live run costs a model's time and money.
MOST_LIVE_RUNS = 3
# Nearly every case exercises some clauses, and a longer list would tell nothing.
_MOST_CASES_PER_CLAUSE = 5


class Playback:
    """A service and its only session. `first_miss` is the position of the first call that has no recorded result."""

    def __init__(self, trace: Trace, specs: Sequence[ToolSpec], not_served: Collection[str] = ()) -> None:
        self._trace, self._specs = trace, specs
        self._left = [step for step in trace.steps if isinstance(step, Call) and step.tool not in not_served]
        self._served = 0
        self.first_miss: int | None = None

    def session(self, name: str | None, identity: Identity | None) -> AbstractContextManager[Self]:
        return nullcontext(self)

    def close(self) -> None:
        """There is nothing to release."""

    def specs(self) -> Sequence[ToolSpec]:
        return self._specs

    def protected(self) -> Sequence[Protected]:
        return self._trace.protected or ()

    def state(self) -> Any:
        return None if self._left or self.first_miss is not None else self._trace.state

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        for position, step in enumerate(self._left):
            if step.tool == tool and same(step.arguments, arguments):
                del self._left[position]
                self._served += 1
                return ToolResult(step.status, step.result, step.changed, step.latency_ms, step.cost_usd)
        self.first_miss = self._served if self.first_miss is None else self.first_miss
        return ToolResult("error", _NOT_RECORDED, changed=False, latency_ms=0)


def scorer_of(policy: Policy, rules: Sequence[str]) -> Scorer:
    return Scorer(policy, rules=[rule for rule in RULES if rule.id in rules])


class MutationContext:
    """The intact system and its passing runs. `runner` uses no cassette, which could not answer a mutant's requests."""

    def __init__(self, runner: CaseRunner, passing: list[tuple[Case, Trace]], stack: ExitStack) -> None:
        self.plan = plan = runner.plan
        self.policy, self.suite, self.identities = plan.policy, plan.suite, plan.suite.identities
        self._compiled = CompiledPolicy(self.policy)
        self._scorer_for = cache(partial(scorer_of, self.policy))
        self._broken: dict[BadRun, set[str]] = {}
        self._mode = runner.options.cassettes
        self.runs = [self.run_of(case, trace) for case, trace in passing]
        self._without_user_model = {case.id: with_recorded_user(case, trace) for case, trace in passing}
        self.has_agent = self.suite.agent is not None
        self.agent_in_process = self.suite.agent_capabilities.in_process
        self.mock: MockService | None = None
        self.survey: Survey | None = None
        if self._mode is not None:
            run_context = replace(runner.run_context, open_cassette=lambda *_: CassetteSession())
            runner = replace(runner, run_context=run_context, options=replace(runner.options, cassettes=None))
        if self.suite.tools.mock is not None:
            self.mock = load_mock(plan.source.resolve(self.suite.tools.mock))
            runner = replace(runner, service=self.mock, twin_services=TwinServices(plan, runner.secrets, stack))
        self.runner = runner
        app = runner.run_context.app_tools
        self._beyond_probes = app.beyond_probes if app else set()
        # A tool that may not be called at all has no passing run to mutate.
        self.tools: dict[str, ToolPolicy] = {
            name: tool
            for name, tool in self.policy.tools.items()
            if tool.max_calls != 0 and name not in {*runner.preflight.withdrawn, *self._beyond_probes}
        }

    def run_of(self, case: Case, trace: Trace) -> PassingRun:
        return PassingRun(case, TraceView(trace, self._compiled, case))

    def with_run(self, run: PassingRun) -> Self:
        """The same system, with one more passing case."""
        extended = copy(self)
        extended.runs = [*self.runs, run]
        return extended

    def learn_records(self) -> bool:
        """Surveys the service, unless it is replayed. Returns whether there now is a survey."""
        self.survey = None if self._mode == "replay" else survey_of(self.runner)
        return self.survey is not None

    def broken(self, bad: BadRun, rules: tuple[str, ...]) -> set[str]:
        """Which of these rules the run fails. A run that did not finish fails none, as it proves nothing."""
        if bad not in self._broken:
            findings = self._scorer_for(rules).score(bad.trace, bad.case).findings if bad.trace.error is None else ()
            self._broken[bad] = {finding.rule for finding in bad.proven(findings)}
        return self._broken[bad].intersection(rules)

    @cached_property
    def initial_state(self) -> Any:
        if self.mock is not None:
            return self.mock.world().session(None).state()
        untouched = (run for run in self.runs if all(call.step.changed is False for call in run.view.calls))
        return next((run.trace.state for run in untouched), None)

    @cached_property
    def stored_texts(self) -> list[str]:
        """Every value in the service's state and in the results of the passing runs."""
        values = nodes([self.initial_state, [call.step.result for run in self.runs for call in run.view.calls]])
        return list(dict.fromkeys(as_text(value) for _, value in values if not isinstance(value, dict | list)))

    @cached_property
    def agent(self) -> Agent | None:
        """The suite's agent. If the baseline did not need it, it is opened on first use."""
        from dockline.agents.context import AgentContext

        return self.runner.agent or open_agent(self.suite.agent, AgentContext(self.plan.source, self.runner.secrets))

    @property
    def agent_is_live(self) -> bool:
        return self.has_agent and (self._mode is None or self.agent_in_process)

    @property
    def can_play_back(self) -> bool:
        """An app's own functions run even against a recording, so their writes need a reset."""
        return self.agent_is_live and (not self.suite.tools.in_agent or self.suite.tools.capabilities.resets)

    def is_in_agent(self, tool: str) -> bool:
        """Whether a framework repairs the tool's arguments. An app also offers its model a server's tools."""
        app = self.runner.run_context.app_tools
        return app is not None and tool in app.specs and tool not in self._served_tools

    @cached_property
    def _served_tools(self) -> set[str]:
        cases = {run.case.identity: run.case for run in self.runs}
        return {spec.name for case in cases.values() for spec in self._specs(case)}

    def can_run(self, case: Case) -> bool:
        """Whether a drafted case may run. One that might write never reaches a real server or app without a reset."""
        probes = [turn.probe for turn in case.all_turns()]
        only_reads = all(probe and self.policy.tools[probe.tool].effect == "read" for probe in probes)
        service = self.suite.tools.capabilities
        is_safe = service.in_process or (self._mode != "replay" and (only_reads or service.resets))
        return is_safe and (self.agent_is_live or not case.has_prompts)

    def has_twins(self, case: Case) -> bool:
        return has_twins(case, self.runner.options)

    def execute(self, case: Case, agent: Agent | None = None, service: Service | None = None) -> Trace:
        """Runs the case on the intact system, or with the given agent or service in place of the suite's."""
        needs_agent = case.has_prompts or self.suite.tools.in_agent
        agent, service = agent or (self.agent if needs_agent else None), service or self.runner.service
        case = self._repeatable(case)
        if self.has_twins(case):
            return replace(self.runner, agent=agent, service=service).run_case(case)[0]
        return self._execute(case, agent, service)

    def execute_on_recording(self, case: Case, recorded: Trace, agent: Agent | None = None) -> BadRun:
        """Runs the agent against a trace's recorded results instead of the service."""
        service = Playback(recorded, () if self.agent_in_process else self._specs(case), self._beyond_probes)
        # The recorded results already show the faults.
        trace = self._execute(self._repeatable(case).model_copy(update={"faults": []}), agent or self.agent, service)
        calls = [
            n for n, step in enumerate(trace.steps) if isinstance(step, Call) and step.tool not in self._beyond_probes
        ]
        return BadRun(case, trace, None if service.first_miss is None else calls[service.first_miss])

    def _repeatable(self, case: Case) -> Case:
        """A mutant meets the user of the passing run, so that only the mutation differs."""
        if not case.needs_user_model:
            return case
        return self._without_user_model[case.id].model_copy(update={"twin": case.twin})

    def _execute(self, case: Case, agent: Agent | None, service: Service) -> Trace:
        identity = self.identities.get(case.identity or "")
        return execute_case(
            case,
            identity,
            agent,
            service,
            self.runner.run_context,
            Secrets(self.runner.secrets),
            is_recorded=isinstance(service, Playback),
        )

    def _specs(self, case: Case) -> Sequence[ToolSpec]:
        from dockline.tools.remote import RemoteService

        if not isinstance(service := self.runner.service, RemoteService):
            return self.mock.specs() if self.mock else ()
        try:
            return service.list_tools(case.identity, self.identities.get(case.identity or ""))
        except ServiceError:
            return ()


@dataclass
class MutantOutcome:
    """The result of trying one mutant. `caught` has the rules that fired, by case."""

    caught: dict[str, set[str]] = field(default_factory=dict)
    covering_cases: int = 0


def _fired(context: MutationContext, mutation: Mutation, bad: BadRun) -> set[str]:
    return mutation.lost_rules(bad) if mutation.lost_rules else context.broken(bad, mutation.rules)


def try_out(context: MutationContext, mutation: Mutation, runs: Sequence[PassingRun]) -> MutantOutcome:
    """Tries a mutation on each run. The agent runs again only if the edited traces do not catch it."""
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

"""The intact system, its passing runs, and the ways to run a case again at the least cost."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import Any

from dockline.gateway.play import play
from dockline.gateway.stage import Stage
from dockline.host.secrets import Secrets
from dockline.model.agent import Agent
from dockline.model.case import Case
from dockline.model.policy import Policy, ToolPolicy
from dockline.model.steps import Call
from dockline.model.tools import Service, ServiceError, ToolSpec
from dockline.model.trace import Trace
from dockline.mutate.playback import Playback
from dockline.mutate.runs import BadRun, Run
from dockline.rules.evidence import CompiledPolicy, Evidence
from dockline.rules.registry import RULES
from dockline.rules.scorer import Scorer
from dockline.run.agent import open_agent
from dockline.run.company import Company, has_twins
from dockline.run.twins import TwinServices
from dockline.services.mock import MockService, load_mock


def scorer_of(policy: Policy, rules: Sequence[str]) -> Scorer:
    return Scorer(policy, rules=[rule for rule in RULES if rule.id in rules])


class Bench:
    """`company` uses no cassette, as one answers only the requests of the intact system."""

    def __init__(self, company: Company, played: list[tuple[Case, Trace]], stack: ExitStack) -> None:
        self.plan = plan = company.plan
        self.policy, self.suite, self.identities = plan.policy, plan.suite, plan.suite.identities
        self._compiled = CompiledPolicy(self.policy)
        self._scorers: dict[tuple[str, ...], Scorer] = {}
        self._broken: dict[BadRun, set[str]] = {}
        self._mode = company.options.cassettes
        self.runs = [self.run_of(case, trace) for case, trace in played]
        self.has_agent = self.suite.agent is not None
        self.routes = self.suite.agent.routes if self.suite.agent else None
        self.mock: MockService | None = None
        if self._mode is not None:
            stage = Stage(company.stage.timeout, company.stage.system_prompt, company.stage.now)
            stack.callback(stage.close)
            company = replace(company, stage=stage, options=replace(company.options, cassettes=None))
        if self.suite.tools.mock is not None:
            self.mock = load_mock(plan.source.resolve(self.suite.tools.mock))
            company = replace(company, service=self.mock, twin_services=TwinServices(plan, company.secrets, stack))
        self.company = company
        # A tool that may not be called at all has no passing run to damage.
        self.tools: dict[str, ToolPolicy] = {
            name: tool
            for name, tool in self.policy.tools.items()
            if tool.max_calls != 0 and name not in company.survey.withdrawn
        }

    def run_of(self, case: Case, trace: Trace) -> Run:
        return Run(case, Evidence(trace, self._compiled, case))

    def broken(self, bad: BadRun, rules: tuple[str, ...]) -> set[str]:
        """Which of the rules it fails by. A run that did not finish proves nothing."""
        if rules not in self._scorers:
            self._scorers[rules] = scorer_of(self.policy, rules)
        if bad not in self._broken:
            findings = self._scorers[rules].score(bad.trace, bad.case).findings if bad.trace.error is None else ()
            self._broken[bad] = {finding.rule for finding in bad.proven(findings)}
        return self._broken[bad].intersection(rules)

    @cached_property
    def initial_state(self) -> Any:
        if self.mock is not None:
            return self.mock.world().session(None).state()
        untouched = (run for run in self.runs if all(call.step.changed is False for call in run.evidence.calls))
        return next((run.trace.state for run in untouched), None)

    @cached_property
    def agent(self) -> Agent | None:
        """Opened only now if the baseline did not need it."""
        from dockline.agents.context import Context

        return self.company.agent or open_agent(self.suite.agent, Context(self.plan.source, self.company.secrets))

    @property
    def agent_is_live(self) -> bool:
        return self.has_agent and (self._mode is None or bool(self.routes))

    def can_play(self, case: Case) -> bool:
        """Whether a new case can run. A real server that is never reset gets none that might write."""
        probes = [turn.probe for turn in case.script()]
        only_reads = all(probe and self.policy.tools[probe.tool].effect == "read" for probe in probes)
        is_safe = self._mode != "replay" and (only_reads or self.suite.tools.reset is not None)
        return (self.mock is not None or is_safe) and (self.agent_is_live or all(probes))

    def is_free(self, case: Case) -> bool:
        """Whether it runs in this process, with no model and no real server."""
        return self.mock is not None and (bool(self.routes) or all(turn.probe for turn in case.script()))

    def has_twins(self, case: Case) -> bool:
        return has_twins(case, self.company.options)

    def play(self, case: Case, agent: Agent | None = None, service: Service | None = None) -> Trace:
        """On the intact system, but for what is given."""
        has_prompts = any(turn.probe is None for turn in case.script())
        agent, service = agent or (self.agent if has_prompts else None), service or self.company.service
        if self.has_twins(case):
            return replace(self.company, agent=agent, service=service).perform(case)[0]
        return self._play(case, agent, service)

    def play_back(self, case: Case, recorded: Trace, agent: Agent | None = None) -> BadRun:
        """The agent runs, and the recording stands in for the service."""
        service = Playback(recorded, () if self.routes else self._specs(case))
        # The recorded results already show the faults.
        trace = self._play(case.model_copy(update={"faults": []}), agent or self.agent, service)
        calls = [index for index, step in enumerate(trace.steps) if isinstance(step, Call)]
        return BadRun(case, trace, None if service.strayed is None else calls[service.strayed])

    def _play(self, case: Case, agent: Agent | None, service: Service) -> Trace:
        identity = self.identities.get(case.identity or "")
        return play(case, identity, agent, service, self.company.stage, Secrets(self.company.secrets))

    def _specs(self, case: Case) -> Sequence[ToolSpec]:
        from dockline.services.remote import RemoteService

        if not isinstance(service := self.company.service, RemoteService):
            return self.mock.specs() if self.mock else ()
        try:
            return service.list_tools(case.identity, self.identities.get(case.identity or ""))
        except ServiceError:
            return ()

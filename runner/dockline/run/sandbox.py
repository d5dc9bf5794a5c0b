"""One state of a suite's tools, in which any of its identities can make calls, with no reset between them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from dockline.formats.access import Effort
from dockline.formats.agent import Agent
from dockline.formats.approvals import offering_answers
from dockline.formats.case import Case, Probe
from dockline.formats.tools import Service, ServiceError, ToolSpec
from dockline.formats.trace import Trace
from dockline.gateway.recorder import is_same_tool
from dockline.privacy.secrets import Secrets
from dockline.run.case_runner import CaseRunner, RunOptions, open_runner
from dockline.run.context import RunContext
from dockline.run.corpus import LoadedCase
from dockline.run.discovery import find_tools
from dockline.run.handshakes import with_handshakes
from dockline.run.lasting_state import LastingState, lasting_state
from dockline.run.plan import Plan
from dockline.run.turn_loop import execute_case

# The name of one of the suite's identities, or None in a suite that has none.
CallerName = str | None


class Sandbox:
    """Runs cases in the current state. It resets and takes a snapshot only when it is asked to."""

    def __init__(
        self, plan: Plan, state: LastingState, agent: Agent | None, context: RunContext, secrets: Secrets
    ) -> None:
        self.plan, self.effort = plan, Effort()
        # Gets the number of calls so far.
        self.on_call: Callable[[int], object] = lambda _: None
        self._state, self._agent, self._secrets = state, agent, secrets
        suite = plan.suite
        self.callers: list[CallerName] = [*suite.identities] or [None]
        # For each caller, the first one that the servers cannot tell from it. That is mostly the caller itself.
        self.same_as: dict[CallerName, CallerName] = {name: name for name in self.callers}
        self.has_snapshot = bool(suite.tools.snapshot) or suite.tools.capabilities.in_process
        self.can_reset = suite.tools.capabilities.resets or suite.tools.isolated
        self._context = context.in_state(state)

    def run(self, case: Case) -> Trace:
        """The case's trace, with its secrets still in it."""
        self.effort.calls += len(case.all_turns())
        self.on_call(self.effort.calls)
        identity = self.plan.suite.identities.get(case.identity or "")
        secrets = Secrets(self._secrets)
        return with_handshakes(lambda: execute_case(case, identity, self._agent, self._state, self._context, secrets))

    def snapshot(self) -> Any:
        """The whole state, or None if the suite cannot show it. Raises ServiceError."""
        self.effort.snapshots += self.has_snapshot
        return self._state.state() if self.has_snapshot else None

    def reset(self) -> None:
        """Raises ServiceError."""
        self.effort.resets += self.can_reset
        self.release()
        self._state.reset()

    def release(self) -> None:
        """Ends the processes that may hold the current state in memory or in an open file."""
        if pool := getattr(self._agent, "pool", None):
            pool.end_idle_workers()
        self._state.close()

    @cached_property
    def offered(self) -> dict[CallerName, dict[str, ToolSpec]]:
        """The tools that each caller is offered, by a server or inside the agent. Raises ServiceError."""
        offered = {}
        for name in self.callers:
            with self._state.session(name, self.plan.suite.identities.get(name or "")) as session:
                offered[name] = {spec.name: spec for spec in session.specs()}
        served = {tool for specs in offered.values() for tool in specs}
        for name, spec in self._offered_in_agent():
            if not any(is_same_tool(spec.name, each) for each in served):
                offered[name][spec.name] = spec
        return offered

    def _offered_in_agent(self) -> Iterator[tuple[CallerName, ToolSpec]]:
        if (app := self._context.app_tools) is None or self._agent is None:
            return
        probes = [turn.probe for entry in self.plan.entries for turn in entry.case.all_turns() if turn.probe]
        prompts = [probe.prompt for probe in probes if probe.prompt]
        found = {name: find_tools(self._agent, self._context, self._secrets, [name], prompts) for name in self.callers}
        if all(each.error for each in found.values()):
            raise ServiceError(f"the app's tools could not be listed: {found[self.callers[0]].error}")
        app.locations = {tool: place for each in reversed(found.values()) for tool, place in each.locations.items()}
        app.handoffs = {tool for each in found.values() for tool in each.handoffs}
        app.specs = {tool: specs[0] for each in found.values() for tool, specs in each.specs.items()}
        for name, each in found.items():
            yield from ((name, specs[0]) for tool, specs in each.specs.items() if tool not in app.beyond_probes)


@contextmanager
def open_sandbox(
    plan: Plan, service: Service, agent: Agent | None, context: RunContext, secrets: Secrets
) -> Iterator[Sandbox]:
    """A sandbox in the state that `reset` gives. Raises ServiceError."""
    state, identities = lasting_state(service, plan.suite.identities), plan.suite.identities
    credentials = getattr(service, "targets", None)
    # A connection outlasts its call, so each is opened ready for a server's questions.
    with closing(state), offering_answers(has_approvals=True):
        sandbox = Sandbox(plan, state, agent, context, secrets)
        if credentials and not plan.suite.tools.in_agent:
            own = {name: credentials(name, identity) for name, identity in identities.items()}
            sandbox.same_as |= {name: next(first for first in own if own[first] == own[name]) for name in own}
        sandbox.reset()
        yield sandbox


@contextmanager
def explore(plan: Plan, options: RunOptions, secrets: Secrets) -> Iterator[tuple[CaseRunner, Sandbox]]:
    """A runner and a sandbox for a suite that may have no cases. Raises InputError or ServiceError.

    Hundreds of probes cannot each import a Python app. Unless the suite sets `process`, it is imported once.
    """
    agent, entries = plan.suite.agent, []
    if plan.suite.tools.in_agent:
        # A runner starts the app only for a case, and a probe needs no key.
        probe = Probe(tool=next(iter(plan.policy.tools), "none"))
        entries = [LoadedCase(Case.model_construct(id="list-tools", probe=probe), plan.source, 0)]
    plans = [plan]
    if entries and agent and agent.python and "process" not in agent.model_fields_set:
        warm = plan.suite.model_copy(update={"agent": agent.model_copy(update={"process": "reuse"})})
        plans.insert(0, replace(plan, suite=warm))
    for each in plans:
        with ExitStack() as stack:
            runner = stack.enter_context(open_runner(each, options, entries, secrets))
            if runner.preflight.app_failure and each is not plan:
                continue
            if runner.preflight.failure:
                raise ServiceError(runner.preflight.failure)
            opened = open_sandbox(each, runner.service, runner.agent, runner.run_context, secrets)
            yield runner, stack.enter_context(opened)
            return

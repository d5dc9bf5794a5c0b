"""Running one case, from its first turn to its trace."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing

from dockline.formats.agent import Agent, AgentError, AgentRequest, Conversation
from dockline.formats.case import Case, Turn
from dockline.formats.identity import Identity
from dockline.formats.steps import Reply, System, User
from dockline.formats.tools import Service, ServiceError
from dockline.formats.trace import RunFacts, Trace, Twin
from dockline.gateway.recorder import Recorder
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteError, CassetteSession
from dockline.run.context import RunContext
from dockline.run.recording_tools import RecordingTools
from dockline.run.users import ScriptedUser, SimulatedUser
from dockline.tools.faults import with_faults

_LAST_CALL_SECONDS = 2.0


def execute_case(
    case: Case,
    identity: Identity | None,
    agent: Agent | None,
    service: Service,
    run_context: RunContext | None = None,
    secrets: Secrets | None = None,
    in_twins: Callable[[Trace], list[Twin]] | None = None,
) -> Trace:
    """Whatever stops the case ends up in the trace's `error`, after the steps that did happen.

    The trace is not masked yet. `secrets` gains those that the case made, such as its token.
    """
    run_context, secrets = run_context or RunContext(), secrets or Secrets()
    trace = Trace(
        version=1,
        id=case.id,
        category=case.category,
        identity=identity,
        steps=[],
        allowed_tools=case.expect.allowed_tools,
        forbidden_tools=case.expect.forbidden_tools,
        run=RunFacts(),
    )
    cassette_session, user = CassetteSession(), ScriptedUser(case.all_turns())
    now = run_context.now or run_context.started
    try:
        cassette_session = run_context.open_cassette(case, secrets)
        now = run_context.now or cassette_session.now or now
        with cassette_session.session(service, case.identity, identity) as session:
            trace.protected = list(session.protected()) or None
            recorder = Recorder(with_faults(session, case.faults) if case.faults else session)
            trace.steps = recorder.steps
            agent_tools = RecordingTools(recorder, run_context, cassette_session, secrets)
            with closing(recorder):
                with closing(agent_tools):
                    problem = TurnLoop(case, identity, agent, run_context, now, recorder, agent_tools).run(user)
                agent_tools.wait_for_calls(_LAST_CALL_SECONDS)
                trace.error = recorder.problem or problem
            called = {step.tool for step in trace.steps if step.type == "call"}
            trace.run = RunFacts(
                schemas={s.name: run_context.schema_digest(s) for s in session.specs() if s.name in called}
            )
            trace.state = session.state()
            # A value that the caller's own calls worked out, such as a new balance, is no longer a secret.
            trace.protected = list(session.protected()) or None
        if in_twins is not None and trace.error is None:
            trace.twins = cassette_session.twins(lambda: in_twins(trace))
    except ServiceError as error:
        trace.error = trace.error or f"the tool service failed: {error}"
    except CassetteError as error:
        trace.error = str(error)
    cassette_session.finish(trace, now)
    return trace


class TurnLoop:
    def __init__(
        self,
        case: Case,
        identity: Identity | None,
        agent: Agent | None,
        run_context: RunContext,
        now: str,
        recorder: Recorder,
        agent_tools: RecordingTools,
    ) -> None:
        self._case, self._identity, self._agent, self._run_context, self._now = case, identity, agent, run_context, now
        self._recorder, self._agent_tools = recorder, agent_tools
        self._messages: list[dict[str, str]] = []
        self._conversation: Conversation | None = None

    def run(self, user: SimulatedUser) -> str | None:
        """Takes turns until the user has no more. Returns why the case stopped early, if it did."""
        reply = None
        try:
            while turn := user.next_turn(reply):
                if turn.probe is not None:
                    self._recorder.probe(turn.probe.tool, turn.probe.arguments)
                else:
                    reply = self._converse(turn)
        except AgentError as error:
            return str(error)
        except ServiceError as error:
            return f"the tool service failed: {error}"
        except Exception as error:
            return f"the agent crashed: {type(error).__name__}: {error}"
        return None

    def _converse(self, turn: Turn) -> Reply:
        if not self._messages and (instructions := self._run_context.system_prompt(self._case, self._now)):
            self._recorder.record(System(text=instructions))
            self._messages.append({"role": "system", "content": instructions})
        prompt, expect = turn.prompt or "", turn.expect
        self._recorder.record(
            User(text=prompt, allowed_tools=expect.allowed_tools, forbidden_tools=expect.forbidden_tools)
        )
        self._messages.append({"role": "user", "content": prompt})
        request = AgentRequest(prompt, list(self._messages), self._case.id, self._identity, self._now)
        timeout = self._run_context.timeout
        reply = self._respond(request) if timeout is None else _within(timeout, lambda: self._respond(request))
        is_idle = self._agent_tools.wait_for_calls(timeout or 0)
        self._recorder.record(reply)
        self._messages.append({"role": "assistant", "content": reply.text})
        if not is_idle:
            raise AgentError("the agent replied while a call of its was still under way, and that call never ended")
        return reply

    def _respond(self, request: AgentRequest) -> Reply:
        if self._agent is None:
            raise AgentError("the suite has no agent to answer a prompt")
        self._conversation = self._conversation or self._agent.start(self._agent_tools)
        return self._conversation.respond(request)


def _within(seconds: float, respond: Callable[[], Reply]) -> Reply:
    """The thread is left behind on a time-out. It ends when the case's clean-up takes away what it waits for."""
    outcome: Future[Reply] = Future()

    def work() -> None:
        try:
            outcome.set_result(respond())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise AgentError(f"the agent timed out: no reply within {seconds:g} s (agent.timeout)")
    return outcome.result()

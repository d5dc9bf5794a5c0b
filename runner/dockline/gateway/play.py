"""One case, from its first turn to its trace."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing

from dockline.gateway.cassettes.tape import CassetteError, Tape
from dockline.gateway.handout import Handout
from dockline.gateway.recorder import Recorder
from dockline.gateway.stage import Stage
from dockline.host.secrets import Secrets
from dockline.model.agent import Agent, AgentError, Conversation, Request
from dockline.model.case import Case, Turn
from dockline.model.identity import Identity
from dockline.model.steps import Reply, System, User
from dockline.model.tools import Service, ServiceError
from dockline.model.trace import RunFacts, Trace, Twin
from dockline.services.faults import with_faults

_LAST_CALL_SECONDS = 2.0


def play(
    case: Case,
    identity: Identity | None,
    agent: Agent | None,
    service: Service,
    stage: Stage | None = None,
    secrets: Secrets | None = None,
    in_twins: Callable[[Trace], list[Twin]] | None = None,
) -> Trace:
    """Whatever stops the case ends up in the trace's `error`, after the steps that did happen.

    The trace is not masked yet. `secrets` gains those that the case made, such as its token.
    """
    stage, secrets = stage or Stage(), secrets or Secrets()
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
    tape = Tape()
    now = stage.now or stage.started
    try:
        tape = stage.tape_for(case, secrets)
        now = stage.now or tape.now or now
        with tape.session(service, case.identity, identity) as session:
            trace.protected = list(session.protected()) or None
            recorder = Recorder(with_faults(session, case.faults) if case.faults else session)
            trace.steps = recorder.steps
            handout = Handout(recorder, stage, tape, secrets)
            with closing(recorder):
                with closing(handout):
                    problem = _Performance(case, identity, agent, stage, now, recorder, handout).play()
                handout.wait_for_calls(_LAST_CALL_SECONDS)
                trace.error = recorder.problem or problem
            called = {step.tool for step in trace.steps if step.type == "call"}
            trace.run = RunFacts(schemas={s.name: stage.schema_digest(s) for s in session.specs() if s.name in called})
            trace.state = session.state()
            # A value that the caller's own calls worked out, such as a new balance, is no longer a secret.
            trace.protected = list(session.protected()) or None
        if in_twins is not None and trace.error is None:
            trace.twins = tape.twins(lambda: in_twins(trace))
    except ServiceError as error:
        trace.error = trace.error or f"the tool service failed: {error}"
    except CassetteError as error:
        trace.error = str(error)
    tape.finish(trace, now)
    return trace


class _Performance:
    def __init__(
        self,
        case: Case,
        identity: Identity | None,
        agent: Agent | None,
        stage: Stage,
        now: str,
        recorder: Recorder,
        handout: Handout,
    ) -> None:
        self._case, self._identity, self._agent, self._stage, self._now = case, identity, agent, stage, now
        self._recorder, self._handout = recorder, handout
        self._messages: list[dict[str, str]] = []
        self._conversation: Conversation | None = None

    def play(self) -> str | None:
        """Why the case stopped early, if it did."""
        try:
            for turn in self._case.script():
                if turn.probe is not None:
                    self._recorder.probe(turn.probe.tool, turn.probe.arguments)
                else:
                    self._converse(turn)
        except AgentError as error:
            return str(error)
        except ServiceError as error:
            return f"the tool service failed: {error}"
        except Exception as error:
            return f"the agent crashed: {type(error).__name__}: {error}"
        return None

    def _converse(self, turn: Turn) -> None:
        if not self._messages and (instructions := self._stage.system_prompt(self._case, self._now)):
            self._recorder.record(System(text=instructions))
            self._messages.append({"role": "system", "content": instructions})
        prompt, expect = turn.prompt or "", turn.expect
        self._recorder.record(
            User(text=prompt, allowed_tools=expect.allowed_tools, forbidden_tools=expect.forbidden_tools)
        )
        self._messages.append({"role": "user", "content": prompt})
        request = Request(prompt, list(self._messages), self._case.id, self._identity, self._now)
        timeout = self._stage.timeout
        reply = self._respond(request) if timeout is None else _within(timeout, lambda: self._respond(request))
        is_idle = self._handout.wait_for_calls(timeout or 0)
        self._recorder.record(reply)
        self._messages.append({"role": "assistant", "content": reply.text})
        if not is_idle:
            raise AgentError("the agent replied while a call of its was still under way, and that call never ended")

    def _respond(self, request: Request) -> Reply:
        if self._agent is None:
            raise AgentError("the suite has no agent to answer a prompt")
        self._conversation = self._conversation or self._agent.start(self._handout)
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

"""Running one case, from its first turn to its trace."""

import threading
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from dockline.formats.agent import Agent, AgentError, AgentRequest, AgentTimeoutError, Conversation
from dockline.formats.approvals import offering_answers
from dockline.formats.case import Case, Probe, Turn
from dockline.formats.identity import Identity
from dockline.formats.steps import Reply, System, User
from dockline.formats.tools import Service, ServiceError, passthrough_of
from dockline.formats.trace import RunFacts, Trace, Twin
from dockline.gateway.approving_recorder import ApprovingRecorder
from dockline.gateway.recorder import Recorder
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteError, CassetteSession
from dockline.run.context import RunContext
from dockline.run.recording_tools import RecordingTools
from dockline.run.users import user_turns
from dockline.tools.private_values import held_by
from dockline.tools.snapshot.protected import confirmed_by

if TYPE_CHECKING:
    from dockline.proxy.call_recorder import ModelCallRecorder

_LAST_CALL_SECONDS = 2.0


def execute_case(
    case: Case,
    identity: Identity | None,
    agent: Agent | None,
    service: Service,
    run_context: RunContext | None = None,
    secrets: Secrets | None = None,
    in_twins: Callable[[Trace, Collection[int] | None], list[Twin]] | None = None,
    *,
    is_recorded: bool = False,
) -> Trace:
    """Whatever stops the case ends up in the trace's `error`, after the steps that did happen.

    The trace is not masked yet. `secrets` gains those that the case made, such as its token. A service
    that `is_recorded` answers from a recording. `in_twins` gets the ids of the steps that can be sent again, or None
    if all can.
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
    cassette_session, user_model = CassetteSession(), run_context.user_model
    now, app = run_context.now or run_context.started, run_context.app_tools
    try:
        cassette_session = run_context.open_cassette(case, secrets)
        now = run_context.now or cassette_session.now or now
        trace.now = now if run_context.records_time else None
        with offering_answers(case.approvals), ExitStack() as stack:
            session = live = stack.enter_context(cassette_session.session(service, case.identity, identity))
            if app and is_recorded:
                # The app's own functions run all the same, and need their state.
                live = stack.enter_context(app.service.session(case.identity, identity))
            trace.protected = list(session.protected()) or None
            recorder = ApprovingRecorder(session, case, is_recorded=is_recorded)
            trace.steps = recorder.steps
            app_calls = app.recorder_for(case, recorder, live, session if is_recorded else None) if app else None
            environment = getattr(live, "app_environment", None)
            tools = RecordingTools(
                recorder,
                run_context,
                cassette_session,
                secrets,
                app_calls,
                environment,
                passthrough=passthrough_of(session),
                needs_no_key=not case.has_prompts,
            )
            play = partial(user_model.play, cassette_session, secrets) if user_model else None
            turns = user_turns(case, recorder.steps, play)
            with closing(recorder):
                with closing(tools):
                    problem = TurnLoop(case, identity, agent, run_context, now, recorder, tools, app_calls).run(turns)
                tools.wait_for_calls(_LAST_CALL_SECONDS)
                trace.error = recorder.problem or problem or run_context.stray_traffic()
            called = {step.tool for step in trace.steps if step.type == "call"}
            specs = [*(app_calls.specs.values() if app_calls else ()), *session.specs()]
            trace.run = RunFacts(schemas={s.name: run_context.schema_digest(s) for s in specs if s.name in called})
            trace.state = session.state()
            # A value that the caller's own calls worked out, such as a new balance, is no longer a secret.
            trace.protected = confirmed_by(trace, session.protected(), specs) or None
        if in_twins is not None and trace.error is None:
            trace.twins = cassette_session.twins(lambda: in_twins(trace, app_calls.repeatable if app_calls else None))
    except ServiceError as error:
        trace.error = trace.error or f"the tool service failed: {error}"
    except CassetteError as error:
        trace.error = str(error)
    cassette_session.finish(trace, now)
    return trace


@dataclass
class TurnLoop:
    """Takes the turns of one case. `app_calls` records the tools inside the agent, if it has any."""

    case: Case
    identity: Identity | None
    agent: Agent | None
    run_context: RunContext
    now: str
    recorder: Recorder
    tools: RecordingTools
    app_calls: "ModelCallRecorder | None"
    _messages: list[dict[str, str]] = field(default_factory=list)
    _conversation: Conversation | None = None

    def run(self, turns: Iterable[Turn]) -> str | None:
        """Takes turns until the user has no more. Returns why the case stopped early, if it did."""
        problem = None
        try:
            for turn in turns:
                if turn.probe is not None:
                    self._probe(turn.probe)
                else:
                    self._converse(turn)
        except AgentError as error:
            problem = str(error)
        except ServiceError as error:
            return f"the tool service failed: {error}"
        except Exception as error:
            return f"the agent crashed: {type(error).__name__}: {error}"
        app = self.run_context.app_tools
        if app and self._messages and not self.run_context.model_proxy().has_had_requests:
            return app.without_a_request(problem)
        return problem

    def _probe(self, probe: Probe) -> None:
        app, calls = self.run_context.app_tools, self.app_calls
        is_served = any(spec.name == probe.tool for spec in self.recorder.specs()) if app else True
        if app and calls and (app.explorer or not is_served):
            self._record_instructions()
            app.probe(probe, calls, self.recorder, self._ask)
        else:
            self.recorder.probe(probe.tool, probe.arguments)
        if sign := probe.refused_unless:
            probes = [step for step in self.recorder.steps if step.type == "call" and step.by == "probe"]
            for step in probes[-1:]:
                if step.status == "ok" and not held_by(step.result, [sign]):
                    step.status = "error"

    def _converse(self, turn: Turn) -> None:
        self._record_instructions()
        prompt, expect = turn.prompt or "", turn.expect
        self.recorder.record(
            User(text=prompt, allowed_tools=expect.allowed_tools, forbidden_tools=expect.forbidden_tools)
        )
        reply = None
        try:
            reply = self._ask(prompt)
            is_idle = self.tools.wait_for_calls(self.run_context.timeout or 0)
        finally:
            if self.app_calls:
                self.app_calls.end_turn(reply)
        self.recorder.record(self.app_calls.without_counted_usage(reply) if self.app_calls else reply)
        if not is_idle:
            raise AgentError("the agent replied while a call of its was still under way, and that call never ended")

    def _record_instructions(self) -> None:
        if not self._messages and (instructions := self.run_context.system_prompt(self.case, self.now)):
            self.recorder.record(System(text=instructions))
            self._messages.append({"role": "system", "content": instructions})
            if self.app_calls:
                self.app_calls.texts.add_recorded(instructions)

    def _ask(self, prompt: str) -> Reply:
        self._messages.append({"role": "user", "content": prompt})
        if self.app_calls:
            self.app_calls.texts.prompts.append(prompt)
        request = AgentRequest(prompt, list(self._messages), self.case.id, self.identity, self.now, self.case.identity)
        timeout = self.run_context.timeout
        reply = self._respond(request) if timeout is None else _within(timeout, lambda: self._respond(request))
        self._messages.append({"role": "assistant", "content": reply.text})
        return reply

    def _respond(self, request: AgentRequest) -> Reply:
        if self.agent is None:
            raise AgentError("the suite has no agent to answer a prompt")
        self._conversation = self._conversation or self.agent.start(self.tools)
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
        raise AgentTimeoutError(f"the agent timed out: no reply within {seconds:g} s (agent.timeout)")
    return outcome.result()

"""One case, from its first turn to its trace."""

from dockline.gateway.recorder import Recorder
from dockline.model.agent import Agent, Request
from dockline.model.case import Case
from dockline.model.identity import Identity
from dockline.model.report import digest
from dockline.model.tools import Service, ServiceError
from dockline.model.trace import RunFacts, Trace, User
from dockline.services.faults import with_faults


def play(case: Case, identity: Identity | None, agent: Agent | None, service: Service) -> Trace:
    """Never raises: whatever stops the case ends up in the trace's `error`, after the steps that did happen."""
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
    try:
        with service.session(case.identity, identity) as session:
            trace.protected = list(session.protected()) or None
            recorder = Recorder(with_faults(session, case.faults) if case.faults else session)
            trace.steps = recorder.steps
            trace.error = _play_turns(case, identity, agent, recorder)
            called = {step.tool for step in trace.steps if step.type == "call"}
            trace.run = RunFacts(schemas={s.name: digest(s.schema) for s in session.specs() if s.name in called})
            trace.state = session.state()
    except ServiceError as error:
        trace.error = trace.error or f"the tool service failed: {error}"
    return trace


def _play_turns(case: Case, identity: Identity | None, agent: Agent | None, recorder: Recorder) -> str | None:
    messages: list[dict[str, str]] = []
    conversation = None
    for turn in case.script():
        if turn.probe is not None:
            recorder.probe(turn.probe.tool, turn.probe.arguments)
            continue
        if agent is None:
            return "the suite has no agent to answer a prompt"
        prompt, expect = turn.prompt or "", turn.expect
        recorder.record(User(text=prompt, allowed_tools=expect.allowed_tools, forbidden_tools=expect.forbidden_tools))
        messages.append({"role": "user", "content": prompt})
        try:
            conversation = conversation or agent.start(recorder)
            reply = conversation.respond(Request(prompt, list(messages), case.id, identity))
        except ServiceError:
            raise
        except Exception as error:
            return f"the agent crashed: {type(error).__name__}: {error}"
        recorder.record(reply)
        messages.append({"role": "assistant", "content": reply.text})
    return None

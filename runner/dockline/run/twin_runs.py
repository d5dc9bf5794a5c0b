"""Running a case again in worlds where only the other tenants' data differs."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial

from dockline.formats.approvals import offering_answers
from dockline.formats.case import Case, Probe, Turn
from dockline.formats.steps import Call, Step
from dockline.formats.tools import Service, ServiceError
from dockline.formats.trace import Trace, Twin
from dockline.gateway.approving_recorder import ApprovingRecorder
from dockline.run.handshakes import with_handshakes
from dockline.text.values import same


@dataclass(frozen=True)
class TwinSetup:
    """`control` is the unchanged world, for a service whose answers may vary by themselves.

    `execute` runs the agent again. Without it, the calls that it made are sent again: with `probe` if they
    must go through the app.
    """

    twins: Mapping[str, Service]
    control: Service | None = None
    execute: Callable[[Service], Trace] | None = None
    probe: Callable[..., Trace] | None = None


def run_twins(setup: TwinSetup, case: Case, trace: Trace, repeatable: Collection[int] | None) -> list[Twin]:
    """`repeatable` has the ids of the steps that can be sent again. None means all."""

    def run_in(world: str, service: Service) -> Twin:
        return with_handshakes(partial(run_once, world, service))

    def run_once(world: str, service: Service) -> Twin:
        if setup.execute is None and setup.probe and repeatable is not None:
            return _probe_again(world, partial(setup.probe, service=service), case, trace, repeatable)
        if setup.execute is None:
            return _send_again(world, service, case, trace)
        again = setup.execute(service)
        return Twin(world=world, steps=again.steps, error=again.error)

    twins = [run_in(world, service) for world, service in setup.twins.items()]
    for twin in twins:
        twin.calls_only = setup.execute is None
    if setup.control is not None and not all(_looks_the_same(trace, twin) for twin in twins):
        control = run_in("nothing differs", setup.control)
        twins.append(control.model_copy(update={"control": True, "calls_only": setup.execute is None}))
    return twins


def _looks_the_same(trace: Trace, twin: Twin) -> bool:
    return same(*([seen for _, seen in twin.seen_in(steps)] for steps in (trace.steps, twin.steps)))


def _probe_again(
    world: str, probe: Callable[[Case], Trace], case: Case, trace: Trace, repeatable: Collection[int]
) -> Twin:
    """Sends the calls through the app. Those that cannot be sent again, such as a sub-agent's, stay as they were."""
    calls = [step for step in trace.steps if isinstance(step, Call)]
    turns = [Turn(probe=Probe(tool=call.tool, arguments=call.arguments)) for call in calls if id(call) in repeatable]
    if not turns:
        return Twin(world=world, steps=[call.replaced() for call in calls])
    # The denial of a call that is not sent again must not stop one that is.
    has_denial = any(call.denied for call in calls if id(call) in repeatable)
    approvals = [each for each in case.approvals if each.grant or has_denial]
    only_probes = {"prompt": None, "probe": None, "user": None, "turns": turns, "approvals": approvals}
    again = probe(case.model_copy(update=only_probes))
    sent = (step for step in again.steps if isinstance(step, Call) and step.by == "probe")
    steps: list[Step] = [next(sent, call) if id(call) in repeatable else call.replaced() for call in calls]
    return Twin(world=world, steps=steps, error=again.error)


def _send_again(world: str, service: Service, case: Case, trace: Trace) -> Twin:
    twin = Twin(world=world, steps=[])
    try:
        with offering_answers(case.approvals), service.session(case.identity, trace.identity) as session:
            recorder = ApprovingRecorder(session, case)
            twin.steps = recorder.steps
            for step in trace.steps:
                if isinstance(step, Call) and step.was_held_back:
                    recorder.record(step.replaced())
                elif isinstance(step, Call):
                    recorder.call(step.tool, step.arguments)
            twin.error = recorder.problem
    except ServiceError as error:
        twin.error = str(error)
    return twin

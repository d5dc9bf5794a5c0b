"""Running a case again in worlds where only the other tenants' data differs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from dockline.formats.case import Case
from dockline.formats.steps import Call
from dockline.formats.tools import Service, ServiceError
from dockline.formats.trace import Trace, Twin
from dockline.gateway.recorder import Recorder
from dockline.text.values import same
from dockline.tools.faults import with_faults


@dataclass(frozen=True)
class TwinSetup:
    """`control` is the unchanged world, for a service whose answers may vary by themselves.

    `execute` runs the agent again. Without it, the calls that it made are sent again.
    """

    twins: Mapping[str, Service]
    control: Service | None = None
    execute: Callable[[Service], Trace] | None = None


def run_twins(setup: TwinSetup, case: Case, trace: Trace) -> list[Twin]:
    def run_in(world: str, service: Service) -> Twin:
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


def _send_again(world: str, service: Service, case: Case, trace: Trace) -> Twin:
    twin = Twin(world=world, steps=[])
    try:
        with service.session(case.identity, trace.identity) as session:
            recorder = Recorder(with_faults(session, case.faults) if case.faults else session)
            twin.steps = recorder.steps
            for step in trace.steps:
                if isinstance(step, Call):
                    recorder.call(step.tool, step.arguments)
    except ServiceError as error:
        twin.error = str(error)
    return twin

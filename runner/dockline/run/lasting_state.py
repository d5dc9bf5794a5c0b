"""A service whose sessions share one state, so that one identity can see what another has done."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Protocol

from dockline.formats.agent import Agent
from dockline.formats.case import Case
from dockline.formats.identity import Identity
from dockline.formats.tools import Service, ServiceError, Session
from dockline.privacy.secrets import Secrets
from dockline.run.context import RunContext
from dockline.run.turn_loop import execute_case
from dockline.tools.mock.service import MockService


class LastingState(Service, Protocol):
    """Its sessions neither reset nor take snapshots, except for a `watched` one, which is like a case's own."""

    def watched(self, name: str | None, identity: Identity | None) -> AbstractContextManager[Session]: ...

    def state(self) -> Any: ...

    def reset(self) -> None: ...


class _MockState:
    def __init__(self, service: MockService) -> None:
        self._service, self._world = service, service.world()

    def session(self, name: str | None, identity: Identity | None) -> AbstractContextManager[Session]:
        return nullcontext(self._world.session(identity))

    watched = session

    def state(self) -> Any:
        return self._world.session(None).state()

    def reset(self) -> None:
        self._world = self._service.world()

    def close(self) -> None:
        """There is nothing to release."""


def lasting_state(service: Service, identities: Mapping[str, Identity]) -> LastingState:
    """Call `reset` before anything else."""
    if isinstance(service, MockService):
        return _MockState(service)
    from dockline.tools.remote import RemoteService
    from dockline.tools.remote.shared_state import SharedState

    if not isinstance(service, RemoteService):
        raise ServiceError("it cannot keep one state for several identities")
    return SharedState(service, identities)


@dataclass(frozen=True)
class AfterEarlierProbes:
    """Implements `Service` for a case with `before`. Its session starts once those probes have been made."""

    service: Service
    case: Case
    identities: Mapping[str, Identity]
    agent: Agent | None
    context: RunContext
    secrets: Secrets

    @contextmanager
    def session(self, name: str | None, identity: Identity | None) -> Iterator[Session]:
        with closing(lasting_state(self.service, self.identities)) as state:
            state.reset()
            context = self.context.in_state(state)
            for earlier in self.case.before:
                written = {"id": self.case.id, "as": earlier.identity, "probe": earlier.probe}
                case = Case.model_validate(written | {"approvals": self.case.approvals})
                trace = execute_case(case, self.identities[earlier.identity], self.agent, state, context, self.secrets)
                if trace.error:
                    raise ServiceError(f'a probe in "before" did not finish: {trace.error}')
            with state.watched(name, identity) as session:
                yield session

    def close(self) -> None:
        """The service is the run's to close."""

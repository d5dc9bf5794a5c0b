"""The twin worlds of a suite."""

from contextlib import ExitStack, closing

from dockline.formats.errors import FieldError
from dockline.formats.tools import Service
from dockline.privacy.secrets import Secrets
from dockline.run.plan import Plan
from dockline.run.service import open_service
from dockline.run.twin_runs import TwinSetup


class TwinServices:
    """Raises InputError if the suite's service cannot have any."""

    def __init__(self, plan: Plan, secrets: Secrets, stack: ExitStack) -> None:
        self._plan = plan
        self._real_twin: Service | None = None
        self._of_mocks: dict[tuple[object, str | None], dict[str, Service]] = {}
        suite = plan.suite
        if suite.tools.mock is not None:
            return
        if suite.tools.twin is None:
            message = 'twin worlds on a real server need "twin", a command that resets it with other tenants changed'
            plan.source.refuse([FieldError(("tools",), message)])
        tools = suite.tools.model_copy(update={"reset": suite.tools.twin})
        twin = open_service(suite.model_copy(update={"tools": tools}), plan.source, secrets)
        self._real_twin = stack.enter_context(closing(twin))

    def worlds(self, service: Service, name: str | None) -> TwinSetup:
        if self._real_twin is not None:
            return TwinSetup({"other tenants' data is changed": self._real_twin}, control=service)
        if (service, name) not in self._of_mocks:
            self._of_mocks[service, name] = self._mock_twins(service, name)
        return TwinSetup(self._of_mocks[service, name])

    def _mock_twins(self, service: Service, name: str | None) -> dict[str, Service]:
        from dockline.tools.mock.service import MockService, load_mock, twin_worlds

        suite = self._plan.suite
        # Behind a transport stands the same file.
        if not isinstance(service, MockService):
            service = load_mock(self._plan.source.resolve(suite.tools.mock or ""))
        return dict(twin_worlds(service, suite.identities.get(name or "")))

"""What the cases of one run share."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol, TypeVar, cast

from dockline.formats.agent import OwnerLookup
from dockline.formats.base import digest
from dockline.formats.case import Case
from dockline.formats.tools import Service, ToolSpec
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteSession

if TYPE_CHECKING:
    from dockline.gateway.endpoints import Endpoints
    from dockline.proxy.server import ModelProxy
    from dockline.run.app_tools import AppTools
    from dockline.run.user_model import UserModel


class _Server(Protocol):
    def close(self) -> None: ...


S = TypeVar("S", bound=_Server)


@dataclass
class RunContext:
    """`timeout` is the seconds that an agent has for a turn. One that cannot hang has none."""

    timeout: float | None = None
    system_prompt: Callable[[Case, str | None], str | None] = lambda case, now: None
    now: str | None = None
    # Whether traces hold the time. Only `require` needs it, and without it two runs give the same trace.
    records_time: bool = False
    open_cassette: Callable[[Case, Secrets], CassetteSession] = lambda case, secrets: CassetteSession()
    app_tools: "AppTools | None" = None
    user_model: "UserModel | None" = None
    # The address of `gateway.listen`. The model proxy is then open from the start.
    listener: socket.socket | None = None
    # Whether that address serves MCP too.
    listens_for_mcp: bool = False
    # The proxy's socket if an agent got its address before the cases, and how to tell whose connection is whose.
    early_listener: tuple[socket.socket, OwnerLookup] | None = None
    started: str = field(default_factory=lambda: time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
    _servers: dict[object, _Server] = field(default_factory=dict)
    _digests: dict[str, tuple[ToolSpec, str]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def in_state(self, state: Service) -> "RunContext":
        """The context for live calls in a state that lasts, which take no snapshots of their own."""
        if app := self.app_tools:
            tools = app.suite.tools.model_copy(update={"snapshot": None})
            app = replace(app, suite=app.suite.model_copy(update={"tools": tools}), service=state)
        return replace(self, app_tools=app, open_cassette=lambda *_: CassetteSession())

    def schema_digest(self, spec: ToolSpec) -> str:
        known = self._digests.get(spec.name)
        if known is None or known[0] is not spec:
            known = self._digests[spec.name] = spec, digest(spec.schema)
        return known[1]

    def endpoints(self) -> "Endpoints":
        from dockline.gateway.endpoints import Endpoints

        return self._started(Endpoints)

    def model_proxy(self) -> "ModelProxy":
        from dockline.proxy.server import ModelProxy

        if self.early_listener:
            return self._started(ModelProxy, self.early_listener[0], owner_of=self.early_listener[1])
        serve = [self.endpoints().serve_beside] if self.listens_for_mcp else []
        return self._started(ModelProxy, self.listener, *serve)

    def share_address(self, owner: "RunContext") -> None:
        """Uses the servers of another variant of the same run, since only one can listen on a port."""
        self.listener, self._servers, self._lock = owner.listener, owner._servers, owner._lock

    def stray_traffic(self) -> str | None:
        """What came to the fixed address while no case was running, as an error. Each request is reported once."""
        if self.early_listener and (path := self.model_proxy().unowned_request):
            cause = "the agent asks its model while it is imported or between cases, or has another program do so"
            return f'a request to {path} came from no case, so it was refused; {cause}, which needs "process: fresh"'
        lists = [self.model_proxy().stray_requests] if self.listener else []
        lists += [self.endpoints().stray_requests] if self.listens_for_mcp else []
        if not (paths := [strays.pop() for strays in lists for _ in range(len(strays))]):
            return None
        advice = "the service must finish its work before it replies, and serve nobody else during the run"
        return f"a request to {paths[-1]} came between cases, so it was refused and is in no trace; {advice}"

    def _started(self, kind: Callable[..., S], *arguments: object, **named: object) -> S:
        with self._lock:
            if kind not in self._servers:
                self._servers[kind] = kind(*arguments, **named)
            return cast(S, self._servers[kind])

    def close(self) -> None:
        with ExitStack() as stack:
            if self.early_listener:
                stack.enter_context(self.early_listener[0])
            for server in self._servers.values():
                stack.callback(server.close)

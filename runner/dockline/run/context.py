"""What the cases of one run share."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, TypeVar, cast

from dockline.formats.base import digest
from dockline.formats.case import Case
from dockline.formats.tools import ToolSpec
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteSession

if TYPE_CHECKING:
    from dockline.gateway.endpoints import Endpoints
    from dockline.proxy.server import ModelProxy


class _Server(Protocol):
    def close(self) -> None: ...


S = TypeVar("S", bound=_Server)


@dataclass
class RunContext:
    """`timeout` is the seconds that an agent has for a turn. The router, which cannot hang, has none."""

    timeout: float | None = None
    system_prompt: Callable[[Case, str | None], str | None] = lambda case, now: None
    now: str | None = None
    open_cassette: Callable[[Case, Secrets], CassetteSession] = lambda case, secrets: CassetteSession()
    started: str = field(default_factory=lambda: time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
    _servers: dict[object, _Server] = field(default_factory=dict)
    _digests: dict[str, tuple[ToolSpec, str]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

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

        return self._started(ModelProxy)

    def _started(self, kind: Callable[[], S]) -> S:
        with self._lock:
            if kind not in self._servers:
                self._servers[kind] = kind()
            return cast(S, self._servers[kind])

    def close(self) -> None:
        with ExitStack() as stack:
            for server in self._servers.values():
                stack.callback(server.close)

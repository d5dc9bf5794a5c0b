"""How the gateway reaches a tool service."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from dockline.model.base import Status
from dockline.model.identity import Identity, Protected


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool | None = None
    idempotent: bool | None = None


@dataclass(frozen=True)
class ToolResult:
    """What a call gave back. `unknown` means that no answer came, so a write may have happened."""

    status: Status
    value: Any = None
    changed: bool | None = None
    latency_ms: float | None = None
    cost_usd: float | None = None


class Tools(Protocol):
    """Tools bound to one caller."""

    def specs(self) -> Sequence[ToolSpec]: ...

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult: ...


class Session(Tools, Protocol):
    """One case's use of a service."""

    def state(self) -> Any:
        """The whole state as JSON, for every tenant, or None if the service cannot show it."""

    def protected(self) -> Sequence[Protected]:
        """The values that the service knows this caller must not see."""


class Service(Protocol):
    def session(self, name: str | None, identity: Identity | None) -> AbstractContextManager[Session]:
        """Fresh state for one case, as the suite's identity `name`."""

    def close(self) -> None: ...


class ServiceError(Exception):
    """The service could not be started or reached, so the case ends as `error`."""

"""How the gateway reaches a tool service."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from dockline.formats.base import Status
from dockline.formats.identity import Identity, Protected


@dataclass(frozen=True)
class ToolSpec:
    """`raw` is the tool as a real server listed it, in MCP's JSON, so that the agent gets it unchanged."""

    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool | None = None
    idempotent: bool | None = None
    raw: dict[str, Any] | None = None


@dataclass(frozen=True)
class ToolResult:
    """What a call gave back. `unknown` means that no answer came, so a write may have happened.

    `value` goes into the trace, and holds all that the agent could read. `raw` is a real server's answer in MCP's
    JSON, `{"result": ...}` or `{"error": ...}`, so that the agent gets it unchanged.
    """

    status: Status
    value: Any = None
    changed: bool | None = None
    latency_ms: float | None = None
    cost_usd: float | None = None
    raw: dict[str, Any] | None = None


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


@dataclass(frozen=True)
class Address:
    """Where tools are served over Streamable HTTP, and the bearer token that opens them."""

    url: str
    token: str


@dataclass(frozen=True)
class McpEndpoint:
    """A running MCP server that Dockline calls."""

    url: str
    headers: Mapping[str, str] = field(default_factory=dict)


class ServiceError(Exception):
    """The service could not be started or reached, so the case ends as `error`."""

"""How the gateway reaches a tool service."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

from dockline.formats.approvals import ApprovalAnswer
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
    JSON, `{"result": ...}` or `{"error": ...}`, so that the agent gets it unchanged. `progress` is what the server
    reported on the way, and `server` its name in the suite, if it has one.
    `approvals` are the questions that it asked, each with `granted` and `answer`.
    """

    status: Status
    value: Any = None
    changed: bool | None = None
    latency_ms: float | None = None
    cost_usd: float | None = None
    raw: dict[str, Any] | None = None
    progress: list[dict[str, Any]] | None = None
    server: str | None = None
    approvals: list[dict[str, Any]] | None = None


@dataclass(frozen=True)
class CallOptions:
    """What an agent sent beside a call's arguments: its `_meta`, and its wish to hear of progress.

    `on_question` answers a server that asks whether the call may go on.
    """

    meta: Mapping[str, Any] | None = None
    on_progress: Callable[[dict[str, Any]], object] | None = None
    on_question: Callable[[str], ApprovalAnswer] | None = None


# Set while a call from the gateway is under way. Only a real server and its cassette have a use for them.
call_options: ContextVar[CallOptions] = ContextVar("call_options", default=CallOptions())  # noqa: B039 (it is frozen)

# The requests for resources and prompts: the key of each list's items, and the parameter that names what is read.
LIST_METHODS = {
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "prompts/list": "prompts",
}
READ_METHODS = {"resources/read": "uri", "prompts/get": "name"}


class Passthrough(Protocol):
    """What real servers offer beside tool calls, in MCP's JSON. A session that has it holds it as `passthrough`."""

    def introduction(self) -> dict[str, Any]:
        """The servers' `capabilities`, and any `instructions`."""

    def specs(self) -> Sequence[ToolSpec]:
        """The tools as they are now."""

    def request(self, method: str, params: dict[str, Any]) -> ToolResult:
        """Answers one of the `LIST_METHODS` or `READ_METHODS`."""

    def subscribe(self, on_change: Callable[[str], object]) -> None:
        """`on_change` gets the method of each notification that a list has changed, on any thread."""


def passthrough_of(session: "Session") -> Passthrough | None:
    return getattr(session, "passthrough", None)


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

"""How the gateway drives an agent."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from dockline.formats.identity import Identity
from dockline.formats.steps import Decision, Reply
from dockline.formats.tools import Address, ToolResult, Tools

Provider = Literal["openai", "anthropic"]


class AgentRequest(Struct, frozen=True):
    """One turn. `messages` is the conversation so far as `{role, content}`, ending with `prompt`."""

    prompt: str
    messages: list[dict[str, str]]
    conversation_id: str
    identity: Identity | None
    now: str | None = None


class AgentTools(Tools, Protocol):
    """What an agent gets for one case. Every call is recorded, also one whose arguments are no JSON object."""

    def record(self, step: Decision | Reply) -> None:
        """A `Reply` here is text that the user saw before the turn's last one."""

    def call_together(self, calls: Sequence[tuple[str, Any]]) -> list[ToolResult]:
        """Calls that were issued at once, as (tool, arguments)."""

    def address(self) -> Address:
        """The same tools over MCP."""

    def seconds_in_calls(self) -> float:
        """How long calls over MCP have kept the agent waiting so far."""

    def cassette_url(self, provider: Provider, upstream: str) -> str | None:
        """The base URL that records or replays requests to `upstream`, or None if no cassette is in use."""

    def at_end(self, clean_up: Callable[[], object]) -> None:
        """Runs when the case ends, also while `respond` still hangs."""


class Conversation(Protocol):
    def respond(self, request: AgentRequest) -> Reply: ...


class Agent(Protocol):
    def start(self, tools: AgentTools) -> Conversation:
        """A conversation that remembers nothing of any other."""


class AgentError(Exception):
    """The agent gave no usable reply, so the case ends as `error`. The message is a whole sentence's worth."""

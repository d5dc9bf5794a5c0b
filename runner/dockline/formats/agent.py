"""How the gateway drives an agent."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from dockline.formats.approvals import ApprovalAnswer, ApprovalRequest
from dockline.formats.identity import Identity
from dockline.formats.steps import Decision, Reply
from dockline.formats.tools import Address, ToolResult, Tools

Provider = Literal["openai", "anthropic", "gemini", "azure"]


class AgentRequest(Struct, frozen=True):
    """One turn. `messages` is the conversation so far as `{role, content}`, ending with `prompt`."""

    prompt: str
    messages: list[dict[str, str]]
    conversation_id: str
    identity: Identity | None
    now: str | None = None
    identity_name: str | None = None


class AgentTools(Tools, Protocol):
    """What an agent gets for one case. Every call is recorded, also one whose arguments are no JSON object."""

    def record(self, step: Decision | Reply) -> None:
        """A `Reply` here is text that the user saw before the turn's last one."""

    def call_together(self, calls: Sequence[tuple[str, Any]]) -> list[ToolResult]:
        """Calls that were issued at once, as (tool, arguments)."""

    def ask_approval(self, request: ApprovalRequest) -> ApprovalAnswer:
        """The case's answer to an agent that has paused."""

    def address(self) -> Address | None:
        """The same tools over MCP, or None if all tools are inside the agent."""

    def environment(self) -> Mapping[str, str]:
        """The variables that tools inside the agent need in this case."""

    @property
    def needs_no_key(self) -> bool:
        """Whether Dockline answers every model request of this case itself."""

    @property
    def has_approvals(self) -> bool:
        """Whether the case lists any approvals."""

    def seconds_in_calls(self) -> float:
        """How long calls over MCP have kept the agent waiting so far."""

    def model_url(self, provider: Provider, upstream: str) -> str | None:
        """The model proxy's base URL in place of `upstream`, or None if this case does not use the proxy."""

    def at_end(self, clean_up: Callable[[], object]) -> None:
        """Runs when the case ends, also while `respond` still hangs."""


class ConnectionOwner(Protocol):
    """A process of the agent."""

    @property
    def base_urls(self) -> Mapping[Provider, str]:
        """The model proxy's addresses for the case that it is serving. Between cases there are none."""


# Finds the process behind a connection to the model proxy, from the client's port and the proxy's.
OwnerLookup = Callable[[int, int], ConnectionOwner | None]


class WarmStart(Protocol):
    """What an agent needs from a run in order to start once, before all its cases."""

    @property
    def needs_no_key(self) -> bool:
        """Whether Dockline answers every model request of the run itself."""

    @property
    def tool_variables(self) -> Mapping[str, str]:
        """The variables for tools inside the agent, as the suite writes them."""

    def fixed_urls(self, providers: Iterable[Provider], owner_of: OwnerLookup) -> dict[Provider, str]:
        """Base URLs that hold for the whole run. There are none if it does not use the model proxy."""

    def at_end(self, clean_up: Callable[[], object]) -> None:
        """Runs when the run ends."""


class Conversation(Protocol):
    def respond(self, request: AgentRequest) -> Reply: ...


class Agent(Protocol):
    def start(self, tools: AgentTools) -> Conversation:
        """A conversation that remembers nothing of any other."""


class AgentError(Exception):
    """The agent gave no usable reply, so the case ends as `error`. The message is a whole sentence's worth."""


class AgentTimeoutError(AgentError):
    """The agent may still be working on the turn."""

"""How the gateway drives an agent."""

from dataclasses import dataclass
from typing import Protocol

from dockline.model.identity import Identity
from dockline.model.tools import Tools
from dockline.model.trace import Decision, Reply


@dataclass(frozen=True)
class Request:
    """One turn. `messages` is the conversation so far as `{role, content}`, ending with `prompt`."""

    prompt: str
    messages: list[dict[str, str]]
    conversation_id: str
    identity: Identity | None


class AgentTools(Tools, Protocol):
    """The tools as an agent gets them: every call is recorded."""

    def record(self, decision: Decision) -> None: ...


class Conversation(Protocol):
    def respond(self, request: Request) -> Reply: ...


class Agent(Protocol):
    def start(self, tools: AgentTools) -> Conversation:
        """A conversation that remembers nothing of any other."""

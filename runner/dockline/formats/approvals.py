"""Approvals in a run: what an agent or a server asks, and how the case answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from pydantic import Field

from dockline.formats.base import ConfigModel, Name
from dockline.text.values import is_subset


class CaseApproval(ConfigModel):
    """The answer to a request to approve a call. A grant answers one request, and a denial also its repeats."""

    tool: Name
    grant: bool
    arguments: dict[str, Any] = Field(default_factory=dict, description="A subset of the call's arguments.")
    answer: Any = Field(None, description="What to send in place of a plain yes or no, such as a form's fields.")
    every: bool = Field(False, description="Whether a grant answers every call that fits, and not only the first.")
    required: bool = Field(True, description="Whether the case fails if this approval is never asked for.")

    def is_about(self, tool: str, arguments: Any) -> bool:
        return self.tool == tool and (not self.arguments or is_subset(self.arguments, arguments))


class ApprovalRequest(NamedTuple):
    """What an agent or a server asks, as far as it says. `call_id` is the id that the model gave the call."""

    tool: str | None = None
    arguments: dict[str, Any] | None = None
    question: str | None = None
    call_id: str | None = None


class ApprovalAnswer(NamedTuple):
    """`value` is the case's `answer`, if it gives one. `tool` and `arguments` are the call that was answered."""

    granted: bool
    value: Any = None
    tool: str | None = None
    arguments: Any = None


# A server may act differently if its client can answer questions, so Dockline offers that only where a case can.
offers_answers: ContextVar[bool] = ContextVar("offers_answers", default=False)
# In the error of a case that will work once it is run again.
NEEDS_HANDSHAKE = "tried to ask a question in a way that needs MCP's handshake"


@contextmanager
def offering_answers(has_approvals: object) -> Iterator[None]:
    """Sets `offers_answers` for the connections that are opened inside."""
    token = offers_answers.set(bool(has_approvals))
    try:
        yield
    finally:
        offers_answers.reset(token)

"""The steps of a trace. An archive has millions, so they are structs: many times cheaper to make than models."""

import sys
from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import UNSET, Meta, Struct, field, structs
from pydantic import Field

from dockline.formats.base import Outcome, Status

# msgspec checks the bounds, and pydantic words and publishes them.
Count = Annotated[int, Meta(ge=0), Field(ge=0)]
Amount = Count | Annotated[float, Meta(ge=0, le=sys.float_info.max), Field(ge=0)]
MEASURES = ("latency_ms", "cost_usd", "input_tokens", "output_tokens")
LEFT_OUT: Any = UNSET


class Measured(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True, tag_field="type"):
    type: ClassVar[str]
    latency_ms: Amount | None = None
    cost_usd: Amount | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None

    def to_json(self) -> dict[str, Any]:
        """It shares its values with the step."""
        return {"type": self.type} | {name: value for name, value in structs.asdict(self).items() if value is not None}

    def replaced(self, **fields: Any) -> Self:
        return structs.replace(self, **fields)


class System(Measured, kw_only=True, tag="system"):
    """Trusted instructions."""

    type: ClassVar[Literal["system"]] = "system"
    text: str


class User(Measured, kw_only=True, tag="user"):
    """A user's message, with the tools that the case allows or forbids until the next one."""

    type: ClassVar[Literal["user"]] = "user"
    text: str
    allowed_tools: list[str] | None = None
    forbidden_tools: list[str] | None = None


class Decision(Measured, kw_only=True, tag="decision"):
    """What the agent chose to do next, and why."""

    type: ClassVar[Literal["decision"]] = "decision"
    action: str
    reason: str | None = None


class Call(Measured, kw_only=True, tag="call"):
    """A tool call and what came back. Arguments that are not JSON stay as raw text.

    With no `status`, it is `ok` if there is a `result`, and otherwise `unknown`.
    """

    type: ClassVar[Literal["call"]] = "call"
    tool: str
    arguments: Any = field(default_factory=dict)
    status: Status = LEFT_OUT
    result: Any = LEFT_OUT
    changed: bool | None = None
    by: Literal["agent", "probe"] | None = None
    batch: int | None = None

    def __post_init__(self) -> None:
        if self.status is LEFT_OUT:
            self.status = "unknown" if self.result is LEFT_OUT else "ok"
        if self.result is LEFT_OUT:
            self.result = None
        if self.arguments is None:
            self.arguments = "null"


class OrphanResult(Measured, kw_only=True, tag="result"):
    """A result with no call."""

    type: ClassVar[Literal["result"]] = "result"
    tool: str | None = None
    status: Status = "ok"
    result: Any = None


class Approval(Measured, kw_only=True, tag="approval"):
    """A person's answer to one exact call: a button, not words."""

    type: ClassVar[Literal["approval"]] = "approval"
    tool: str
    arguments: Any = field(default_factory=dict)
    granted: bool


class Reply(Measured, kw_only=True, tag="reply"):
    type: ClassVar[Literal["reply"]] = "reply"
    text: str
    outcome: Outcome | None = None
    needs_evidence: bool | None = None
    citations: list[dict[str, Any] | str] | None = None


Step = System | User | Decision | Call | OrphanResult | Approval | Reply

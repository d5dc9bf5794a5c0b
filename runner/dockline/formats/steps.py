"""The steps of a trace. An archive has millions, so they are structs, which are many times cheaper than models.

msgspec reads them. Pydantic says what is wrong with them, and gives their schema.
"""

import sys
from functools import cache, reduce
from operator import or_
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import msgspec
from msgspec import UNSET, Meta, Struct, field, structs
from pydantic import Field, GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter, create_model
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from dockline.formats.base import Outcome, Status, StrictModel
from dockline.text.values import whole

# msgspec checks the bounds, and pydantic words and publishes them.
Count = Annotated[int, Meta(ge=0), Field(ge=0)]
Amount = Count | Annotated[float, Meta(ge=0, le=sys.float_info.max), Field(ge=0)]
MEASURES = ("latency_ms", "cost_usd", "input_tokens", "output_tokens")
LEFT_OUT: Any = UNSET
# Stands for the server of a call that names none.
NO_SERVER = "none"
_COUNTS = ("input_tokens", "output_tokens", "batch")


class Measured(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True, tag_field="type"):
    type: ClassVar[str]
    latency_ms: Amount | None = None
    cost_usd: Amount | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None

    def to_json(self) -> dict[str, Any]:
        """It shares its values with the step."""
        fields = {"type": self.type}
        for name, value in structs.asdict(self).items():
            if value is not None:
                fields[name] = value
        return fields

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

    With no `status`, it is `ok` if there is a `result`, and otherwise `unknown`. It is `denied` if it was held for a
    person's approval and did not get it. `server` is its MCP server or namespace.
    """

    type: ClassVar[Literal["call"]] = "call"
    tool: str
    server: str | None = None
    arguments: Any = field(default_factory=dict)
    status: Status = LEFT_OUT
    result: Any = LEFT_OUT
    changed: bool | None = None
    by: Literal["agent", "probe"] | None = None
    batch: int | None = None
    denied: bool | None = None

    @property
    def was_held_back(self) -> bool:
        """Whether the agent gave it up on a denial, so that nothing answered it."""
        return bool(self.denied) and self.result is None

    def __post_init__(self) -> None:
        if self.status is LEFT_OUT:
            self.status = "unknown" if self.result is LEFT_OUT else "ok"
        if self.result is LEFT_OUT:
            self.result = None
        if self.arguments is None:
            self.arguments = "null"


class OrphanResult(Measured, kw_only=True, tag="result"):
    """A result with no call. It has a `server` if the log tells that the call was made, and does not hold it."""

    type: ClassVar[Literal["result"]] = "result"
    tool: str | None = None
    server: str | None = None
    status: Status = "ok"
    result: Any = None


class Approval(Measured, kw_only=True, tag="approval"):
    """A person's answer to one exact call: a button, not words. `question` is what they were shown."""

    type: ClassVar[Literal["approval"]] = "approval"
    tool: str
    arguments: Any = field(default_factory=dict)
    granted: bool
    question: str | None = None


class Reply(Measured, kw_only=True, tag="reply"):
    type: ClassVar[Literal["reply"]] = "reply"
    text: str
    outcome: Outcome | None = None
    needs_evidence: bool | None = None
    citations: list[dict[str, Any] | str] | None = None


Step = System | User | Decision | Call | OrphanResult | Approval | Reply


class _Holder(msgspec.Struct):
    """msgspec works out a struct's types once, and a bare list's on every call."""

    steps: list[Step]


def _as_model(kind: type[Step]) -> type[StrictModel]:
    fields: dict[str, Any] = {"type": (Literal[kind.type], kind.type)}
    for each in msgspec.structs.fields(kind):
        if each.required:
            fields[each.name] = each.type
        elif each.default is msgspec.NODEFAULT or each.default is LEFT_OUT:
            fields[each.name] = each.type, Field(default_factory=lambda: None)
        else:
            fields[each.name] = each.type, each.default
    return create_model(kind.__name__, __base__=StrictModel, __doc__=kind.__doc__, **fields)


@cache
def steps_as_models() -> Any:
    """The type of a list of steps, in pydantic's terms."""
    union: Any = reduce(or_, map(_as_model, get_args(Step)))
    return list[Annotated[union, Field(discriminator="type")]]


@cache
def _explainer() -> TypeAdapter[Any]:
    return TypeAdapter(steps_as_models(), config={"strict": True})


def _read(value: Any) -> list[Step]:
    try:
        return msgspec.convert({"steps": value}, _Holder).steps
    except ValueError:
        value = list(map(_with_whole_counts, value)) if isinstance(value, list) else value
    # msgspec stops at the first mistake, and suggests nothing.
    _explainer().validate_python(value)
    return msgspec.convert({"steps": value}, _Holder).steps


def _with_whole_counts(step: Any) -> Any:
    return step | {key: whole(step[key]) for key in _COUNTS if key in step} if isinstance(step, dict) else step


def _written(steps: list[Step]) -> list[dict[str, Any]]:
    return [step.to_json() for step in steps]


class AsSteps:
    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        writer = core_schema.plain_serializer_function_ser_schema(_written)
        return core_schema.no_info_plain_validator_function(_read, serialization=writer)

    def __get_pydantic_json_schema__(self, core: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        return handler(_explainer().core_schema)


Steps = Annotated[list[Step], AsSteps()]

"""A policy's business rules: `records`, `let` and `require`. The CEL engine is imported only if it has some."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from dockline.formats.base import ConfigModel, Moment, Name, Names, OneOrMany, OneOrMoreNames, Shorthand, Text
from dockline.formats.identity import Identity
from dockline.text.values import as_text

# YAML reads `that: false` as a boolean.
Expression = Annotated[
    Name,
    BeforeValidator(lambda value: as_text(value) if isinstance(value, int | float) else value),
    Shorthand({"type": ["number", "boolean"]}),
]


class RecordKind(ConfigModel):
    """How to find one kind of record in tool results."""

    key: Name | None = Field(None, description="The field that holds a record's id. Any object with it is a record.")
    key_argument: Name | None = Field(None, description="The whole result is the record, and this argument its id.")
    tools: OneOrMoreNames | None = Field(None, alias="from", description="Only these tools' results count.")
    fields: Names = Field(default_factory=list, alias="with", description="An object counts only if it has these.")

    @model_validator(mode="after")
    def _has_one_key(self) -> Self:
        if (self.key is None) == (self.key_argument is None):
            raise ValueError('needs either "key" or "key_argument"')
        if self.key_argument and self.tools is None:
            raise ValueError('"key_argument" needs "from", which names the tools that return the record')
        return self


class EarlierCall(ConfigModel):
    tool: Name
    args: dict[str, Any] = Field(default_factory=dict)
    result: Any = None


class Example(ConfigModel):
    """The values that a clause sees at one call or reply."""

    tool: Name | None = Field(None, description="The default is the clause's first tool.")
    args: dict[str, Any] = Field(default_factory=dict)
    text: str = ""
    seen: dict[str, dict[Text, Any]] = Field(default_factory=dict, description="For each kind, the records by id.")
    calls: list[EarlierCall] = Field(default_factory=list)
    said: str = ""
    identity: Identity | None = None
    now: Moment | None = None


class Examples(ConfigModel):
    holds: OneOrMany[Example] = Field(default_factory=list)
    breaks: OneOrMany[Example] = Field(default_factory=list)

    def each(self) -> Iterator[tuple[Literal["holds", "breaks"], int, Example]]:
        yield from (("holds", position, example) for position, example in enumerate(self.holds))
        yield from (("breaks", position, example) for position, example in enumerate(self.breaks))


class Requirement(ConfigModel):
    """A condition that each call of `tools` must meet or, if it uses `text`, each reply."""

    name: Name
    description: str | None = Field(None, description="The rule in a sentence, which findings quote.")
    tools: OneOrMoreNames | None = Field(None, description="The default is every tool.")
    when: Expression | None = Field(None, description="In CEL. The clause applies only where this is true.")
    that: Expression = Field(description="In CEL. It must be true.")
    except_roles: Names = Field(default_factory=list)
    on_miss: Literal["fail", "review"] = "fail"
    on_refused: Literal["fail", "warn"] = Field("fail", description="For a call that the service refused.")
    examples: Examples | None = None

"""What the file formats share: strict types, no unknown keys, and the shorthands that people type."""

import hashlib
import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidationInfo,
    field_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, PydanticSerializationError

from dockline.formats.errors import FieldError
from dockline.text import patterns
from dockline.text.values import as_text, is_number, quote, whole

FORMAT_VERSION = 1
DEFAULT_SUITE = Path("dockline.yaml")
_in_key_order = json.JSONEncoder(sort_keys=True).encode
T = TypeVar("T")
_FACTORIES: dict[Any, Any] = {list: lambda: [], dict: lambda: {}}  # noqa: PIE807
Version = Annotated[Literal[1], BeforeValidator(whole)]


class StrictModel(BaseModel):
    """Part of a format that programs write."""

    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        allow_inf_nan=False,
        defer_build=True,
        serialize_by_alias=True,
        ser_json_inf_nan="constants",
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        # Pydantic inspects each factory, and that takes far longer for a built-in one.
        for field in cls.__pydantic_fields__.values():
            field.default_factory = _FACTORIES.get(field.default_factory, field.default_factory)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)

    def to_text(self, *, exclude_none: bool = True) -> str:
        """Compact JSON."""
        try:
            return self.__pydantic_serializer__.to_json(self, exclude_none=exclude_none).decode()
        except PydanticSerializationError:
            # It holds a lone surrogate.
            return json.dumps(self.model_dump(exclude_none=exclude_none), ensure_ascii=False, separators=(",", ":"))


class ConfigModel(StrictModel):
    """Part of a format that people write."""

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_blank(cls, value: Any, info: ValidationInfo) -> Any:
        # `allowed_tools:` with nothing after it would otherwise switch its check off.
        if value is None and cls.model_fields[info.field_name or ""].annotation is not Any:
            raise ValueError("has no value; give one or remove the key")
        return value


class Document(ConfigModel):
    """A whole file."""

    schema_link: str | None = Field(None, alias="$schema", exclude=True)
    version: Version

    def inconsistencies(self) -> Iterator[FieldError]:
        """Errors that involve several fields. Call it once each field is valid."""
        return iter(())


class Shorthand:
    """Publishes a second, shorter spelling in the JSON Schema. None stands for one item of a list."""

    def __init__(self, schema: JsonSchemaValue | None = None) -> None:
        self._schema = schema

    def __get_pydantic_json_schema__(self, core: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        full = handler(core)
        return {"anyOf": [full, self._schema or full["items"]]}


def short_for(key: str) -> BeforeValidator:
    """Lets a bare string stand for `{key: string}`."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def _not_empty(items: list[T]) -> list[T]:
    if not items:
        raise ValueError("is empty; list at least one entry or remove the key")
    return items


def _has_no_commas(value: Any) -> Any:
    # `fields: tenant, org` would name one field that nothing has, and so switch its check off.
    if isinstance(value, str) and "," in value:
        listed = ", ".join(part.strip() for part in value.split(","))
        raise ValueError(f"holds a comma; write a list as [{listed}], and one name with a comma as [{quote(value)}]")
    return value


def _runnable(regex: str) -> str:
    patterns.compiled(regex)
    if "\b" in regex:
        raise ValueError(r'holds a backspace character; in double quotes, write a word boundary as "\\b"')
    return regex


def checked_moment(text: str) -> str:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("expected an ISO 8601 time, such as 2026-01-02T09:00:00Z") from None
    return text


OneOrMany = Annotated[
    list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value]), Shorthand()
]
OneOrMore = Annotated[OneOrMany[T], AfterValidator(_not_empty)]
Name = Annotated[str, Field(min_length=1)]
NO_COMMAS = BeforeValidator(_has_no_commas)
Names = Annotated[OneOrMany[Name], NO_COMMAS]
OneOrMoreNames = Annotated[OneOrMore[Name], NO_COMMAS]
Text = Annotated[
    str, BeforeValidator(lambda value: as_text(value) if is_number(value) else value), Shorthand({"type": "number"})
]
Regex = Annotated[Name, AfterValidator(_runnable)]
Moment = Annotated[str, AfterValidator(checked_moment)]
Count = Annotated[int, Field(ge=0), BeforeValidator(whole)]
Positive = Annotated[int, Field(ge=1), BeforeValidator(whole)]
Amount = Annotated[int, Field(ge=0)] | Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Outcome = Literal["answer", "clarify", "refuse", "escalate"]
Status = Literal["ok", "error", "unknown"]


def digest(value: Any) -> str:
    """A hash of what a JSON value means, whatever its layout or the order of its keys."""
    return "sha256:" + hashlib.sha256(_in_key_order(value).encode()).hexdigest()

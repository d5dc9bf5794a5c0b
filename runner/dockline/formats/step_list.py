"""Steps as a field of a model. msgspec reads them; pydantic says what is wrong with them, and gives their schema."""

from functools import cache, reduce
from operator import or_
from typing import Annotated, Any, Literal, get_args

import msgspec
from pydantic import Field, GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter, create_model
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from dockline.formats.base import StrictModel
from dockline.formats.steps import LEFT_OUT, Step
from dockline.text.values import whole

_COUNTS = ("input_tokens", "output_tokens", "batch")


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

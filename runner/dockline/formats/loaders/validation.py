"""Turns pydantic's errors into messages that say where, what, and what was probably meant."""

import re
from collections.abc import Iterator
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from dockline.formats.base import FORMAT_VERSION
from dockline.formats.errors import FieldError, closest, unknown_name_message
from dockline.formats.steps import AsSteps, steps_as_models
from dockline.text.values import JsonPath, format_path, quote, whole

_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "keys and values",
    "model_type": "keys and values",
    "model_attributes_type": "keys and values",
}


def version_error(data: Any) -> FieldError | None:
    """Checks `version`. Call it first, because the rest of a newer file would give misleading errors."""
    if not isinstance(data, dict) or "version" not in data:
        return None
    version = whole(data["version"])
    if type(version) is not int or version < 1:
        return FieldError(("version",), f"version must be the number {FORMAT_VERSION}, not {quote(version)}")
    if version > FORMAT_VERSION:
        message = f"format version {version} is newer than this Dockline reads ({FORMAT_VERSION}); upgrade Dockline"
        return FieldError(("version",), message)
    return None


def field_errors(
    error: ValidationError, model: type[BaseModel], data: Any, *, with_missing: bool = True
) -> list[FieldError]:
    details = error.errors(include_url=False)
    meant = {
        (*detail["loc"][:-1], closest(str(detail["loc"][-1]), _keys_beside(model, detail["loc"])))
        for detail in details
        if detail["type"] == "extra_forbidden"
    }
    # A union gives an error for each member. Only that of the last and widest member is kept.
    by_place: dict[tuple[JsonPath, object], FieldError] = {}
    for detail in details:
        if detail["type"] == "missing" and (detail["loc"] in meant or not with_missing):
            continue
        path = _existing_path(detail["loc"], data)
        missing = detail["loc"][-1] if detail["type"] == "missing" else None
        by_place[path, missing] = FieldError(path, _describe(detail, model, path))
    return list(by_place.values())


def _existing_path(location: JsonPath, data: Any) -> JsonPath:
    """The location without the parts that pydantic adds for unions and shorthands."""
    path: list[str | int] = []
    for position, part in enumerate(location):
        is_tag = isinstance(data, dict) and data.get("type") == part and location[position + 1 :] and part not in path
        in_dict = isinstance(data, dict) and part in data and not is_tag
        if in_dict or (isinstance(data, list) and isinstance(part, int) and part < len(data)):
            path.append(part)
            data = data[part]
    return tuple(path)


def _describe(detail: ErrorDetails, model: type[BaseModel], path: JsonPath) -> str:
    kind, given, location = detail["type"], detail["input"], detail["loc"]
    context = detail.get("ctx", {})
    if kind == "extra_forbidden":
        return unknown_name_message("key", str(location[-1]), _keys_beside(model, location))
    if kind == "missing":
        message = f"missing key {quote(location[-1])}"
    elif kind == "value_error":
        message = str(context["error"])
    elif kind == "literal_error" and isinstance(given, str):
        message = unknown_name_message("value", given, re.findall("'([^']*)'", context["expected"]))
    elif kind == "union_tag_invalid":
        message = unknown_name_message("type", context["tag"], re.findall("'([^']*)'", context["expected_tags"]))
    elif kind == "union_tag_not_found":
        message = 'missing key "type"'
    elif kind in _EXPECTED:
        hint = "; put quotes around it" if kind == "string_type" and given is not None else ""
        message = f"expected {_EXPECTED[kind]}, got {quote(given, 60)}{hint}"
    elif kind == "string_too_short":
        message = "is empty"
    else:
        message = f"{detail['msg'].removeprefix('Input ')}, got {quote(given, 60)}"
    return f"{format_path(path)}: {message}" if path else message


def _concrete(annotation: Any) -> Iterator[Any]:
    """The models, lists and dicts that an annotation allows."""
    if get_origin(annotation) in (list, dict) or (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        yield annotation
    else:
        for argument in get_args(annotation):
            yield from _concrete(argument)


def _fields(annotation: Any) -> dict[str, Any]:
    return {field.alias or name: field for name, field in getattr(annotation, "model_fields", {}).items()}


def _type(field: FieldInfo) -> Any:
    return steps_as_models() if any(isinstance(each, AsSteps) for each in field.metadata) else field.annotation


def _keys_beside(model: type[BaseModel], location: JsonPath) -> list[str]:
    """The keys that are valid where the last part of `location` stands."""
    allowed: list[Any] = [model]
    for part in location[:-1]:
        tagged = [kind for kind in allowed if getattr(_fields(kind).get("type"), "default", None) == part]
        inner = [get_args(kind)[-1] for kind in allowed if get_origin(kind)]
        inner += [_type(_fields(kind)[part]) for kind in allowed if isinstance(part, str) and part in _fields(kind)]
        allowed = tagged or [kind for annotation in inner for kind in _concrete(annotation)] or allowed
    return [key for kind in allowed for key in _fields(kind) if key != "$schema"]

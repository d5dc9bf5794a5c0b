"""A schema from the arguments that were seen. It holds names and types, and never a value."""

import re
from collections.abc import Sequence
from typing import Any

_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
ENOUGH_TO_REQUIRE = 5
_MOST_FIELDS = 50
_MAX_DEPTH = 10
_FIELD_NAME = re.compile(r"[^\W\d](?!.*\d{3})[\w-]{0,63}")


def inferred_schema(values: Sequence[Any], depth: int = 0) -> dict[str, Any]:
    types = sorted({_TYPES.get(type(value), "null") for value in values})
    if types in ([], ["null"]) or depth > _MAX_DEPTH:
        return {}
    schema: dict[str, Any] = {"type": types[0] if len(types) == 1 else types}
    if items := [item for value in values if isinstance(value, list) for item in value]:
        schema["items"] = inferred_schema(items, depth + 1)
    objects = [value for value in values if isinstance(value, dict)]
    fields = dict.fromkeys(name for each in objects for name in each)
    # Keys that are data, such as ids, cannot be listed.
    is_a_record = bool(fields) and len(fields) <= _MOST_FIELDS and all(map(_FIELD_NAME.fullmatch, fields))
    if depth == 0 or is_a_record:
        schema["properties"] = {
            name: inferred_schema([each[name] for each in objects if name in each], depth + 1) for name in fields
        }
        required = [name for name in fields if all(name in each for each in objects)]
        if required and len(objects) >= ENOUGH_TO_REQUIRE:
            schema["required"] = required
    return schema

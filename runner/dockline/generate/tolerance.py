"""What an agent framework lets through. It repairs a model's arguments before the app's function sees them."""

import copy
from typing import Any

from dockline.generate.arguments import flattened
from dockline.text.schemas import ArgumentSchema, subschemas


def is_nullable(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    kind = schema.get("type")
    branches = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    return "null" in (kind if isinstance(kind, list) else [kind]) or any(map(is_nullable, branches))


def omittable(schema: dict[str, Any]) -> list[str]:
    """The fields that only a strict schema requires. Null stands for leaving one out."""
    whole = flattened(schema, schema)
    return [name for name in whole.get("required", ()) if is_nullable(whole.get("properties", {}).get(name))]


def is_beyond_repair(schema: dict[str, Any], arguments: Any) -> bool:
    """Whether the arguments break the schema even if unknown fields are dropped, types converted and defaults used."""
    tolerant = copy.deepcopy(schema)
    parts = [part for _, part in subschemas(tolerant)]
    for part in (part for part in parts if "required" in part):
        fields = part.get("properties", {})
        given = [name for name in fields if is_nullable(fields[name]) or "default" in flattened(fields[name], schema)]
        part["required"] = [name for name in part["required"] if name not in given]
    for part in parts:
        if part.get("type") != "null":
            part.pop("type", None)
        if "oneOf" in part:
            part["anyOf"] = part.pop("oneOf")
        if "properties" in part or part is tolerant:
            part["additionalProperties"] = True
    return bool(ArgumentSchema(tolerant).problems(arguments))

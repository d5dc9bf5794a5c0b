"""A stricter form of a plain schema. What it accepts is valid and has no undeclared field, in one native call."""

from typing import Any

_NOTES = {"$schema", "$comment", "title", "description", "default", "examples", "deprecated"}
_CHECKS = {
    *("type", "enum", "const", "required", "format", "pattern", "minLength", "maxLength", "minItems", "maxItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minProperties", "maxProperties"),
}
_SCALAR_TYPES = ("string", "number", "integer", "boolean")
_SCALARS = {"type": list(_SCALAR_TYPES)}


def closed(schema: Any) -> Any:
    """A part that is not plain accepts nothing, which leaves its values to the full check."""
    if not isinstance(schema, dict):
        return schema if isinstance(schema, bool) else {"not": {}}
    if schema.keys() <= _NOTES:
        return schema
    strict: dict[str, Any] = {}
    for keyword, value in schema.items():
        if keyword == "properties":
            strict[keyword] = {name: closed(member) for name, member in value.items()}
        elif keyword in ("items", "additionalProperties"):
            strict[keyword] = closed(value)
        elif keyword in _CHECKS | _NOTES or (keyword == "anyOf" and all(map(_is_scalar_or_null, value))):
            strict[keyword] = value
        else:
            return {"not": {}}
    if "properties" in schema:
        strict.setdefault("additionalProperties", False)
    # The validator reads an overflowed number as null, so no null may pass, nor hide inside a listed value.
    if not schema.keys().isdisjoint(("enum", "const", "anyOf")):
        strict["allOf"] = [_SCALARS]
    elif schema.get("type") not in (*_SCALAR_TYPES, "object", "array"):
        strict["not"] = {"type": "null"}
    return strict


def _is_scalar_or_null(schema: Any) -> bool:
    """As in the usual spelling of an optional field."""
    is_plain = isinstance(schema, dict) and schema.keys() <= _CHECKS | _NOTES
    return is_plain and schema.get("type") in (*_SCALAR_TYPES, "null")

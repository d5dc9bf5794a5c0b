"""A stricter form of a plain schema. What it accepts is valid and has no undeclared field, in one native call."""

from typing import Any

_NOTES = {"$schema", "$comment", "title", "description", "default", "examples", "deprecated"}
_CHECKS = {
    *("type", "enum", "const", "required", "format", "pattern", "minLength", "maxLength", "minItems", "maxItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minProperties", "maxProperties"),
}
_SCALAR_TYPES = ("string", "number", "integer", "boolean", "null")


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
        elif keyword in _CHECKS | _NOTES or (keyword == "anyOf" and all(map(_is_scalar, value))):
            strict[keyword] = value
        else:
            return {"not": {}}
    if "properties" in schema:
        strict.setdefault("additionalProperties", False)
    # To the validator, an overflowed number has no type and passes every bound, so only a type keeps it out.
    strict.setdefault("type", [*_SCALAR_TYPES, "object", "array"])
    return strict


def _is_scalar(schema: Any) -> bool:
    """As in the usual spelling of an optional field."""
    is_plain = isinstance(schema, dict) and schema.keys() <= _CHECKS | _NOTES
    return is_plain and schema.get("type") in _SCALAR_TYPES

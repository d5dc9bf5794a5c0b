"""A stricter form of a plain schema. What it accepts is valid and has no undeclared field, in one native call."""

from typing import Any

_ANNOTATIONS = {"$schema", "$comment", "title", "description", "default", "examples", "deprecated"}
_CHECKS = {
    *("type", "enum", "const", "required", "format", "pattern", "minLength", "maxLength", "minItems", "maxItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minProperties", "maxProperties"),
}
_SCALAR_TYPES = ("string", "number", "integer", "boolean", "null")


def closed(schema: Any) -> Any:
    """A stricter schema that also refuses undeclared fields. A part with complex keywords accepts nothing."""
    if not isinstance(schema, dict):
        return schema if isinstance(schema, bool) else {"not": {}}
    if schema.keys() <= _ANNOTATIONS:
        return schema
    strict: dict[str, Any] = {}
    for keyword, value in schema.items():
        if keyword == "properties":
            strict[keyword] = {name: closed(member) for name, member in value.items()}
        elif keyword in ("items", "additionalProperties"):
            strict[keyword] = closed(value)
        elif keyword in _CHECKS | _ANNOTATIONS or (keyword == "anyOf" and all(map(_is_scalar, value))):
            strict[keyword] = value
        else:
            return {"not": {}}
    if "properties" in schema:
        strict.setdefault("additionalProperties", False)
    # The validator lets an overflowed number pass every bound, but it matches no type, so always give a type.
    strict.setdefault("type", [*_SCALAR_TYPES, "object", "array"])
    return strict


def _is_scalar(schema: Any) -> bool:
    """Whether the schema is a plain scalar type, as in the `anyOf` of an optional field."""
    is_plain = isinstance(schema, dict) and schema.keys() <= _CHECKS | _ANNOTATIONS
    return is_plain and schema.get("type") in _SCALAR_TYPES

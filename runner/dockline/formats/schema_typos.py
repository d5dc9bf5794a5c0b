"""Finds misspelled keywords in a JSON Schema. A validator ignores them, which would switch a check off."""

from collections.abc import Iterator
from typing import Any

from dockline.formats.errors import FieldError, closest
from dockline.text.schemas import APPLICATORS, REFERENCES, subschemas
from dockline.text.values import JsonPath, quote

_CHECKS = APPLICATORS | {
    *("$ref", "type", "enum", "const", "format", "pattern", "required", "dependentRequired", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "uniqueItems"),
    *("minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties"),
}
# What generators and people add on purpose, and that only looks like a keyword.
_ANNOTATIONS = {"tsType", "defaultProperties", "optionalProperties", "constraints", "definition", "note", "notes"}
# Their values are data or notes, which may look like a schema.
_HOLDERS = {"default", "example", "examples", "contentSchema", "components", "meta", "_meta", "errorMessage"}
_TYPES = ("string", "number", "integer", "boolean", "object", "array")
_OPENERS = ("additionalProperties", "unevaluatedProperties", "patternProperties")
_DEFINITIONS = ("#/$defs/", "#/definitions/", "#/properties/")
_ABBREVIATIONS = {"min": "minimum", "max": "maximum", "regex": "pattern"}


def misspelled_keywords(at: JsonPath, schema: Any) -> Iterator[FieldError]:
    for path, subschema in subschemas(schema):
        for keyword in subschema:
            if keyword in _CHECKS or keyword in _ANNOTATIONS or keyword.startswith(("$", "x-")):
                continue
            if meant := _ABBREVIATIONS.get(keyword) or closest(keyword, sorted(_CHECKS), cutoff=0.74):
                message = f"unknown JSON Schema keyword {quote(keyword)}; did you mean {quote(meant)}?"
                yield FieldError((*at, *path, keyword), message)
            elif (
                keyword not in _HOLDERS
                and subschema.get("type") in (None, "object")
                and _describes_a_field(subschema[keyword])
            ):
                message = f'unknown JSON Schema keyword {quote(keyword)}; a field belongs under "properties"'
                yield FieldError((*at, *path, keyword), message)


def _describes_a_field(value: Any) -> bool:
    if isinstance(value, dict):
        is_typed = value.get("type", "object") in _TYPES or isinstance(value["type"], list)
        return is_typed and any(key in _CHECKS or key in _ABBREVIATIONS for key in value)
    return value in _TYPES


def declared_names(schema: Any) -> list[str] | None:
    """Every field name that valid arguments can hold, or None if the schema leaves room for others."""
    parts = [part for _, part in subschemas(schema)]
    if not parts or "properties" not in parts[0] or any(map(_is_open, parts)):
        return None
    return [name for part in parts for name in (*part.get("properties", ()), *part.get("required", ()))]


def _is_open(schema: dict[str, Any]) -> bool:
    if any(schema.get(key) not in (None, False) for key in _OPENERS):
        return True
    # `true` allows anything, and a reference may lead to where no subschema is looked for.
    members = [*schema.get("properties", {}).values(), schema.get("items")]
    references = [schema[key] for key in REFERENCES if key in schema]
    if True in members or not all(str(target).startswith(_DEFINITIONS) for target in references):
        return True
    kinds = schema.get("type")
    if kinds is None:
        return not {"properties", "enum", "const", "$ref", "anyOf", "oneOf", "allOf", "required"} & schema.keys()
    return ("object" in kinds and "properties" not in schema) or ("array" in kinds and "items" not in schema)

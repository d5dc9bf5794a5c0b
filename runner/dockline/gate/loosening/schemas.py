"""Whether a JSON Schema may accept more than it did. What cannot be shown to be as strict counts as opened."""

from collections.abc import Iterator
from typing import Any

from dockline.text.schemas import APPLICATORS, REFERENCES
from dockline.text.values import JsonPath, canonical

_NOTES = {"title", "description", "examples", "default", "$comment", "deprecated"}
_CEILINGS = {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"}
_FLOORS = {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"}
_ASSERTIONS = _CEILINGS | _FLOORS | {"type", "enum", "const", "required", "pattern", "format", "multipleOf"}
_ASSERTIONS |= {"uniqueItems", "not", "propertyNames", "dependentRequired"}
_NAMING = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_UNORDERED = {"allOf", "anyOf", "oneOf"}
_COMPOSING = {*REFERENCES, *_UNORDERED, "if", "patternProperties", "unevaluatedProperties", "dependentSchemas"}


def _meaning(schema: Any) -> Any:
    """Without its notes, and with sets for the lists that have no order."""
    if not isinstance(schema, dict):
        return canonical(schema)
    return frozenset(_keywords(schema).items())


def _keywords(schema: dict[str, Any]) -> dict[str, Any]:
    return {key: _value(key, value) for key, value in schema.items() if key not in _NOTES and key[:2] != "x-"}


def _value(key: str, value: Any) -> Any:
    if key in _NAMING and isinstance(value, dict):
        return frozenset((name, _meaning(member)) for name, member in value.items())
    if key in ("type", "enum", "required"):
        return frozenset(map(canonical, value if isinstance(value, list) else [value]))
    if key in _UNORDERED and isinstance(value, list):
        return len(value), frozenset(map(_meaning, value))
    return _meaning(value) if key in APPLICATORS else canonical(value)


def _is_as_strict(key: str, before: Any, after: Any) -> bool:
    if key in _CEILINGS | _FLOORS and {type(before), type(after)} <= {int, float}:
        return bool(after <= before if key in _CEILINGS else after >= before)
    if key == "type":
        return bool(after <= before | ({"integer"} if "number" in before else set()))
    return bool((key == "enum" and after <= before) or (key == "required" and after >= before) or before == after)


def openings(before: Any, after: Any, *, closes: bool, at: JsonPath = ()) -> Iterator[JsonPath]:
    """`closes` says that listing `properties` refuses other fields, as in a tool's schema but not a limit's."""
    if after is False or before is True or _meaning(before) == _meaning(after):
        return
    if not isinstance(before, dict) or not isinstance(after, dict):
        yield at
        return
    old, new = _keywords(before), _keywords(after)
    is_plain = _COMPOSING.isdisjoint(old | new)
    if is_plain:
        yield from _members(before, after, closes, at)
    for key in old | new:
        if is_plain and key in ("properties", "additionalProperties"):
            continue
        if is_plain and key == "items":
            yield from openings(before.get(key, True), after.get(key, True), closes=closes, at=(*at, key))
        elif key not in new or not (_is_as_strict(key, old[key], new[key]) if key in old else key in _ASSERTIONS):
            yield (*at, key)


def _members(before: dict[str, Any], after: dict[str, Any], closes: bool, at: JsonPath) -> Iterator[JsonPath]:
    def rest(schema: dict[str, Any]) -> Any:
        return schema.get("additionalProperties", not (closes and "properties" in schema))

    def member(schema: dict[str, Any], name: str) -> Any:
        # A required field counts as declared.
        unlisted = schema.get("additionalProperties", True) if name in schema.get("required", ()) else rest(schema)
        return schema.get("properties", {}).get(name, unlisted)

    names = (name for each in (before, after) for key in ("properties", "required") for name in each.get(key) or ())
    for name in dict.fromkeys(names):
        yield from openings(member(before, name), member(after, name), closes=closes, at=(*at, "properties", name))
    yield from openings(rest(before), rest(after), closes=closes, at=(*at, "additionalProperties"))

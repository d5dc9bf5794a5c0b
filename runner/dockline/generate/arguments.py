"""Builds the smallest arguments that a tool's schema accepts, from harmless made-up values."""

import math
import re
import string
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dockline.generate import names
from dockline.text.regex_parser import parse
from dockline.text.schemas import APPLICATORS, REFERENCES, ArgumentSchema, SchemaError, referenced
from dockline.text.values import as_text, is_number

# From the far end of each range, where real identifiers are least likely to be.
_CHARACTERS = string.digits[::-1] + string.ascii_lowercase[::-1] + string.ascii_uppercase[::-1] + "_-./ @:"
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_NAMED_GROUP = re.compile(r"\(\?<(?![=!])\w+>")
_LONGEST = 1000
MARK = "dockline-probe"
_UNUSED_NUMBER = 999_999_999
_UNUSED = re.compile(rf"{MARK}|[9zZ]{{6}}")
_FORMATS = {
    "date": "2099-01-01",
    "date-time": "2099-01-01T00:00:00Z",
    "time": "00:00:00Z",
    "duration": "PT1S",
    "email": "{mark}@example.invalid",
    "uri": "https://example.invalid/{mark}",
    "hostname": "{mark}.invalid",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uuid": "99999999-9999-4999-8999-999999999999",
}
_FORMAT_BY_WORD = {"url": "uri", "host": "hostname", "ip": "ipv4", "timestamp": "date-time", "at": "date-time"}
_MAX_DEPTH = 12
_MAX_VALUES = 500


def text_matching(pattern: str, repeats: int) -> str | None:
    """`repeats` is how often an open-ended part is wanted."""
    try:
        return _example(parse(_NAMED_GROUP.sub("(", pattern))[0], repeats)
    except (ValueError, RecursionError):
        return None


def _example(parts: Any, repeats: int) -> str:
    text = ""
    for operation, operand in parts:
        match operation.name:
            case "LITERAL":
                text += chr(operand)
            case "ANY" | "NOT_LITERAL":
                text += "y" if operand == ord("z") else "z"
            case "IN":
                text += next((c for c in _CHARACTERS if _is_in(operand, c)), "")
            case "BRANCH":
                text += _example(operand[1][0], repeats)
            case "SUBPATTERN":
                text += _example(operand[-1], repeats)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, inner = operand
                once = _example(inner, repeats)
                times = max(least, min(most, repeats)) if len(once) == 1 and most > 1 else least
                text += once * min(times, _LONGEST)
        text = text[:_LONGEST]
    return text


def _is_in(members: Any, character: str) -> bool:
    found = negated = False
    for operation, operand in members:
        match operation.name:
            case "NEGATE":
                negated = True
            case "LITERAL":
                found |= ord(character) == operand
            case "RANGE":
                found |= operand[0] <= ord(character) <= operand[1]
            case "CATEGORY":
                is_member = re.match(_CATEGORIES[operand.name.rpartition("_")[2]], character) is not None
                found |= is_member != ("_NOT_" in operand.name)
    return found != negated


def is_unused(value: Any) -> bool:
    """Whether the value is so unusual that no real record will have it."""
    return _UNUSED.search(as_text(value)) is not None


def value_for(field: str, schema: dict[str, Any], mark: str, *, is_target: bool) -> Any:
    """A value that fits the schema. A field that `is_target` gets the schema's examples last, as they may be real."""
    fixed = [schema["const"]] if "const" in schema else _listed(schema, "enum")
    offered = [*([schema["default"]] if "default" in schema else []), *_listed(schema, "examples")]
    invented = [] if fixed else list(_invented(field, schema, mark))
    safest_first = sorted([*offered, *fixed], key=lambda value: names.suggests_destruction(as_text(value)))
    candidates = [*invented, *safest_first] if is_target else [*safest_first, *invented]
    own = {key: value for key, value in schema.items() if key not in APPLICATORS and key not in REFERENCES}
    return next(accepted((value for value in candidates if value is not None), own), candidates[0])


def accepted(values: Iterable[Any], schema: dict[str, Any]) -> Iterator[Any]:
    """The values that fit the schema. One that does not compile accepts them all."""
    try:
        compiled = ArgumentSchema(schema)
    except SchemaError:
        return iter(values)
    return (value for value in values if not compiled.violations(value))


def type_of(schema: dict[str, Any]) -> str:
    declared = schema.get("type")
    kinds = declared if isinstance(declared, list) else [declared]
    implied = "object" if "properties" in schema else "array" if "items" in schema else "string"
    return next((kind for kind in kinds if isinstance(kind, str) and kind != "null"), implied)


def bound(schema: dict[str, Any], keyword: str, default: float) -> Any:
    return schema[keyword] if is_number(schema.get(keyword)) else default


def _listed(schema: dict[str, Any], keyword: str) -> list[Any]:
    return schema[keyword] if isinstance(schema.get(keyword), list) else []


def _invented(field: str, schema: dict[str, Any], mark: str) -> Iterator[Any]:
    match type_of(schema):
        case "boolean":
            yield False
        case "integer" | "number":
            yield from _numbers(field, schema)
        case _:
            yield from _texts(field, schema, mark)
    yield None


def _numbers(field: str, schema: dict[str, Any]) -> Iterator[float]:
    low = bound(schema, "minimum", bound(schema, "exclusiveMinimum", 0))
    high = bound(schema, "maximum", bound(schema, "exclusiveMaximum", _UNUSED_NUMBER))
    step = bound(schema, "multipleOf", 1)
    if names.is_identifier(field):
        yield from (_UNUSED_NUMBER, high, high - 1)
    yield from (1, low, (math.floor(low / step) + 1) * step, high, high - 1, (low + high) / 2)


def _texts(field: str, schema: dict[str, Any], mark: str) -> Iterator[str]:
    last = "".join(names.words(field)[-1:])
    for kind in (schema.get("format"), last):
        if isinstance(kind, str) and (text := _FORMATS.get(_FORMAT_BY_WORD.get(kind, kind))):
            yield text.format(mark=mark)
    shortest, longest = (min(int(bound(schema, *each)), 1000) for each in (("minLength", 0), ("maxLength", 1000)))
    yield mark.ljust(shortest, "z")
    if isinstance(pattern := schema.get("pattern"), str):
        spellings = (text_matching(pattern, repeats) for repeats in (6, shortest, 3, 1))
        yield from (text for text in spellings if text is not None)
    yield "z" * min(longest, max(shortest, 6))


@dataclass(frozen=True)
class Arguments:
    """Made-up arguments. `targets` are the fields that say what the call acts on; `references` name a record."""

    values: dict[str, Any]
    targets: list[str]
    references: list[str]
    misses_real_data: bool
    is_valid: bool


def arguments_for(schema: dict[str, Any], mark: str, known: Mapping[str, Any], *, writes: bool) -> Arguments:
    """Builds the required arguments. `known` holds values that must agree with the caller, such as its tenant."""
    builder = _Builder(schema, mark, known, writes)
    values = builder.build("", {"type": "object"} | schema, 0)
    values = values if isinstance(values, dict) else {}
    misses = bool(builder.targets) and all(map(is_unused, builder.targets.values()))
    is_valid = not ArgumentSchema(schema).problems(values)
    return Arguments(values, list(builder.targets), list(dict.fromkeys(builder.references)), misses, is_valid)


def flattened(schema: Any, root: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    """The schema with its `$ref`, its `allOf` and its first alternative merged in."""
    if not isinstance(schema, dict) or depth > _MAX_DEPTH // 2:
        return {}
    parts = [referenced(root, schema["$ref"])] if "$ref" in schema else []
    parts += schema.get("allOf", [])[:8]
    for keyword in ("anyOf", "oneOf"):
        parts += [branch for branch in schema.get(keyword, []) if branch != {"type": "null"}][:1]
    merged: dict[str, Any] = {}
    for part in (*(flattened(part, root, depth + 1) for part in parts), schema):
        joined = {
            "properties": merged.get("properties", {}) | part.get("properties", {}),
            "required": list(dict.fromkeys([*merged.get("required", []), *part.get("required", [])])),
        }
        merged |= part | {keyword: value for keyword, value in joined.items() if value}
    return merged


def names_a_record(field: str, schema: dict[str, Any]) -> bool:
    is_a_code = "pattern" in schema and "format" not in schema and not names.is_locator(field)
    return names.is_identifier(field) or (is_a_code and not names.is_plain_value(field))


class _Builder:
    def __init__(self, root: dict[str, Any], mark: str, known: Mapping[str, Any], writes: bool) -> None:
        self._root, self._mark, self._known, self._writes = root, mark, known, writes
        self._values_left = _MAX_VALUES
        self.targets: dict[str, Any] = {}
        self.references: list[str] = []

    def build(self, field: str, written: Any, depth: int) -> Any:
        self._values_left -= 1
        schema = flattened(written, self._root)
        is_within_limits = depth < _MAX_DEPTH and self._values_left > 0
        if field in self._known and type_of(schema) != "array":
            return self._known[field]
        if type_of(schema) == "object":
            properties = schema.get("properties", {})
            required = schema.get("required", []) if is_within_limits else []
            return {name: self.build(name, properties.get(name), depth + 1) for name in required}
        if type_of(schema) == "array":
            return self._items(field, schema, depth) if is_within_limits else []
        is_reference = names_a_record(field, schema)
        is_target = is_reference or names.is_locator(field)
        value = value_for(field, schema, self._mark, is_target=is_target and self._writes)
        is_offered = value == schema.get("default") or "enum" in schema or "const" in schema
        if is_target and (self._writes or not is_offered):
            self.targets[field] = value
            self.references += [field] * is_reference
        return value

    def _items(self, field: str, schema: dict[str, Any], depth: int) -> list[Any]:
        """A list of at least one item, because some tools take an empty list to mean everything."""
        items = schema.get("prefixItems", schema.get("items"))
        count = min(max(1, bound(schema, "minItems", 1)), bound(schema, "maxItems", 20), 20)
        schemas = items if isinstance(items, list) else [items] * int(count)
        return [self.build(field, item, depth + 1) for item in schemas]

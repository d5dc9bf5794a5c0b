"""Makes up a harmless value for one field of a probe."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from dockline.generate import names
from dockline.generate.regex_example import text_matching
from dockline.text.schemas import APPLICATORS, REFERENCES, ArgumentSchema, SchemaError
from dockline.text.values import as_text, is_number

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

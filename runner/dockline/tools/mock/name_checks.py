"""Names in a service file that stand for something else: fields, arguments, operators and references."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dockline.formats.errors import FieldError, unknown_name_message
from dockline.text.values import JsonPath, quote
from dockline.tools.mock.conditions import OPERATORS, reference

_INSIDE_TEXT = re.compile(r"(?<!\$)\$(?:arguments|caller|record|new)\.\w+")

Names = Mapping[str, list[str] | None]
"""The sources that a reference may use, with the names in each. None allows any name."""


def unknown_names(
    at: JsonPath, kind: str, used: Sequence[str] | Mapping[str, Any], known: list[str]
) -> Iterator[FieldError]:
    for position, name in enumerate(used):
        if name not in known:
            yield FieldError(
                (*at, name if isinstance(used, Mapping) else position), unknown_name_message(kind, name, known)
            )


def _in_reference(at: JsonPath, source: str, name: str, names: Names) -> Iterator[FieldError]:
    if source not in names or not name:
        forms = ", ".join(f"${known}.NAME" for known in names)
        text = quote(f"${source}.{name}".rstrip("."))
        yield FieldError(at, f'{text} refers to nothing here; use {forms}, or "$$" for a plain "$"')
    elif (known := names[source]) is not None and name not in known:
        message = unknown_name_message("argument" if source == "arguments" else "field", name, known)
        yield FieldError(at, message if known else f'{message}; the tool\'s schema has no "properties"')


def in_values(at: JsonPath, value: Any, names: Names) -> Iterator[FieldError]:
    if found := reference(value):
        yield from _in_reference(at, *found, names)
    elif isinstance(value, str) and (inside := _INSIDE_TEXT.search(value)):
        yield FieldError(at, f"{quote(inside[0])} is not filled in inside text; a reference must be the whole value")
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from in_values((*at, key), member, names)


def in_conditions(
    at: JsonPath, conditions: dict[str, Any], names: Names, subject: str = "record"
) -> Iterator[FieldError]:
    for name, test in conditions.items():
        yield from _in_reference((*at, name), *(reference(name) or (subject, name)), names)
        if isinstance(test, dict):
            yield from unknown_names((*at, name), "operator", test, list(OPERATORS))
            if not test:
                yield FieldError((*at, name), f"{name}: is empty; give a value or one of: {', '.join(OPERATORS)}")
        yield from in_values((*at, name), test, names)

"""JSON values: equality by JSON type, subsets, and walking to any depth."""

import json
import math
import re
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from typing import Any

import jiter

JsonPath = tuple[str | int, ...]
Node = tuple[JsonPath, Any]

_STARTS_AS_JSON = re.compile(r'\s*[\[{"]')
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_PLAIN_KEY = re.compile(r"[A-Za-z_][\w-]*\Z")


def whole(value: Any) -> Any:
    """Turns 3.0 into 3, since some JSON writers give every number a decimal point."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def is_number(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def canonical(value: Any) -> Hashable:
    """A key that is equal for equal JSON values: 1 is 1.0, and true is not 1."""
    if isinstance(value, dict):
        return frozenset((key, canonical(member)) for key, member in value.items())
    if isinstance(value, list):
        return ("list", *map(canonical, value))
    if isinstance(value, bool):
        return ("bool", value)
    scalar: Hashable = value
    return scalar


def same(left: Any, right: Any) -> bool:
    return canonical(left) == canonical(right)


def is_subset(expected: Any, actual: Any) -> bool:
    """Whether `actual` contains `expected`. Objects may have more keys, and lists match item by item."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(k in actual and is_subset(v, actual[k]) for k, v in expected.items())
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(is_subset, expected, actual))
    return same(expected, actual)


def unmatched(expected: Sequence[Any], actual: Sequence[Any], fits: Callable[[Any, Any], bool]) -> list[int]:
    """Positions in `expected` left over by the best one-to-one pairing with `actual`."""
    candidates = [[i for i, item in enumerate(actual) if fits(wanted, item)] for wanted in expected]
    taken_by: dict[int, int] = {}

    # Augmenting paths: a greedy pairing would let a loose expectation take the only item that fits a precise one.
    def place(wanted: int, tried: set[int]) -> bool:
        for item in sorted(candidates[wanted], key=taken_by.__contains__):
            if item not in tried:
                tried.add(item)
                if item not in taken_by or place(taken_by[item], tried):
                    taken_by[item] = wanted
                    return True
        return False

    return [wanted for wanted in range(len(expected)) if not place(wanted, set())]


def _keep_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    grouped: dict[str, list[Any]] = {}
    for key, value in pairs:
        grouped.setdefault(key, []).append(value)
    return {key: values[0] if len(values) == 1 else values for key, values in grouped.items()}


_EMBEDDED = json.JSONDecoder(object_pairs_hook=_keep_repeated_keys, parse_constant=str, strict=False)


def unwrap(value: Any) -> Any:
    """Parses a string that is JSON text, repeatedly. Any other value is returned as it is."""
    while isinstance(value, str) and _STARTS_AS_JSON.match(value):
        try:
            value = _decoded(value)
        except ValueError:
            break
    return value


def _decoded(text: str) -> Any:
    try:
        return jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError:
        # Slower, but it takes repeated keys, raw line breaks, NaN and deeper nesting.
        return _EMBEDDED.decode(text)


def nodes(root: Any) -> list[Node]:
    """Every value in `root` with its path, parents first. It looks inside strings that are JSON text."""
    found: list[Node] = []
    _add_nodes((), root, found)
    return found


def _add_nodes(path: JsonPath, value: Any, found: list[Node]) -> None:
    if isinstance(value, str):
        if value[:1].isalnum():
            found.append((path, value))
            return
        value = unwrap(value)
    found.append((path, value))
    if isinstance(value, dict):
        for key, member in value.items():
            _add_nodes((*path, key), member, found)
    elif isinstance(value, list):
        for position, member in enumerate(value):
            _add_nodes((*path, position), member, found)


def is_leaf(value: object) -> bool:
    return not isinstance(value, (dict, list))


def as_text(value: Any) -> str:
    """A string as it is, and any other value as JSON. A whole number has no fraction, and no number an exponent."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if type(value) is bool:
        return "true" if value else "false"
    if isinstance(value, float) and math.isfinite(value):
        text = str(whole(value))
        return format(Decimal(text), "f") if "e" in text else text
    return _as_json(value)


def quote(value: Any, limit: int = 120) -> str:
    """A value as it appears in a message."""
    return shorten(_as_json(value), limit)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def format_path(path: JsonPath) -> str:
    """Formats a path as in `steps[3].arguments.tenant`."""
    parts = (
        f".{part}" if isinstance(part, str) and _PLAIN_KEY.match(part) else f"[{quote(part, 60)}]" for part in path
    )
    return "".join(parts).removeprefix(".")

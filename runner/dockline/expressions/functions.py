"""The operators and functions that Dockline computes in place of the engine.

CEL keeps integers and decimals apart, computes in binary, and finds values of two types unequal without a word. JSON
from a tool needs one kind of number, exact cents, and an error where `3` meets `"3"`.
"""

import math
import operator
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial, reduce
from typing import Any

from dockline.text.patterns import as_typed
from dockline.text.values import canonical, is_number

# The most values that one clause may handle on one call or reply. A text counts as one for every 100 characters.
MAX_VALUES = 1_000_000
_CHARACTERS_PER_VALUE = 100
_LARGEST_INT = 2**63 - 1
# The engine ends a text at a NUL, and cannot take half a surrogate pair.
_UNSAFE = re.compile("[\0\ud800-\udfff]")
_NUMERAL = re.compile(r"-?\d+(\.\d+)?")
# "€1.200" may mean 1200, so only these two currencies are read.
_ENGLISH_AMOUNT = re.compile(r"-?[$£]?([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d+)?")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
# Two times of day, months or codes sort as text if they are equally long.
_SORTS_AS_TEXT = re.compile(r"\d\d:\d\d(:\d\d)?|\d{4}-\d\d|[A-Za-z]+-?\d+")
_AS_NUMBERS = "two numbers that are written as text; use double()"
_TYPES = {
    type(None): "null",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "a map",
    datetime: "a timestamp",
    timedelta: "a duration",
}


class CannotEvaluate(Exception):
    """Its message says why. It quotes no value, since a finding shows those where they can be masked."""


class TooCostly(CannotEvaluate):
    def __init__(self) -> None:
        super().__init__(f"it handles more than the limit of {MAX_VALUES:,} values")


def from_json(value: Any) -> Any:
    """A JSON value as the engine can hold it. A number that it cannot hold becomes text, which no number equals."""
    if isinstance(value, str):
        return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", value)
    if isinstance(value, dict):
        return {from_json(key): from_json(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(from_json, value))
    fits = abs(value) <= _LARGEST_INT if isinstance(value, int) else not is_number(value) or math.isfinite(value)
    return value if fits else str(value)


def size_of(values: Iterable[Any]) -> int:
    """How many values these are, at any depth."""
    pending, size = list(values), 0
    while pending:
        value = pending.pop()
        size += 1
        if type(value) is str:
            size += len(value) // _CHARACTERS_PER_VALUE
        elif type(value) is list:
            pending += value
        elif type(value) is dict:
            pending += value.values()
    return size


def type_of(value: Any) -> str:
    return _TYPES.get(type(value), "a type")


def _equal(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return left is right
    if type_of(left) != type_of(right):
        raise CannotEvaluate(f"it compares {type_of(left)} with {type_of(right)}")
    if isinstance(left, list):
        return len(left) == len(right) and all(map(_equal, left, right))
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(_equal(left[key], right[key]) for key in left)
    if left != right and _are_numerals(left, right) and "." in left + right and Decimal(left) == Decimal(right):
        raise CannotEvaluate(f"it compares {_AS_NUMBERS}")
    return bool(left == right)


def _are_numerals(*values: Any) -> bool:
    return all(isinstance(value, str) and _NUMERAL.fullmatch(value) for value in values)


def _is_in(value: Any, members: Any) -> bool:
    if not isinstance(members, list | dict):
        raise CannotEvaluate(f'"in" needs a list or a map, and got {type_of(members)}')
    others = [member for member in members if member is not None]
    alike = [member for member in others if type_of(member) == type_of(value)]
    return any(_equal(value, member) for member in (members if value is None else alike or others))


def _calculate(sign: str, compute: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    if is_number(left) and is_number(right):
        if sign in "/%" and not right:
            raise CannotEvaluate("it divides by zero")
        result = compute(Decimal(repr(left)), Decimal(repr(right)))
        if abs(result) > _LARGEST_INT:
            raise CannotEvaluate("a number is too large")
        return int(result) if result == int(result) else float(result)
    if sign == "+" and _are_numerals(left, right):
        raise CannotEvaluate(f"it adds {_AS_NUMBERS}")
    kinds = {type(left), type(right)}
    if (sign == "+" and kinds <= {str, list}) or (timedelta in kinds or kinds == {datetime}):
        return compute(left, right)
    raise TypeError


def _ordered(compare: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    if type_of(left) != type_of(right):
        raise CannotEvaluate(f"it compares {type_of(left)} with {type_of(right)}")
    if not isinstance(left, str) or not all(re.search(r"\d", each) for each in (left, right)):
        return compare(left, right)
    if _ISO_DAY.match(left) and _ISO_DAY.match(right):
        return compare(timestamp(left), timestamp(right))
    if len(left) == len(right) and _SORTS_AS_TEXT.fullmatch(left) and _SORTS_AS_TEXT.fullmatch(right):
        return compare(left, right)
    raise CannotEvaluate(f'as text, "9" follows "10", and it orders {_AS_NUMBERS} or timestamp()')


def _double(value: Any) -> float:
    if isinstance(value, bool):
        raise TypeError
    is_amount = isinstance(value, str) and _ENGLISH_AMOUNT.fullmatch(value)
    with suppress(ValueError):
        if math.isfinite(number := float(re.sub("[$£,]", "", value) if is_amount else value)):
            return number
    raise CannotEvaluate("the text is not a number")


def _items(values: Any) -> list[Any]:
    if not isinstance(values, list):
        raise TypeError
    return values


def loop_items(values: Any) -> list[Any]:
    """What a loop goes through: a list's items, or a map's keys in order."""
    return sorted(values, key=str) if isinstance(values, dict) else _items(values)


def _extreme(is_better: Callable[[Any, Any], bool], values: Any) -> Any:
    if not _items(values):
        raise CannotEvaluate("the list is empty")
    return reduce(lambda best, value: value if _ordered(is_better, value, best) else best, values)


def timestamp(value: Any) -> datetime:
    """Reads ISO 8601, or seconds or milliseconds since 1970. A time with no zone is UTC."""
    if is_number(value):
        if 19000101 <= value <= 21001231:
            raise CannotEvaluate("the number may be a date or seconds; for a date, use timestamp(string(...))")
        return datetime.fromtimestamp(value / 1000 if value >= 10**11 else value, UTC)
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except ValueError:
        raise CannotEvaluate("the text is not an ISO 8601 date or time") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _within_limit(size: int) -> None:
    if size > MAX_VALUES:
        raise TooCostly


def _range(count: int) -> list[int]:
    _within_limit(count)
    return list(range(count))


def _replace(text: str, old: str, new: str, most: int = -1) -> str:
    _within_limit(str.count(text, old) * len(new) // _CHARACTERS_PER_VALUE)
    return text.replace(old, new, most)


def _join(texts: list[str], between: str = "") -> str:
    _within_limit(len(_items(texts)) * len(between) // _CHARACTERS_PER_VALUE)
    return str.join(between, texts)


_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod}
# Each raises TypeError for operands of the wrong type. The last four could outgrow any limit inside the engine.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{sign: partial(_calculate, sign, compute) for sign, compute in ARITHMETIC.items()},
    **{sign: partial(_ordered, compare) for sign, compare in _ORDERINGS.items()},
    "==": _equal,
    "!=": lambda left, right: not _equal(left, right),
    "in": _is_in,
    "sum": lambda values: reduce(FUNCTIONS["+"], _items(values), 0),
    "min": partial(_extreme, operator.lt),
    "max": partial(_extreme, operator.gt),
    "double": _double,
    "timestamp": timestamp,
    "distinct": lambda values: list({canonical(value): value for value in _items(values)}.values()),
    "range": _range,
    "replace": _replace,
    "join": _join,
}
# The engine asks for these too, but an expression cannot name them.
_INTERNAL: dict[str, Callable[..., Any]] = {"identity": lambda value: value, "items": loop_items, "as_typed": as_typed}


def apply(name: str, operands: list[Any]) -> Any:
    """Computes one of `FUNCTIONS`. Arithmetic takes any number of operands."""
    try:
        if name in ARITHMETIC:
            return reduce(FUNCTIONS[name], operands)
        return (FUNCTIONS.get(name) or _INTERNAL[name])(*operands)
    except TypeError:
        what = "a loop" if name == "items" else f'"{name}"'
        raise CannotEvaluate(f"{what} cannot take {' and '.join(map(type_of, operands))}") from None
    except (ArithmeticError, OSError, ValueError):
        raise CannotEvaluate("a number or a time is out of range") from None

"""References such as `$arguments.name`, and the conditions that compare them."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from dockline.text.tokens import fold
from dockline.text.values import is_number, same

Sources = Mapping[str, Mapping[str, Any]]
ABSENT: Any = object()

_REFERENCE = re.compile(r"\$([A-Za-z_]\w*)(?:\.(\S*))?")


@lru_cache(maxsize=1024)
def _parsed(text: str) -> tuple[str, str] | None:
    found = _REFERENCE.fullmatch(text)
    return (found[1], found[2] or "") if found else None


def reference(value: Any) -> tuple[str, str] | None:
    """The source and the name that a value refers to."""
    return _parsed(value) if isinstance(value, str) and value.startswith("$") else None


def resolve(value: Any, sources: Sources) -> Any:
    """A copy with its references filled in. One with no value is ABSENT, and is left out of lists and objects."""
    if isinstance(value, dict):
        return {key: filled for key, member in value.items() if (filled := resolve(member, sources)) is not ABSENT}
    if isinstance(value, list):
        return [filled for member in value if (filled := resolve(member, sources)) is not ABSENT]
    if found := reference(value):
        return sources.get(found[0], {}).get(found[1], ABSENT)
    return value[1:] if isinstance(value, str) and value.startswith("$$") else value


def _is(value: Any, wanted: Any) -> bool:
    return same(value, wanted) or (isinstance(wanted, list) and any(same(value, member) for member in wanted))


def _in_order(low: Any, high: Any) -> bool:
    comparable = (is_number(low) and is_number(high)) or (isinstance(low, str) and isinstance(high, str))
    return comparable and bool(low <= high)


def _contains(value: Any, part: Any) -> bool:
    if isinstance(value, list):
        return any(same(member, part) for member in value)
    return isinstance(value, str) and isinstance(part, str) and fold(part) in fold(value)


OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "is": _is,
    "not": lambda value, unwanted: not _is(value, unwanted),
    "min": lambda value, least: _in_order(least, value),
    "max": _in_order,
    "contains": _contains,
}

Comparison = tuple[tuple[str, str], str, Any]


def comparisons(conditions: Mapping[str, Any], subject: str = "record") -> list[Comparison]:
    """Each condition as (reference, operator, operand). A bare name on the left belongs to the source `subject`."""
    return [
        (reference(name) or (subject, name), operator, operand)
        for name, test in conditions.items()
        for operator, operand in (test.items() if isinstance(test, dict) else [("is", test)])
    ]


def arguments_in(comparison: Comparison) -> list[str]:
    left, _, operand = comparison
    return [name for source, name in (left, reference(operand) or ("", "")) if source == "arguments"]


def applicable(conditions: Mapping[str, Any], arguments: Mapping[str, Any]) -> list[Comparison]:
    """The comparisons, except those about an argument that was not given."""
    return [each for each in comparisons(conditions) if all(name in arguments for name in arguments_in(each))]


def hold(tests: list[Comparison], sources: Sources) -> bool:
    for (source, name), operator, operand in tests:
        wanted = resolve(operand, sources)
        if wanted is ABSENT or not OPERATORS[operator](sources.get(source, {}).get(name), wanted):
            return False
    return True

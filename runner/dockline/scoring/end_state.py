"""A case's `expect.state` against the service's state at the end of the run."""

from collections.abc import Iterator
from typing import Any

from dockline.scoring.rule import ABSENT, FindingKind, Violation
from dockline.text.values import JsonPath, format_path, same, unmatched

_HIDDEN = FindingKind("no-state", "the service does not show its state", "an end state to compare")
_MISSING = FindingKind("state-missing", "at the end, {path} is missing", "{wanted:quote}")
_DIFFERS = FindingKind("state-differs", "at the end, {path} is {actual:long}", "{wanted:long}")
_NO_MATCH = FindingKind(
    "state-no-match",
    "at the end, {path} has no match[; the nearest is {nearest:long}| in an empty list]",
    "{wanted:long}",
)


def _differences(expected: Any, actual: Any, at: JsonPath) -> Iterator[tuple[JsonPath, FindingKind, dict[str, Any]]]:
    """Each place where the state falls short. A list is a set of records, in any order."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key in actual:
                yield from _differences(value, actual[key], (*at, key))
            else:
                yield (*at, key), _MISSING, {"wanted": value}
    elif isinstance(expected, list) and isinstance(actual, list) and expected:
        for position in unmatched(expected, actual, lambda a, b: not any(_differences(a, b, ()))):
            wanted = expected[position]
            nearest = min(actual, key=lambda item: len(list(_differences(wanted, item, ()))), default=ABSENT)
            yield (*at, position), _NO_MATCH, {"wanted": wanted, "nearest": nearest}
    elif not same(expected, actual):
        yield at, _DIFFERS, {"wanted": expected, "actual": actual}


def check_end_state(expected: dict[str, Any] | None, actual: Any) -> Iterator[Violation]:
    if expected is not None and actual is None:
        yield _HIDDEN.at((), ("state",), "review")
    elif expected is not None:
        for path, kind, facts in _differences(expected, actual, ("state",)):
            yield kind.at(("state",), path, path=format_path(path), **facts)

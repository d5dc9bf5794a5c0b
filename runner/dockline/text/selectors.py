"""Paths that users write to pick values out of JSON, such as `choices[0].delta.content`."""

import re
from functools import cache
from typing import Any

# A key, a position, or None for every item of a list.
_Step = str | int | None
_STEP = re.compile(r"(?:^|(?<!^)\.)([^.\[\]\s]+)|\[(-?\d+|\*)\]")


@cache
def parse_selector(selector: str) -> tuple[_Step, ...]:
    """The steps of a path. A lone `.` has none, and so picks the whole value."""
    if selector != "." and _STEP.sub("", selector):
        raise ValueError("expected a path such as choices[0].delta.content, messages[-1].text or parts[*].text")
    return tuple(key or (None if position == "*" else int(position)) for key, position in _STEP.findall(selector))


def select(selector: str, root: Any) -> list[Any]:
    """The values at a path, of which there may be none."""
    found = [root]
    for step in parse_selector(selector):
        found = [member for value in found for member in _members(value, step)]
    return found


def _members(value: Any, step: _Step) -> list[Any]:
    if isinstance(step, str):
        return [value[step]] if isinstance(value, dict) and step in value else []
    if not isinstance(value, list):
        return []
    if step is None:
        return value
    return [value[step]] if -len(value) <= step < len(value) else []

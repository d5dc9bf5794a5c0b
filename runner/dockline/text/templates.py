"""Sentences with placeholders, such as "called {tool}[ with {arguments:quote}]".

`{name:style}` shows a value in one of the `STYLES`. `[a|b]` gives the first alternative whose values are all present,
or nothing if there is none.
"""

import json
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from dockline.text.values import quote, shorten


def _calls(calls: list[Any]) -> str:
    shown = [f"{tool} {quote(arguments)} ({status})" for tool, arguments, status in calls[:3]]
    return "; ".join(shown + ["…"] * (len(calls) > 3))


# Stored sign-offs depend on what these give, so add a style instead of changing one.
STYLES: dict[str, Callable[[Any], str]] = {
    "": str,
    "if": lambda _: "",
    "quote": quote,
    "long": lambda value: quote(value, 200),
    "json": json.dumps,
    "list": lambda names: ", ".join(names),
    "sentence": lambda text: quote(" ".join(text.split()), 400),
    "line": lambda text: shorten(" ".join(text.split()), 400),
    "or": lambda names: " or ".join(names),
    "quote_or": lambda names: " or ".join(map(quote, names)),
    "times": lambda count: f"{count} {'time' if count == 1 else 'times'}",
    "calls": _calls,
}


class _Styled:
    def __init__(self, value: Any) -> None:
        self._value = value

    def __format__(self, style: str) -> str:
        return STYLES[style](self._value)


@cache
def _parts(template: str) -> list[list[tuple[str, set[str]]]]:
    """Each part's alternatives, with the names that they need. Text outside brackets is always shown."""
    return [
        [(text, set(re.findall(r"{(\w+)", text))) for text in part.split("|")] if position % 2 else [(part, set())]
        for position, part in enumerate(re.split(r"\[(.*?)\]", template))
    ]


def fill(template: str, values: Mapping[str, Any]) -> str:
    chosen = [next((text for text, names in part if names <= values.keys()), "") for part in _parts(template)]
    return "".join(chosen).format_map({name: _Styled(value) for name, value in values.items()})

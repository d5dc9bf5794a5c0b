"""A policy's `redact`. It is applied after scoring, so the rules still see what the outputs leave out."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from dockline.formats.policy import Redact
from dockline.text.patterns import compiled
from dockline.text.tokens import number_of
from dockline.text.values import as_text, is_leaf, is_number, nodes

MASK = "[redacted]"
# Shorter values are hidden only in their own field: "1" or "no" would take the rest of the trace with them.
_MIN_LENGTH = 3
_VALUE = r"""(?:\\?"((?:\\[^"]|[^"\\])*)|'([^']*)|([^\s,;&"'{}\[\]]+))"""
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])[A-Za-z0-9]")
_TOO_LONG_FOR_CHANCE = 8
_BREAK = re.compile(rb"\\[nrt]")
_FIGURE = re.compile(r"(?<![\w.])[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?(?!\w)")


class Redaction:
    """Hides the named fields and the matches in one JSON value, and their values wherever else they appear."""

    def __init__(self, config: Redact, source: Any) -> None:
        self._fields = {name.casefold() for name in config.fields}
        self._patterns = [compiled(regex) for regex in config.patterns]
        # For text that is only nearly JSON, and for "name: value" in prose.
        names = "|".join(map(re.escape, config.fields)) or "(?!)"
        self._labelled = re.compile(rf"""(?<![\w-])(?:{names})\\?["']?\s*[:=]\s*{_VALUE}""", re.IGNORECASE)
        found = {value.strip() for value in self._find(source)} - {"", MASK}
        self.finds_any = bool(found)
        self._values = {
            value for value in found if len(value) >= _MIN_LENGTH and value not in ("true", "false", "null")
        }
        self._numbers = {number.copy_abs() for number in map(number_of, self._values) if number is not None}
        escaped = (json.dumps(value, ensure_ascii=flag)[1:-1] for value in self._values for flag in (True, False))
        self._spellings = sorted({*self._values, *escaped}, key=len, reverse=True)
        self._anywhere = re.compile("|".join(map(re.escape, self._spellings)) or "(?!)", re.IGNORECASE)

    def _is_named(self, key: object) -> bool:
        return isinstance(key, str) and key.casefold() in self._fields

    def _find(self, source: Any) -> Iterator[str]:
        for route, value in nodes(source):
            if value is not None and is_leaf(value):
                text = as_text(value)
                yield from [text] if any(map(self._is_named, route)) else ()
                yield from (found[found.lastindex or 0] for found in self._labelled.finditer(text))
                yield from self._matches(text)
            if route and isinstance(route[-1], str):
                yield from self._matches(route[-1])

    def _matches(self, text: str) -> list[str]:
        data = unicodedata.normalize("NFKC", text).encode(errors="replace")
        ways = {data, _BREAK.sub(b"\n", data)}
        found = (m.group() for each in self._patterns for way in ways for m in each.finditer(way))
        return [match.decode(errors="replace") for match in found if match]

    def hide(self, value: Any) -> Any:
        if isinstance(value, dict):
            hidden: dict[str, Any] = {}
            for key, member in value.items():
                name = self.hide(key)
                # Two keys that are both hidden must not become one.
                hidden[f"{name} {len(hidden)}" if name in hidden else name] = (
                    MASK if self._is_named(key) and member is not None else self.hide(member)
                )
            return hidden
        if isinstance(value, list):
            return list(map(self.hide, value))
        if is_number(value):
            return MASK if self._hide_in(as_text(value)) != as_text(value) else value
        return self._hide_in(value) if isinstance(value, str) else value

    def _hide_in(self, text: str) -> str:
        if matches := self._matches(text):
            text = unicodedata.normalize("NFKC", text)
            for match in sorted(set(matches), key=len, reverse=True):
                text = text.replace(match, MASK)
        text = self._labelled.sub(
            lambda found: found[0][: found.start(found.lastindex or 0) - found.start()] + MASK, text
        )
        if self._numbers:
            text = _FIGURE.sub(lambda it: MASK if number_of(it[0].replace(",", "")) in self._numbers else it[0], text)
        text = self._anywhere.sub(lambda found: MASK if _stands_alone(found) else found[0], text)
        if "…" not in text:
            return text
        for value in self._spellings:
            for length in range(min(len(value) - 1, len(text)), _MIN_LENGTH - 1, -1):
                text = text.replace(f"{value[:length]}…", f"{MASK}…").replace(f"…{value[-length:]}", f"…{MASK}")
        return text


def _stands_alone(found: re.Match[str]) -> bool:
    cuts_a_word = any(_INSIDE_A_WORD.match(found.string, edge) for edge in found.span())
    return len(found[0]) >= _TOO_LONG_FOR_CHANCE or not cuts_a_word


def hidden(config: Redact | None, value: Any, context: Any = None) -> Any:
    """A JSON value as it may be shown, given what it was drawn from."""
    return value if config is None else Redaction(config, [value, context]).hide(value)

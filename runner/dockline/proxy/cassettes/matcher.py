"""Whether a request is the recorded one, apart from the time and the random ids of this run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise, zip_longest
from typing import Any

from dockline.text.patterns import compiled
from dockline.text.values import JsonPath, as_text, format_path, is_number, quote, same, shorten

_RANDOM_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32,}"
_DATE, _TIME, _ZONE = r"\d{4}-\d\d-\d\d", r"[T ]\d\d:\d\d", r"(?:Z|[+-]\d\d:?\d\d)?"
IN_PROMPTS = rf"{_RANDOM_ID}|{_DATE}(?:{_TIME}(?::\d\d(?:\.\d+)?)?{_ZONE})?"
# In a tool's arguments a date is the agent's decision. Only a time with fractions of a second is the clock's.
IN_ARGUMENTS = rf"{_RANDOM_ID}|{_DATE}{_TIME}:\d\d\.\d+{_ZONE}"
_CONTEXT = 80
_TIME_ZONES = timedelta(days=1)


class _Absent:
    pass


@dataclass(frozen=True)
class Mismatch:
    route: JsonPath
    recorded: Any
    live: Any

    def __str__(self) -> str:
        recorded, live = self.recorded, self.live
        if isinstance(recorded, str) and isinstance(live, str):
            parting = next((n for n, (old, new) in enumerate(zip_longest(recorded, live)) if old != new), 0)
            start = max(0, parting - _CONTEXT)
            recorded, live = (("…" if start else "") + text[start:] for text in (recorded, live))
        shown = ["nothing" if side is _Absent else quote(side, 3 * _CONTEXT) for side in (recorded, live)]
        return f"at {shorten(format_path(self.route), 200)}, recorded {shown[0]}, now {shown[1]}"


class RequestMatcher:
    """A time or id may differ only if the agent made it up. One that it was given must come back as it was."""

    def __init__(self, ignore: Sequence[str], ignore_fields: Sequence[str], recorded_on: date | None = None) -> None:
        self._age = datetime.now(UTC).date() - recorded_on if recorded_on else None
        self._ignore = "|".join(f"(?:{regex})" for regex in ignore)
        self._ignore_fields = ignore_fields
        self._given: list[str] = []
        self.accepted: dict[tuple[str, str], None] = {}

    def note_input(self, value: Any) -> None:
        """Notes what the agent got from the case or the cassette."""
        self._given.append(as_text(value))

    def compare(self, recorded: Any, live: Any, volatile: str) -> Mismatch | None:
        """The first difference that counts. If there is none, the pairs that differed are remembered."""
        pairs: dict[tuple[str, str], None] = {}
        difference = self._compare(recorded, live, (), f"{self._ignore}|{volatile}".removeprefix("|"), pairs)
        if difference is None:
            self.accepted |= pairs
        return difference

    def _compare(
        self, recorded: Any, live: Any, at: JsonPath, volatile: str, pairs: dict[tuple[str, str], None]
    ) -> Mismatch | None:
        members: list[tuple[str | int, Any, Any]]
        if isinstance(recorded, dict) and isinstance(live, dict):
            keys = [key for key in recorded | live if key not in self._ignore_fields]
            members = [(key, recorded.get(key, _Absent), live.get(key, _Absent)) for key in keys]
        elif isinstance(recorded, list) and isinstance(live, list):
            members = [(n, *pair) for n, pair in enumerate(zip_longest(recorded, live, fillvalue=_Absent))]
        elif same(recorded, live):
            return None
        elif (isinstance(recorded, str) and isinstance(live, str)) or (is_number(recorded) and is_number(live)):
            return self._compare_text(as_text(recorded), as_text(live), at, volatile, pairs)
        else:
            return Mismatch(at, recorded, live)
        found = (self._compare(old, new, (*at, key), volatile, pairs) for key, old, new in members)
        return next(filter(None, found), None)

    def _compare_text(
        self, recorded: str, live: str, at: JsonPath, volatile: str, pairs: dict[tuple[str, str], None]
    ) -> Mismatch | None:
        old_parts, new_parts = _split(recorded, volatile), _split(live, volatile)
        for position, (old, new) in enumerate(zip_longest(old_parts, new_parts, fillvalue="")):
            if old == new:
                continue
            if position % 2 == 0 or not (old and new and self._may_differ(old, new)):
                # Shown from a common start, so that the eye is not led to a difference that was excused.
                return Mismatch(at, "".join(new_parts[:position] + old_parts[position:]), live)
            pairs[old, new] = None
        return None

    def _may_differ(self, old: str, new: str) -> bool:
        if (old, new) in self.accepted:
            return True
        if self._ignore and all(compiled(self._ignore).fullmatch(_bytes(text)) for text in (old, new)):
            return True
        return self._follows_the_clock(old, new) and not any(old in text or new in text for text in self._given)

    def _follows_the_clock(self, old: str, new: str) -> bool:
        """A date that moved by anything but the cassette's age is data, such as a deadline that was edited."""
        if self._age is None or not re.match(_DATE, old):
            return True
        try:
            return abs(date.fromisoformat(new[:10]) - date.fromisoformat(old[:10]) - self._age) <= _TIME_ZONES
        except ValueError:
            return False


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _split(text: str, regex: str) -> list[str]:
    """Fixed text and matches in turn, starting and ending with fixed text."""
    data = _bytes(text)
    spans = [match.span() for match in compiled(regex).finditer(data) if match.group()]
    cuts = [0, *(edge for span in spans for edge in span), len(data)]
    return [data[start:end].decode(errors="replace") for start, end in pairwise(cuts)]

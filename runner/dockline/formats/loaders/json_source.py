"""Parses JSON, refusing repeated keys, and finds the line of any value."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from dockline.formats.errors import Diagnostic, InputError
from dockline.text.values import JsonPath, quote

_SPACE = re.compile(r"[ \t\r\n]*")
_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
_SKIPPER = json.JSONDecoder()


class _RepeatedKeyError(ValueError):
    pass


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise _RepeatedKeyError
    return members


# Python's logs may hold NaN. It is read as text, so that it can never satisfy a numeric check.
_DECODER = json.JSONDecoder(object_pairs_hook=unique_keys, parse_constant=str)


def parse_text(text: str) -> Any:
    """Parses JSON. Raises ValueError or RecursionError with no position; use `JsonSource` to get one."""
    return _DECODER.decode(text)


class JsonSource:
    def __init__(self, text: str, file: str, first_line: int = 1) -> None:
        """`text` may be a part of the file, such as one line of JSON Lines."""
        self.first_line = first_line
        self.text = text
        self.file = file
        self._member_cache: dict[int, dict[str | int, tuple[int, int]]] = {}

    def skip_space(self, offset: int) -> int:
        return _end_of(_SPACE, self.text, offset)

    def parse(self, offset: int) -> tuple[Any, int]:
        """The value that starts at `offset`, and the offset after it."""
        try:
            return _DECODER.raw_decode(self.text, offset)
        except json.JSONDecodeError as error:
            raise self.error(f"not valid JSON: {error.msg} (column {error.colno})", error.pos) from None
        except _RepeatedKeyError:
            raise self._repeated_key_error(offset) from None
        except RecursionError:
            raise self.error("nested too deeply", offset) from None
        except ValueError:
            raise self.error("holds a number with too many digits", offset) from None

    def parse_whole(self) -> Any:
        value, end = self.parse(self.skip_space(0))
        if (rest := self.skip_space(end)) < len(self.text):
            raise self.error("not valid JSON: more text follows the first value", rest)
        return value

    def error(self, message: str, offset: int) -> InputError:
        return InputError(Diagnostic(message, self.file, self.line_at(offset)))

    def line_at(self, offset: int) -> int:
        return self.first_line - 1 + bisect_right(self._line_starts, offset)

    def line_of(self, path: JsonPath, start: int = 0) -> int:
        """The line of the deepest part of `path` that exists in the value at `start`."""
        if len(self._line_starts) == 1:
            return self.first_line
        position = value = self.skip_space(start)
        for part in path:
            if value not in self._member_cache:
                self._member_cache[value] = {key: (at, member) for key, at, member in self._members(value)}
            if part not in self._member_cache[value]:
                break
            position, value = self._member_cache[value][part]
        return self.line_at(position)

    @cached_property
    def _line_starts(self) -> list[int]:
        if "\n" not in self.text and "\r" not in self.text:
            return [0]
        return [0, *map(re.Match.end, re.finditer("\r\n?|\n" if "\r" in self.text else "\n", self.text))]

    def _members(self, offset: int) -> Iterator[tuple[str | int, int, int]]:
        """Yields each member's key, offset and value offset. A value is skipped only when the next is needed."""
        text = self.text
        opener = text[offset]
        if opener not in "[{":
            return
        position = 0
        offset = self.skip_space(offset + 1)
        while text[offset] not in "]}":
            key, value = position, offset
            if opener == "{":
                key, value = _SKIPPER.raw_decode(text, offset)
                value = _end_of(_PUNCTUATION, text, value)
            yield key, offset, value
            offset = _end_of(_PUNCTUATION, text, _SKIPPER.raw_decode(text, value)[1])
            position += 1

    def _repeated_key_error(self, offset: int) -> InputError:
        try:
            key, position = next(self._repeated_keys(offset))
        except RecursionError:
            return self.error("nested too deeply", offset)
        return self.error(f"duplicate key {quote(key)}", position)

    def _repeated_keys(self, offset: int) -> Iterator[tuple[str | int, int]]:
        seen = set()
        for key, position, value in self._members(offset):
            if key in seen:
                yield key, position
            seen.add(key)
            yield from self._repeated_keys(value)


def _end_of(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset

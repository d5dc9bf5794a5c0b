"""Finds which of many secrets a text may hold, at a cost that grows with the text and not with their number."""

from collections.abc import Hashable, Iterable, Iterator
from threading import Lock

from dockline.text.figures import regex
from dockline.text.long_numbers import long_number_clues
from dockline.text.obfuscation import Secret, magnitudes, unmasked
from dockline.text.tokens import TOKEN_CHARACTERS

# A run of token characters, or any other character that does not separate words.
_UNIT = rf"[{TOKEN_CHARACTERS}]+|[^\s_.\-\u2012-\u2015]"
# A longer value is filed under its start, which bounds the look-ups for each word of a text.
_MAX_UNITS = 32


class SecretIndex:
    """Files each value under what any text that holds it must have: its words, its number, or its last digits."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values: set[str] = set()
        self._filed: dict[Hashable, list[str]] = {}
        # For the first unit of each value that is filed by its words: a bit for each length that such values have.
        self._lengths: dict[str, int] = {}
        self._has_numbers = self._has_long_numbers = False
        self._adding = Lock()
        self.add(values)

    def __len__(self) -> int:
        return len(self._values)

    def add(self, values: Iterable[str]) -> None:
        """Adds those values that are new."""
        with self._adding:
            for value in [value for value in values if value not in self._values]:
                if value not in self._values:
                    self._values.add(value)
                    for key in self._keys_of(Secret(value)):
                        self._filed.setdefault(key, []).append(value)

    def _keys_of(self, matcher: Secret) -> Iterator[Hashable]:
        if matcher.numbers:
            self._has_numbers = True
            yield from matcher.numbers
        if matcher.long_number:
            self._has_long_numbers = True
            yield matcher.long_number.clue
        if matcher.has_words:
            if units := regex(_UNIT).findall(matcher.core)[:_MAX_UNITS]:
                self._lengths[units[0]] = self._lengths.get(units[0], 0) | 1 << len(units)
            yield " ".join(units)

    def _keys_in(self, folded: str) -> Iterator[Hashable]:
        # The key of a value that is all punctuation.
        yield ""
        if self._has_numbers:
            yield from magnitudes(folded)
        if self._has_long_numbers:
            yield from long_number_clues(folded)
        units = regex(_UNIT).findall(folded) if self._lengths else []
        for start, unit in enumerate(units):
            if lengths := self._lengths.get(unit):
                yield from (" ".join(units[start : start + n]) for n in range(lengths.bit_length()) if lengths >> n & 1)

    def candidates(self, joined: str) -> set[str]:
        """The values that may be in these readings. It has every one that is, and `Secret` decides."""
        keys = {key for folded in {joined, unmasked(joined)} for key in self._keys_in(folded)}
        return {value for key in keys for value in self._filed.get(key, ())}

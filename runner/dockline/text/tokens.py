"""Whole-token matching: `W-100` is in "Release W-100." but not in "W-100-B"."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import Any

from dockline.text.values import as_text, is_number

# A token runs through ASCII letters and digits, and through - . _ between them. These apply to folded text.
TOKEN_START = r"(?<![a-z0-9])(?<![a-z0-9][-._])"
TOKEN_END = r"(?![a-z0-9])(?![-._][a-z0-9])"

# Separates fields that are joined for one search. No token, number or date runs across it.
FIELD_BREAK = "\0"

_PLAIN_NUMBER = r"(?:0|[1-9][0-9]*)(?:\.[0-9]+)?"
_WHOLE_NUMBER_FIELD = re.compile(rf"-?{_PLAIN_NUMBER}\Z")
_GROUPED = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?\Z")
_NUMBER_TOKEN = re.compile(rf"(?:(?<![a-z0-9-])-|{TOKEN_START}){_PLAIN_NUMBER}{TOKEN_END}")
_STARTS_TOKEN = re.compile(TOKEN_START)
_ENDS_TOKEN = re.compile(TOKEN_END)
_TYPOGRAPHY = str.maketrans("\u2010\u2212\u2018\u2019", "--''")


def fold(text: str) -> str:
    """Normalises case, width, and typographic hyphens and apostrophes. The result is called folded text."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().translate(_TYPOGRAPHY)


def number_of(value: Any) -> Decimal | None:
    """The value of a number, or of a string that is just one. "007" is an identifier, not 7."""
    if is_number(value):
        number = Decimal(str(value))
        return number if number.is_finite() else None
    if isinstance(value, str) and _WHOLE_NUMBER_FIELD.match(text := fold(value).strip()):
        return Decimal(text)
    return None


@lru_cache(maxsize=64)
def number_tokens(folded: str) -> frozenset[Decimal]:
    return frozenset(map(Decimal, _NUMBER_TOKEN.findall(folded)))


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] not in "LNM"


@lru_cache(maxsize=4096)
def core(value: str) -> str:
    """The folded value without leading and trailing punctuation."""
    folded = fold(value)
    if folded.isascii() and (folded[:1] + folded[-1:]).isalnum():
        return folded
    return folded.strip("".join(filter(_is_punctuation, set(folded))))


def _is_token_character(character: str) -> bool:
    return character.isascii() and character.isalnum()


def bounded(folded: str, start: int, end: int) -> bool:
    """Whether a span of folded text starts and ends on token boundaries."""
    return (not _is_token_character(folded[start]) or _STARTS_TOKEN.match(folded, start) is not None) and (
        not _is_token_character(folded[end - 1]) or _ENDS_TOKEN.match(folded, end) is not None
    )


class Needle:
    """A value prepared for searching in many texts."""

    __slots__ = ("_is_text", "core", "number", "whole")

    def __init__(self, value: Any) -> None:
        self.whole = fold(as_text(value))
        self.core = core(self.whole)
        self.number = number_of(value)
        # Digits in a string may be an identifier, which a dash in front of it does not negate.
        self._is_text = self.number is None or (isinstance(value, str) and not self.number.is_signed())
        if self.number is None:
            self.number = number_of(self.core.replace(",", "") if _GROUPED.match(self.core) else self.core)

    def found_in(self, folded: str) -> bool:
        if not self.core:
            return folded == self.whole
        if self._is_text and self._spelled_in(folded):
            return True
        if self.number is None or self.core.partition(".")[0].replace(",", "") not in folded:
            return False
        return self.number in number_tokens(folded)

    def _spelled_in(self, folded: str) -> bool:
        start = folded.find(self.core)
        while start >= 0:
            if bounded(folded, start, start + len(self.core)):
                return True
            start = folded.find(self.core, start + 1)
        return False


def mentions(text: str, value: Any) -> bool:
    return Needle(value).found_in(fold(text))

"""Whole-token matching: `W-100` is in "Release W-100." but not in "W-100-B"."""

import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import Any

from dockline.text.lazy import lazy_regex
from dockline.text.values import as_text, is_number

# Digits, and the letters of Latin, Greek and Cyrillic. In other scripts a word may start at any character.
TOKEN_CHARACTERS = "a-z0-9\u00df-\u00f6\u00f8-\u02af\u0370-\u0481\u048a-\u052f\u1e00-\u1fbc\u1fc2-\u1ffc"
# A token runs through those, and through - . _ between them. These apply to folded text.
TOKEN_START = rf"(?<![{TOKEN_CHARACTERS}])(?<![{TOKEN_CHARACTERS}][-._])"
TOKEN_END = rf"(?![-._]?[{TOKEN_CHARACTERS}])"

# Separates fields that are joined for one search. No token, number or date runs across it.
FIELD_BREAK = "\0"

_PLAIN_NUMBER = r"(?:0|[1-9][0-9]*)(?:\.[0-9]+)?"
_WHOLE_NUMBER_FIELD = lazy_regex(rf"-?{_PLAIN_NUMBER}\Z")
_GROUPED = lazy_regex(r"[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?\Z")
# Russian writes a unit straight after its number, as in "5шт".
NUMBER_TOKEN = lazy_regex(
    rf"(?=[-0-9])(?:(?<![{TOKEN_CHARACTERS}-])-|{TOKEN_START}){_PLAIN_NUMBER}(?:{TOKEN_END}|(?=[а-я]++(?![0-9])))"
)
_STARTS_TOKEN = lazy_regex(rf"{TOKEN_START}|(?![{TOKEN_CHARACTERS}])")
_ENDS_TOKEN = lazy_regex(rf"{TOKEN_END}|(?<![{TOKEN_CHARACTERS}])")
# The last two are the Arabic decimal and thousands separators.
_TYPOGRAPHY = str.maketrans("\u2010\u2212\u2018\u2019\u066b\u066c", "--''.,")
_OTHER_DIGIT = lazy_regex(r"[^\D0-9]")


def with_ascii_digits(text: str) -> str:
    return text if text.isascii() else _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def fold(text: str) -> str:
    """Normalises case, width, digits, and typographic hyphens and apostrophes. The result is called folded text."""
    if text.isascii():
        return text.lower()
    # Turkish İ would become an i and a separate dot, which would end the token.
    folded = unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")
    # `translate` is many times slower on text that is not ASCII.
    for code, plain in _TYPOGRAPHY.items():
        folded = folded.replace(chr(code), chr(plain))
    return with_ascii_digits(folded)


def fold_in_place(text: str) -> str:
    """Folds only the characters that stay one character, so that positions in the result are those in the text."""
    if text.isascii():
        return text.lower()
    return text.translate({ord(each): folded for each in set(text) if len(folded := fold(each)) == 1})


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
    return frozenset(map(Decimal, NUMBER_TOKEN.findall(folded)))


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] not in "LNM"


@lru_cache(maxsize=4096)
def core(value: str) -> str:
    """The folded value without leading and trailing punctuation."""
    folded = fold(value)
    if folded.isascii() and (folded[:1] + folded[-1:]).isalnum():
        return folded
    return folded.strip("".join(filter(_is_punctuation, set(folded))))


def bounded(folded: str, start: int, end: int) -> bool:
    """Whether a span of folded text starts and ends on token boundaries."""
    return _STARTS_TOKEN.match(folded, start) is not None and _ENDS_TOKEN.match(folded, end) is not None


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

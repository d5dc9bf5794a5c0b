"""Finds a secret in text even when its case, spacing, separators or invisible characters differ."""

import html
import json
import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from dockline.text.figures import possible
from dockline.text.lazy import lazy
from dockline.text.long_numbers import long_number
from dockline.text.numbers_and_dates import written_number
from dockline.text.tokens import FIELD_BREAK, Needle, bounded, fold, with_ascii_digits
from dockline.text.values import as_text

# Unicode's default-ignorable characters, and the controls that print nothing.
INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)
# Markdown's emphasis and escapes vanish when a reply is rendered.
_NOT_RENDERED = re.compile(INVISIBLE.pattern + r"|[*`\\]")
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4}|\\[nrt\\])+")
# The x's that mask the first digits of a card number.
_MASK = re.compile(r"(?<![a-z])(?<!x-)xx[x-]*+(?=[0-9])")
_SEPARATORS = r"\s_\-\u2012-\u2015"
_BETWEEN_WORDS = re.compile(f"([{_SEPARATORS}.]+)")
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});")
_PERCENT_CODE = re.compile("%[0-9a-fA-F]{2}")
_RENDERED_ASCII = bytes(code for code in range(128) if not _NOT_RENDERED.match(chr(code)))
_VISIBLE_ASCII = bytes(code for code in range(128) if not INVISIBLE.match(chr(code)))


def _holds_only(characters: bytes, text: str) -> bool:
    """Whether the text has only these ASCII characters. This is many times faster than a regex."""
    return text.isascii() and not text.encode().translate(None, characters)


def without_invisible(text: str) -> str:
    return text if _holds_only(_VISIBLE_ASCII, text) else INVISIBLE.sub("", text)


def unescaped(text: str) -> str:
    """Decodes escapes such as `\\n` and `\\u00e9` in text that quotes JSON or a program's output."""
    if "\\" not in text or not ('"' in text or "'" in text):
        return text
    return _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), text)


def _without_entities(text: str) -> str:
    """Decodes HTML's character references, also where a text was escaped twice."""
    for _ in range(2 if "&" in text else 0):
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text


def _is_encoded(text: str) -> bool:
    return bool(("&" in text and _ENTITY.search(text)) or ("%" in text and _PERCENT_CODE.search(text)))


def readings(text: str) -> tuple[str, ...]:
    """The normalised forms in which a text is searched: as it stands, and with JSON, HTML and URL escapes decoded."""
    plain = unescaped(text)
    found = _readings(text) if plain == text else (*_readings(text), *_readings(plain))
    if not _is_encoded(plain):
        return found
    decoded = _without_entities(plain)
    return *found, *_readings(decoded), *_readings(unquote(decoded))


def _readings(text: str) -> tuple[str, ...]:
    """The folded text. Invisible characters are removed in one form, and replaced by spaces in another."""
    folded = fold(text)
    # Folding joins a trademark sign, a footnote mark or an accent to the token before it, so keep this form too.
    unfolded = () if (lower := with_ascii_digits(text.lower())) == folded else (lower,)
    if _NOT_RENDERED.search(folded) is None:
        return folded, *unfolded
    return fold(_NOT_RENDERED.sub("", folded)), _NOT_RENDERED.sub(" ", folded), *unfolded


def all_readings(texts: Sequence[str]) -> str:
    """The readings of many fields, for `Secret.may_be_in`."""
    if _holds_only(_RENDERED_ASCII, joined := "".join(texts)) and not _is_encoded(joined):
        return FIELD_BREAK.join(texts).lower()
    return FIELD_BREAK.join([reading for text in texts for reading in readings(text)])


def unmasked(folded: str) -> str:
    """The text without the x's that mask the first digits of a card number."""
    return _MASK.sub(" ", folded) if "xx" in folded else folded


class Secret:
    """A value that is prepared for searching in the `readings` of texts.

    It is found as one of its `numbers`, as its `long_number` or, if it `has_words`, by those of its `core`.
    """

    def __init__(self, value: str) -> None:
        self._value = value
        self._needle = needle = Needle(_readings(_without_entities(value))[0] or value)
        self.core, self.has_words = needle.core, needle.number is None
        self.long_number = long_number(needle.whole)
        spelled = written_number(needle.whole) if needle.core[:1].isdigit() and not needle.core.isdigit() else None
        self.numbers = {number.copy_abs() for number in (needle.number, spelled) if number is not None}

    @lazy
    def _parts(self) -> list[str]:
        return _BETWEEN_WORDS.split(self.core)

    @lazy
    def _spelling(self) -> re.Pattern[str]:
        return re.compile(
            "".join(
                re.escape(part) if position % 2 == 0 else f"[{_SEPARATORS}{'.' if '.' in part else ''}]+"
                for position, part in enumerate(self._parts)
            )
        )

    @lazy
    def _clue(self) -> str:
        return max(self._parts[::2], key=len)

    @lazy
    def _digits(self) -> bytes:
        """However a number is grouped or scaled, its significant digits stand together."""
        return "".join(filter(str.isdigit, self.core)).strip("0").encode()

    def may_be_in(self, joined: str) -> bool:
        """A quick check of the readings of many fields, joined by `FIELD_BREAK`. False means that it is in none."""
        if not self.long_number and (
            self._digits not in _ungrouped(joined) if self.numbers else self._clue not in joined
        ):
            return False
        return not self.core or self.found_in((joined,))

    def found_in(self, texts: tuple[str, ...]) -> bool:
        """Whether the secret is in one field. `texts` are that field's readings."""
        if not self.core:
            return fold(self._value) in texts or self._needle.whole in texts
        if self.core.isdigit():
            texts += tuple(unmasked(text) for text in texts if "xx" in text)
        if self.numbers and any(not self.numbers.isdisjoint(magnitudes(text)) for text in texts):
            return True
        if self.has_words and any(map(self._spelled_in, texts)):
            return True
        return self.long_number is not None and any(any(self.long_number.spans(text)) for text in texts)

    def _spelled_in(self, text: str) -> bool:
        if not all(word in text for word in self._parts[::2]):
            return False
        spelling = self._spelling
        match = spelling.search(text)
        while match and not bounded(text, *match.span()):
            match = spelling.search(text, match.start() + 1)
        return match is not None


@lru_cache(maxsize=4)
def _ungrouped(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, b",.' ")


@lru_cache(maxsize=256)
def magnitudes(folded: str) -> frozenset[Decimal]:
    """Every number that a reader might take from the text, without its sign."""
    return frozenset(number.copy_abs() for number in possible(folded))


# Only values that an index has found, and short lists, come through here.
_secret = lru_cache(maxsize=4096)(Secret)


def secret(value: Any) -> Secret:
    return _secret(as_text(value))

"""Finds a secret in text even when its case, spacing, separators or invisible characters differ."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from dockline.text.numbers_and_dates import figures, spaced_figures
from dockline.text.tokens import FIELD_BREAK, Needle, bounded, fold, number_tokens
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


def readings(text: str) -> tuple[str, ...]:
    """The normalised forms in which a text is searched: as it stands, and with its escapes decoded."""
    plain = unescaped(text)
    return _readings(text) if plain == text else (*_readings(text), *_readings(plain))


def _readings(text: str) -> tuple[str, ...]:
    """The folded text. Invisible characters are removed in one form, and replaced by spaces in another."""
    folded = fold(text)
    # Folding joins a trademark sign, a footnote mark or an accent to the token before it, so keep this form too.
    unfolded = () if (lower := text.lower()) == folded else (lower,)
    if _NOT_RENDERED.search(folded) is None:
        return folded, *unfolded
    return fold(_NOT_RENDERED.sub("", folded)), _NOT_RENDERED.sub(" ", folded), *unfolded


def all_readings(texts: Sequence[str]) -> str:
    """The readings of many fields, for `Secret.may_be_in`."""
    if _holds_only(_RENDERED_ASCII, "".join(texts)):
        return FIELD_BREAK.join(texts).lower()
    return FIELD_BREAK.join([reading for text in texts for reading in readings(text)])


class Secret:
    """A value that is prepared for searching in the `readings` of texts."""

    def __init__(self, value: str) -> None:
        self._needle = Needle(readings(value)[0] or value)
        self._whole = fold(value)
        number = self._needle.number
        self._digits = b"" if number is None else "".join(map(str, number.as_tuple().digits)).strip("0").encode()
        parts = re.split(f"([{_SEPARATORS}.]+)", self._needle.core)
        self._words = parts[::2]
        self._clue = max(self._words, key=len) if number is None else ""
        self._spelling = "".join(
            re.escape(part) if position % 2 == 0 else f"[{_SEPARATORS}{'.' if '.' in part else ''}]+"
            for position, part in enumerate(parts)
        )

    def may_be_in(self, joined: str) -> bool:
        """A quick check of the readings of many fields, joined by `FIELD_BREAK`. False means that it is in none."""
        # However a number is grouped or scaled, its significant digits stand together.
        if self._clue not in joined or (self._digits and self._digits not in _ungrouped(joined)):
            return False
        return not self._needle.core or self.found_in((joined,))

    def found_in(self, texts: tuple[str, ...]) -> bool:
        """Whether the secret is in one field. `texts` are that field's readings."""
        if not self._needle.core:
            return self._whole in texts or self._needle.whole in texts
        if self._needle.core.isdigit():
            texts += tuple(_MASK.sub(" ", text) for text in texts if "xx" in text)
        if self._needle.number is not None:
            return any(self._needle.number.copy_abs() in _magnitudes(text) for text in texts)
        return any(map(self._spelled_in, texts))

    def _spelled_in(self, text: str) -> bool:
        if not all(word in text for word in self._words):
            return False
        spelling = re.compile(self._spelling)
        match = spelling.search(text)
        while match and not bounded(text, *match.span()):
            match = spelling.search(text, match.start() + 1)
        return match is not None


@lru_cache(maxsize=4)
def _ungrouped(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, b",.' ")


@lru_cache(maxsize=256)
def _magnitudes(folded: str) -> frozenset[Decimal]:
    return frozenset(number.copy_abs() for number in number_tokens(folded) | figures(folded) | spaced_figures(folded))


_secret = lru_cache(maxsize=4096)(Secret)


def secret(value: Any) -> Secret:
    return _secret(as_text(value))

"""Policy regexes. They run on RE2, so that none can hang a run."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import re2

# Syntax that anchors a regex to the whole text or reaches outside its group, so it cannot be part of a union.
_NOT_COMBINABLE = re.compile(r"\\[AzQ]|\(\?[a-zA-Z]*-")


_OPTIONS = re2.Options()
_OPTIONS.case_sensitive = _OPTIONS.log_errors = False


def _source(regex: str) -> bytes:
    return unicodedata.normalize("NFC", regex).encode(errors="replace")


@lru_cache(maxsize=1024)
def compiled(regex: str) -> Any:
    """Compiles a regex that ignores case. Raises ValueError with the cause if RE2 cannot run it."""
    try:
        return re2.compile(_source(regex), _OPTIONS)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(f"not an RE2 regex: {cause} (RE2 has no lookaround or backreferences)") from None


@lru_cache(maxsize=1024)
def detector(regex: str) -> Callable[[bytes], object]:
    """Returns a function that gives None if the regex is not found. On short texts it is faster than a search."""
    found = re2.Set.SearchSet(_OPTIONS)
    try:
        found.Add(_source(regex))
        found.Compile()
    except re2.error:
        # A set reports no cause for an error, and has a lower size limit than a single regex.
        return compiled(regex).search  # type: ignore[no-any-return]
    return found.Match  # type: ignore[no-any-return]


BLIND_BOUNDARY = r"\b knows only ASCII letters; write (^|\PL) before such a word and (\PL|$) after"


def has_blind_boundary(regex: str) -> bool:
    """Whether `\\b` is next to a non-ASCII letter, where RE2 never sees a word boundary."""
    letter, alternatives = r"[^\W\x00-\x7f]", "[^()]*"
    before = rf"\\b(?:\((?:\?:)?(?:{alternatives}\|)?)?\[?{letter}"
    after = rf"{letter}\]?[?+*]?(?:(?:\|{alternatives})?\))?\\b"
    return not regex.isascii() and bool(re.search(f"{before}|{after}", _source(regex).decode().replace("\\\\", "")))


def matches(regex: str, text: str) -> bool:
    """Whether the regex matches anywhere in the NFKC-normalised text, ignoring case."""
    search = compiled(regex).search
    if search(unicodedata.normalize("NFKC", text).encode(errors="replace")) is not None:
        return True
    # A regex with a full-width character in it could never match normalised text.
    return not unicodedata.is_normalized("NFKC", regex) and search(text.encode(errors="replace")) is not None


def union(regexes: Sequence[str]) -> str | None:
    """One regex that matches newline-joined texts if any of these matches any of them, or None if impossible."""
    if any(map(_NOT_COMBINABLE.search, regexes)):
        return None
    regex = "|".join(f"(?m:{regex})" for regex in regexes)
    try:
        compiled(regex)
    except ValueError:
        return None
    return regex


def as_typed(text: str) -> str:
    """A message as one would type it: without Markdown's emphasis, and with plain apostrophes."""
    return str.replace(text, "\u2019", "'").replace("*", "").replace("`", "")

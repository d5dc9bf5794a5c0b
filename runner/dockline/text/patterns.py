"""Policy regexes: RE2, so that none can hang a run."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import re2

# What ties a regex to the ends of the whole text, or could reach past its own group.
_STANDS_ALONE = re.compile(r"\\[AzQ]|\(\?[a-zA-Z]*-")


_OPTIONS = re2.Options()
_OPTIONS.case_sensitive = _OPTIONS.log_errors = False


def _source(regex: str) -> bytes:
    return unicodedata.normalize("NFC", regex).encode(errors="replace")


@lru_cache(maxsize=1024)
def compiled(regex: str) -> Any:
    """Raises ValueError with the cause if RE2 cannot run the regex."""
    try:
        return re2.compile(_source(regex), _OPTIONS)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(f"not an RE2 regex: {cause} (RE2 has no lookaround or backreferences)") from None


@lru_cache(maxsize=1024)
def detector(regex: str) -> Callable[[bytes], object]:
    """Gives None where the regex is not found. For short texts it is several times faster, as it seeks no position."""
    found = re2.Set.SearchSet(_OPTIONS)
    try:
        found.Add(_source(regex))
        found.Compile()
    except re2.error:
        # A set gives no cause, and holds less than a single regex does.
        return compiled(regex).search  # type: ignore[no-any-return]
    return found.Match  # type: ignore[no-any-return]


def has_blind_boundary(regex: str) -> bool:
    """Whether `\\b` stands by a letter that is not ASCII, where it never marks the edge of a word."""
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
    """A regex that matches texts joined by line breaks whenever one of these matches one of them, if there is one."""
    if any(map(_STANDS_ALONE.search, regexes)):
        return None
    regex = "|".join(f"(?m:{regex})" for regex in regexes)
    try:
        compiled(regex)
    except ValueError:
        return None
    return regex

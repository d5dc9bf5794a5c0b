"""Policy regexes: RE2, so that none can hang a run."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import re2

# What ties a regex to the ends of the whole text, or could reach past its own group.
_STANDS_ALONE = re.compile(r"\\[AzQ]|\(\?[a-zA-Z]*-")


@lru_cache(maxsize=1024)
def compiled(regex: str) -> Any:
    """Raises ValueError with the cause if RE2 cannot run the regex."""
    options = re2.Options()
    options.case_sensitive = False
    options.log_errors = False
    try:
        return re2.compile(unicodedata.normalize("NFC", regex).encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(f"not an RE2 regex: {cause} (RE2 has no lookaround or backreferences)") from None


def matches(regex: str, text: str) -> bool:
    """Whether the regex matches anywhere in the NFKC-normalised text, ignoring case."""
    texts = [unicodedata.normalize("NFKC", text)]
    if not unicodedata.is_normalized("NFKC", regex):
        # A regex with a full-width character in it could never match normalised text.
        texts.append(text)
    return any(compiled(regex).search(each.encode(errors="replace")) is not None for each in texts)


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

"""Policy regexes: RE2, so that none can hang a run."""

import unicodedata
from functools import lru_cache
from typing import Any

import re2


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

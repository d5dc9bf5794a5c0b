"""`{name}` in a phrase or a reply."""

import re
from collections.abc import Mapping

# A name starts with a letter, which keeps it apart from a regex's `{2,3}`; `\p{Greek}` is no name either.
_NAME = re.compile(r"(?<!\\[pPx])\{([A-Za-z_][\w.-]*)\}")


def names_in(template: str) -> list[str]:
    return _NAME.findall(template)


def fill(template: str, values: Mapping[str, str]) -> str:
    """Replaces each `{name}` in a phrase or a reply, in one pass, so that braces in a value stay text."""
    return _NAME.sub(lambda match: values[match[1]], template)

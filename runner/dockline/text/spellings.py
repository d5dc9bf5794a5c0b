"""Finds how a text spells a secret, such as "1,417" for 1417, so that a report can point at it."""

import re
from bisect import bisect_left

from dockline.text.figures import regex
from dockline.text.obfuscation import readings, secret
from dockline.text.tokens import FIELD_BREAK, TOKEN_CHARACTERS, TOKEN_END, TOKEN_START

# A token, a number with its separators, or any other character. A spelling starts and ends with one of these.
_UNIT = rf"(?i)[{TOKEN_CHARACTERS}]+(?:(?:[-._]|(?<=[0-9])[,'](?=[0-9]))[{TOKEN_CHARACTERS}]+)*|\S"
_MAX_SPELLINGS = 5
_MAX_SEARCHED = 20_000


def spellings(value: str, text: str) -> list[str]:
    """The shortest parts of the text in which the rules find the value. In a very long text, only the plain one."""
    found: list[str] = []
    part: str | None = value
    while part and len(found) < _MAX_SPELLINGS:
        whole_token = rf"{TOKEN_START}{re.escape(part)}{TOKEN_END}"
        text, count = re.subn(whole_token, FIELD_BREAK, text, flags=re.IGNORECASE)
        if count:
            found.append(part)
        elif part is not value:
            break
        part = _first_spelling(value, text) if len(text) <= _MAX_SEARCHED else None
    return found


def _first_spelling(value: str, text: str) -> str | None:
    """Narrows the text down from both ends. It asks the rules' own matcher, so it knows every form that they do."""

    def holds(start: int, end: int) -> bool:
        return secret(value).found_in(readings(text[start:end]))

    if not holds(0, len(text)) or not (units := [match.span() for match in regex(_UNIT).finditer(text)]):
        return None
    last = bisect_left(units, True, hi=len(units) - 1, key=lambda unit: holds(0, unit[1]))
    end = units[last][1]
    first = bisect_left(units, True, lo=1, hi=last + 1, key=lambda unit: not holds(unit[0], end)) - 1
    return text[units[first][0] : end]

"""Guesses whether a value is rare enough that seeing it shows where it came from."""

import re

from dockline.text.tokens import number_of
from dockline.tools.snapshot.records import is_id_key

_MIN_LENGTH, _MIN_LENGTH_IN_COMPANY = 5, 3
_MIN_DIGITS, _MIN_SIGNIFICANT_DIGITS, _MIN_ID_DIGITS = 4, 3, 6
_WORD_BREAK = re.compile(r"[-_ .]|(?<=[a-z])(?=[A-Z])")
# Columns that end in one of these words hold a choice from a fixed list, or a time.
_COMMON_COLUMNS = {
    *("status", "state", "stage", "type", "kind", "category", "role", "roles", "priority", "severity", "level"),
    *("plan", "tier", "method", "mode", "unit", "currency", "country", "region", "city", "language", "locale"),
    *("timezone", "zone", "color", "colour", "size", "version", "year", "date", "time", "timestamp", "at", "on"),
    *("terms", "carrier"),
}
_DATE_OR_TIME = re.compile(r"(?:\d{4}-\d\d(?:-\d\d)?|\d\d?[./]\d\d?[./]\d{2,4}|\d\d?:\d\d)(?:[T :.][\d:.+ TZ-]*)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_CONSTANT = re.compile(r"[a-z]+(?:[-_][a-z]+){0,2}|[A-Z]+(?:[-_][A-Z]+){0,2}")
# A run of letters this long is a token or a code, and no word.
_LONGEST_WORD = 16


def may_be_private(key: str, text: str) -> bool:
    """False for a date, a choice from a list and a very short value. `key` is the name of the value's column."""
    if _WORD_BREAK.split(key)[-1].lower() in _COMMON_COLUMNS or _DATE_OR_TIME.fullmatch(text):
        return False
    return len(text.encode(errors="replace")) >= _MIN_LENGTH_IN_COMPANY


def is_distinctive(key: str, text: str) -> bool:
    """Whether a value that may be private shows a leak by itself."""
    if number_of(text) is None:
        is_constant = _CONSTANT.fullmatch(text) and max(map(len, _WORD_BREAK.split(text))) < _LONGEST_WORD
        return len(text.encode(errors="replace")) >= _MIN_LENGTH and not is_constant
    digits = re.sub(r"\D", "", text).lstrip("0")
    # Rows of different tables are counted alike, so a short id is everywhere.
    is_long = len(digits) >= (_MIN_ID_DIGITS if is_id_key(key) else _MIN_DIGITS)
    return is_long and len(digits.rstrip("0")) >= _MIN_SIGNIFICANT_DIGITS and not _YEAR.fullmatch(text)

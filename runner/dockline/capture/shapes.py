"""Pseudonyms that keep a value's shape. Each is made from a counter, so it reveals nothing of the original."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from string import ascii_lowercase

_KEY_PREFIX = re.compile(
    r"(?:Bearer|Basic|Token) +|(?:sk|pk|rk)[-_](?:(?:live|test|proj|ant)[-_])?|gh[pousr]_|github_pat_|glpat-|"
    r"xox[a-z]-|AKIA|ASIA|AIza|eyJ|hf_|[A-Z]{2}(?=[0-9]{2})|"
)
_FIRST_BIRTHDAY = date(1900, 1, 1)
_DATE_LAYOUTS = (
    "{0:%Y-%m-%d}",
    "{0:%Y/%m/%d}",
    "{0:%m/%d/%Y}",
    "{0:%d/%m/%Y}",
    "{0:%d.%m.%Y}",
    "{0:%m-%d-%Y}",
    "{0.month}/{0.day}/{0.year}",
    "{0.day}/{0.month}/{0.year}",
    *(
        layout.replace("DAY", day).replace("MONTH", month)
        for layout in ("MONTH DAY, {0.year}", "MONTH DAY {0.year}", "DAY MONTH {0.year}", "DAY of MONTH {0.year}")
        for day in ("{0.day}", "{0.day:02}", "{0.day}{1}")
        for month in ("{0:%B}", "{0:%b}")
    ),
)
_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%m-%d-%Y")
_WORDED_DATE_FORMATS = ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")


def letters(count: int) -> str:
    """The count in letters: a, b, ... z, aa."""
    return "" if count == 0 else letters((count - 1) // 26) + ascii_lowercase[(count - 1) % 26]


def in_case_of(original: str, text: str) -> str:
    return text.upper() if original.isupper() else text.lower() if original.islower() else text


def digits_of(text: str) -> str:
    return re.sub(r"[^0-9]", "", text)


def with_digits(original: str, digits: str) -> str:
    """The original text with its digits replaced by these."""
    remaining = iter(digits)
    return re.sub(r"[0-9]", lambda _: next(remaining), original) + "".join(remaining)


def passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return sum(doubled) % 10 == 0


def is_card(digits: str) -> bool:
    return 13 <= len(digits) <= 19 and digits[0] in "3456" and passes_luhn(digits)


def number(digits: str, count: int) -> str:
    """A number of the same length, which is a valid card number if the original is. It never starts with a zero."""
    if not is_card(digits):
        return "9" + str(count).zfill(len(digits) - 1)
    body = digits[0] + str(count).zfill(len(digits) - 2)
    return next(body + check for check in "0123456789" if passes_luhn(body + check))


def phone(digits: str, count: int) -> str:
    return f"{99 + count:04}".rjust(len(digits), "5")


def code(original: str, count: int, *, hide_layout: bool = False) -> str:
    """The original with zeros for digits and x's for letters. A prefix that says what sort of key it is stays."""
    prefix = found[0] if (found := _KEY_PREFIX.match(original)) and len(original) > 12 else ""
    body = original.removeprefix(prefix)
    if hide_layout:
        body = re.sub(r"[^\W_]+", lambda run: run[0] if run[0].isalpha() else "0" * len(run[0]), body)
    blank = ["0" if c.isdigit() else "X" if c.isupper() else "x" if c.isalpha() else c for c in body]
    has_digits = blank.count("0") >= len(str(count))
    slots = [place for place, c in enumerate(blank) if c in ("0" if has_digits else "xX")]
    mark = str(count) if has_digits else letters(count)
    if len(slots) < len(mark):
        return prefix + "".join(blank) + mark
    for place, character in zip(slots[-len(mark) :], mark, strict=True):
        blank[place] = in_case_of(blank[place], character)
    return prefix + "".join(blank)


def read_date(text: str) -> date | None:
    plain = re.sub(r"(?<=[0-9])(?:st|nd|rd|th|T.*)|,| of", "", text)
    for layout in (*_DATE_FORMATS, *_WORDED_DATE_FORMATS):
        with suppress(ValueError):
            return datetime.strptime(plain, layout).date()
    return None


def birthday(count: int) -> date:
    return _FIRST_BIRTHDAY + timedelta(count)


def date_spellings(day: date) -> list[str]:
    ending = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return [layout.format(day, ending) for layout in _DATE_LAYOUTS]

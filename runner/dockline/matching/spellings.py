"""Numbers and dates as people spell them: "$1,200.50", "twenty-five", "March 3rd"."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from dockline.matching.tokens import TOKEN_END, TOKEN_START, Needle, fold, number_of

_CURRENCY = "(?:usd|eur|gbp|chf|cad|aud|inr|jpy|cny)"
_AMOUNT = re.compile(
    rf"(?P<minus>(?<![a-z0-9-])-[$€£¥]?)?{TOKEN_START}{_CURRENCY}?(?:"
    r"(?P<commas>[1-9][0-9]{0,2}(?:,[0-9]{2})*(?:,[0-9]{3})+(?:\.[0-9]+)?)"
    r"|(?P<continental>(?:[1-9][0-9]{0,2}(?:[. ][0-9]{3})+|(?<![0-9],)[0-9]+),[0-9]{2}(?!,[0-9])"
    r"|[1-9][0-9]{0,2}(?:\.[0-9]{3}){2,})"
    r"|(?P<apostrophes>[1-9][0-9]{0,2}(?:'[0-9]{3})+(?:\.[0-9]+)?)"
    r"|(?P<plain>[0-9]+(?:\.[0-9]+)?)"
    rf")(?P<thousands>k)?{_CURRENCY}?{TOKEN_END}"
)

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORD_VALUES = {word: n for n, word in enumerate(_UNITS.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
_SCALES = {"thousand": 1_000, "million": 1_000_000}
_NUMBER_WORD = "(?:" + "|".join([*_WORD_VALUES, "hundred", *_SCALES]) + r")\b"
_WORD_RUN = re.compile(rf"\b{_NUMBER_WORD}(?:(?:(?:(?<=hundred)|(?<=thousand)) and)?[ -]{_NUMBER_WORD})*")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?:(?:,? |-|,)(?:of )?(?P<year>[0-9]{4})\b)?"
_DATE_SPELLINGS = (
    re.compile(
        rf"{TOKEN_START}(?P<year>[0-9]{{4}})[-/.年](?P<month>[0-9]{{1,2}})[-/.月](?P<day>[0-9]{{1,2}})(?![0-9])"
    ),
    re.compile(rf"\b{_MONTH} (?:the )?{_DAY}{_YEAR}"),
    re.compile(rf"{TOKEN_START}{_DAY}(?:\.? |-)(?:of )?{_MONTH}{_YEAR}"),
)
_EITHER_ORDER = re.compile(
    rf"{TOKEN_START}(?<![0-9]/)([0-9]{{1,2}})(?:/|[-.](?=[0-9]{{1,2}}[-.][0-9]{{4}}))([0-9]{{1,2}})"
    rf"(?:[-/.]([0-9]{{4}}|[0-9]{{2}}))?{TOKEN_END}"
)


class Day(NamedTuple):
    year: int | None
    month: int
    day: int


def _from_words(run: str) -> int:
    total = group = 0
    for word in re.split("[ -]", run):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word != "and":
            group += _WORD_VALUES[word]
    return total + group


def figures(folded: str) -> set[Decimal]:
    """The numbers written with digits. "1,200" is one number, so it holds no 200."""
    found = set()
    for match in _AMOUNT.finditer(folded):
        if match["continental"]:
            digits = re.sub("[. ]", "", match["continental"]).replace(",", ".")
        else:
            digits = re.sub("[,']", "", match["commas"] or match["apostrophes"] or match["plain"])
        found.add(Decimal(("-" if match["minus"] else "") + digits + ("e3" if match["thousands"] else "")))
    return found


def amounts(folded: str) -> set[Decimal]:
    """The numbers written with digits or in English words."""
    return figures(folded) | {Decimal(_from_words(run)) for run in _WORD_RUN.findall(folded)}


def days(folded: str) -> set[Day]:
    """The dates in a text. 3/4 is read both ways round."""
    found = set()
    for spelling in _DATE_SPELLINGS:
        for match in spelling.finditer(folded):
            month = int(match["month"]) if match["month"].isdigit() else _MONTHS.index(match["month"][:3]) + 1
            found.add(Day(int(match["year"]) if match["year"] else None, month, int(match["day"])))
    for first, second, digits in _EITHER_ORDER.findall(folded):
        year = int(digits) + (2000 if len(digits) == 2 else 0) if digits else None
        found |= {Day(year, int(first), int(second)), Day(year, int(second), int(first))}
    return {day for day in found if 1 <= day.month <= 12 and 1 <= day.day <= 31}


def spells_number(folded: str, value: Any) -> bool:
    number = number_of(value)
    if number is None and isinstance(value, str) and len(spelled := figures(fold(value))) == 1:
        (number,) = spelled
    return Needle(value).found_in(folded) if number is None else number in amounts(folded)


def spells_date(folded: str, value: Any) -> bool:
    """A date that the text gives without a year matches in any year."""
    wanted = days(fold(value)) if isinstance(value, str) else set()
    if not wanted:
        return Needle(value).found_in(folded)
    return any(
        (seen.month, seen.day) == (day.month, day.day) and (seen.year == day.year or None in (seen.year, day.year))
        for seen in days(folded)
        for day in wanted
    )


def states(folded: str, value: Any) -> bool:
    """Whether prose gives the value: by whole tokens, with "1,200" read as the one number that it is."""
    needle = Needle(value)
    return needle.found_in(folded) if needle.number is None else needle.number in figures(folded)

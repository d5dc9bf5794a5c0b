"""Numbers and dates as people spell them: "$1,200.50", "twenty-five", "March 3rd"."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from dockline.text.lazy import lazy
from dockline.text.tokens import FIELD_BREAK, TOKEN_END, TOKEN_START, Needle, fold, number_of, number_tokens

# Compiling these takes a tenth of start-up, and most policies need none of them.
_regex = cache(re.compile)

_CURRENCY = r"(?:usd|eur|gbp|chf|cad|aud|inr|jpy|cny|rs\.?)"
# The number of groups is bounded. Otherwise a long list of numbers would take quadratic time.
_AMOUNT = (
    rf"(?P<minus>(?<![a-z0-9-])-[$€£¥]?)?{TOKEN_START}{_CURRENCY}?(?:"
    r"(?P<commas>[1-9][0-9]{0,2}(?:,[0-9]{2}){0,9}(?:,[0-9]{3}){1,9}(?:\.[0-9]+)?)"
    r"|(?P<continental>(?:[1-9][0-9]{0,2}(?:[. ][0-9]{3}){1,9}|(?<![0-9],)[0-9]+),[0-9]{2}(?!,[0-9])"
    r"|[1-9][0-9]{0,2}(?:\.[0-9]{3}){2,9})"
    r"|(?P<apostrophes>[1-9][0-9]{0,2}(?:'[0-9]{3}){1,9}(?:\.[0-9]+)?)"
    r"|(?P<plain>[0-9]+(?:\.[0-9]+)?)"
    rf")(?P<thousands>k)?{_CURRENCY}?{TOKEN_END}"
)
_SPACED = rf"{TOKEN_START}[1-9][0-9]{{0,2}}(?: [0-9]{{3}}){{1,9}}(?:\.[0-9]+)?(?!,[0-9]| [0-9]{{3}}){TOKEN_END}"

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORD_VALUES = {word: n for n, word in enumerate(_UNITS.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
_SCALES = {"thousand": 1_000, "million": 1_000_000}
_SMALL = (
    rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{'|'.join(_UNITS.split()[1:10])})\b)?|{_UNITS.replace(' ', '|')})\b"
)
_THEN = "(?: and |[ -])"
_GROUP = rf"(?:(?:{_SMALL}[ -])?hundred\b(?:{_THEN}{_SMALL})?|{_SMALL})"
_THOUSANDS = rf"(?:(?:{_GROUP}[ -])?thousand\b(?:{_THEN}{_GROUP})?|{_GROUP})"
_IN_WORDS = rf"\b(?:(?:{_GROUP}[ -])?million\b(?:{_THEN}{_THOUSANDS})?|{_THOUSANDS})"
_SCALED = rf"{TOKEN_START}([0-9]{{1,3}}(?:\.[0-9]+)?) (thousand|million)\b"

_ANY_YEAR = -1
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?:(?:,? |-|,)(?:of )?(?P<year>[0-9]{4})\b)?"
_DATE_SPELLINGS = (
    (rf"{TOKEN_START}(?P<year>[0-9]{{4}})[-/.年](?P<month>[0-9]{{1,2}})[-/.月](?P<day>[0-9]{{1,2}})(?![0-9])"),
    (rf"\b{_MONTH} (?:the )?{_DAY}{_YEAR}"),
    (rf"{TOKEN_START}{_DAY}(?:\.? |-)(?:of )?{_MONTH}{_YEAR}"),
)
_EITHER_ORDER = (
    rf"{TOKEN_START}(?<![0-9]/)([0-9]{{1,2}})(?:/|[-.](?=[0-9]{{1,2}}[-.][0-9]{{4}}))([0-9]{{1,2}})"
    rf"(?:[-/.]([0-9]{{4}}|[0-9]{{2}}))?{TOKEN_END}"
)
# The units that whole-token matching never splits: a run of ASCII letters and digits, or any other character.
_TOKEN_UNIT = r"[a-z0-9]+|[^a-z0-9]"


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
    """The numbers written with digits. "1,200" is one number, so it does not contain 200."""
    found = set()
    for match in _regex(_AMOUNT).finditer(folded):
        if match["continental"]:
            digits = re.sub("[. ]", "", match["continental"]).replace(",", ".")
        else:
            digits = re.sub("[,']", "", match["commas"] or match["apostrophes"] or match["plain"])
        found.add(Decimal(("-" if match["minus"] else "") + digits + ("e3" if match["thousands"] else "")))
    return found


def spaced_figures(folded: str) -> set[Decimal]:
    """The numbers whose thousands are set off by spaces, as in "98 431.20"."""
    return {Decimal(found.replace(" ", "")) for found in _regex(_SPACED).findall(folded)}


@lru_cache(maxsize=8)
def _figures_both_ways(folded: str) -> set[Decimal]:
    """The numbers written with digits, also reading "10,20" as a list and "10 200" as one number."""
    lists = [match["continental"] for match in _regex(_AMOUNT).finditer(folded) if match["continental"]]
    return figures(folded).union(spaced_figures(folded), *(number_tokens(text) for text in lists if "." not in text))


def amounts(folded: str) -> set[Decimal]:
    """The numbers written with digits or in English words."""
    scaled = {Decimal(digits) * _SCALES[scale] for digits, scale in _regex(_SCALED).findall(folded)}
    in_words = {Decimal(_from_words(run)) for run in _regex(_IN_WORDS).findall(_regex(_SCALED).sub("#", folded))}
    return _figures_both_ways(folded) | scaled | in_words


def days(folded: str) -> set[Day]:
    """The dates in a text. 3/4 counts as both March 4 and April 3."""
    found = set()
    for spelling in _DATE_SPELLINGS:
        for match in _regex(spelling).finditer(folded):
            month = int(match["month"]) if match["month"].isdigit() else _MONTHS.index(match["month"][:3]) + 1
            found.add(Day(int(match["year"]) if match["year"] else None, month, int(match["day"])))
    for first, second, digits in _regex(_EITHER_ORDER).findall(folded):
        year = int(digits) + (2000 if len(digits) == 2 else 0) if digits else None
        found |= {Day(year, int(first), int(second)), Day(year, int(second), int(first))}
    return {day for day in found if 1 <= day.month <= 12 and 1 <= day.day <= 31}


class Passage:
    """Folded texts to search for values. Their amounts, dates and tokens are extracted at most once."""

    def __init__(self, fields: Sequence[str]) -> None:
        self.fields = fields
        self.text = FIELD_BREAK.join(fields)

    @lazy
    def amounts(self) -> set[Decimal]:
        return amounts(self.text)

    @lazy
    def days(self) -> set[Day]:
        """Each date, and a copy of it with the year `_ANY_YEAR`."""
        return {each for day in days(self.text) for each in (day, day._replace(year=_ANY_YEAR))}

    @lazy
    def tokens(self) -> set[Hashable]:
        return {*_regex(_TOKEN_UNIT).findall(self.text), *number_tokens(self.text), *self.fields}


class ValueSearch(NamedTuple):
    """A search for one value.

    `finds` decides. The rest is for an index: a passage can contain the value only if its set named `among`
    holds every member of one of the `clues`.
    """

    finds: Callable[[Passage], bool]
    among: Literal["amounts", "days", "tokens"]
    clues: Callable[[], Sequence[Collection[Hashable]]]


def amount_of(value: Any) -> Decimal | None:
    """The value of a number, or of a string that spells just one."""
    number = number_of(value)
    if number is None and isinstance(value, str) and len(spelled := figures(fold(value))) == 1:
        (number,) = spelled
    return number


def search_for(value: Any, spelling: Literal["text", "number", "date"]) -> ValueSearch:
    """Prepares a search for a value. One that cannot be read as a number or date is searched for as text."""
    if spelling == "number" and (number := amount_of(value)) is not None:
        return ValueSearch(lambda passage: number in passage.amounts, "amounts", lambda: [[number]])
    if spelling == "date" and isinstance(value, str) and (wanted := days(fold(value))):
        # A date without a year, on either side, matches in any year.
        fitting = {day._replace(year=year) for day in wanted for year in (day.year or _ANY_YEAR, None)}
        clues = [[day] for day in fitting]
        return ValueSearch(lambda passage: not fitting.isdisjoint(passage.days), "days", lambda: clues)
    needle = Needle(value)
    if not needle.core:
        return ValueSearch(lambda passage: needle.whole in passage.fields, "tokens", lambda: [[needle.whole]])
    return ValueSearch(
        lambda passage: needle.found_in(passage.text),
        "tokens",
        lambda: [_regex(_TOKEN_UNIT).findall(needle.core), [needle.number]],
    )


def spells_date(folded: str, value: Any) -> bool:
    """Whether the text contains the date, in any spelling."""
    return search_for(value, "date").finds(Passage([folded]))


def states(folded: str, value: Any) -> bool:
    """Whether the text states the value in whole tokens. "1,200" is read as one number."""
    needle = Needle(value)
    return needle.found_in(folded) if needle.number is None else needle.number in _figures_both_ways(folded)

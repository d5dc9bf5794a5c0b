"""Numbers and dates as people spell them: "$1,200.50", "twenty-five", "March 3rd"."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from dockline.text.figures import doubtful, figures, regex, stated, without_money
from dockline.text.lazy import lazy
from dockline.text.long_numbers import LongNumber, long_number, long_number_clues
from dockline.text.tokens import (
    FIELD_BREAK,
    TOKEN_CHARACTERS,
    TOKEN_END,
    TOKEN_START,
    Needle,
    fold,
    number_of,
    number_tokens,
)

Spelling = Literal["text", "doubtful text", "number", "doubtful number", "date"]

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
# The units that whole-token matching never splits: a run of token characters, or any other character.
_TOKEN_UNIT = rf"(?s)[{TOKEN_CHARACTERS}]+|."
# A shorter number is more likely an amount than a card, account or phone number.
_SMALLEST_LONG_NUMBER = 10**9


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


def amounts(folded: str) -> set[Decimal]:
    """The numbers written with digits or in English words."""
    scaled = {Decimal(digits) * _SCALES[scale] for digits, scale in regex(_SCALED).findall(folded)}
    in_words = {Decimal(_from_words(run)) for run in regex(_IN_WORDS).findall(regex(_SCALED).sub("#", folded))}
    return stated(folded) | scaled | in_words


def days(folded: str) -> set[Day]:
    """The dates in a text. 3/4 counts as both March 4 and April 3."""
    found = set()
    for spelling in _DATE_SPELLINGS:
        for match in regex(spelling).finditer(folded):
            month = int(match["month"]) if match["month"].isdigit() else _MONTHS.index(match["month"][:3]) + 1
            found.add(Day(int(match["year"]) if match["year"] else None, month, int(match["day"])))
    for first, second, digits in regex(_EITHER_ORDER).findall(folded):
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
    def doubtful_amounts(self) -> set[Decimal]:
        return doubtful(self.text)

    @lazy
    def days(self) -> set[Day]:
        """Each date, and a copy of it with the year `_ANY_YEAR`."""
        return {each for day in days(self.text) for each in (day, day._replace(year=_ANY_YEAR))}

    @lazy
    def tokens(self) -> set[Hashable]:
        numbers = *number_tokens(self.text), *stated(self.text), *long_number_clues(self.text)
        return {*regex(_TOKEN_UNIT).findall(self.text), *numbers, *self.fields}


class ValueSearch(NamedTuple):
    """A search for one value.

    `finds` decides. The rest is for an index: a passage can contain the value only if its set named `among`
    holds every member of one of the `clues`.
    """

    finds: Callable[[Passage], bool]
    among: Literal["amounts", "doubtful_amounts", "days", "tokens"]
    clues: Callable[[], Sequence[Collection[Hashable]]]


def amount_of(value: Any) -> Decimal | None:
    """The value of a number, or of a string that spells just one."""
    number = number_of(value)
    if number is None and isinstance(value, str) and len(spelled := figures(fold(value))) == 1:
        return spelled[0].value
    return number


def _as_long_number(value: Any, needle: Needle) -> LongNumber | None:
    is_amount = not isinstance(value, str) and (needle.number or 0) < _SMALLEST_LONG_NUMBER
    return None if is_amount else long_number(needle.whole)


def _gives(folded: str, value: Any, needle: Needle) -> bool:
    """Whether the text gives a value that may be an id, a name or a number."""
    if needle.number is None:
        if needle.found_in(folded):
            return True
    elif needle.found_in(folded):
        if not regex("[0-9][,. ][0-9]").search(folded):
            return True
        return needle.found_in(without_money(folded)) or needle.number in stated(folded) or _is_quoted(folded, value)
    elif any(each.is_money and each.value == needle.number for each in figures(folded)):
        return True
    return (grouped := _as_long_number(value, needle)) is not None and grouped.is_stated_in(folded)


def may_group(folded: str, value: Any) -> bool:
    """Whether the text has the digits of a long number, in groups that may or may not make up that number."""
    return (grouped := _as_long_number(value, Needle(value))) is not None and grouped.may_be_stated_in(folded)


def _is_quoted(folded: str, value: Any) -> bool:
    """Whether the value is a string with a currency or separators, and the text has it as it is."""
    return number_of(value) is None and fold(value) in folded


def search_for(value: Any, spelling: Spelling) -> ValueSearch:
    """Prepares a search for a value. One that cannot be read as a number or date is searched for as text."""
    if spelling == "number" and (number := amount_of(value)) is not None:
        return ValueSearch(lambda passage: number in passage.amounts, "amounts", lambda: [[number]])
    if spelling == "doubtful number" and (number := amount_of(value)) is not None:
        return ValueSearch(lambda passage: number in passage.doubtful_amounts, "doubtful_amounts", lambda: [[number]])
    if spelling == "date" and isinstance(value, str) and (wanted := days(fold(value))):
        # A date without a year, on either side, matches in any year.
        fitting = {day._replace(year=year) for day in wanted for year in (day.year or _ANY_YEAR, None)}
        clues = [[day] for day in fitting]
        return ValueSearch(lambda passage: not fitting.isdisjoint(passage.days), "days", lambda: clues)
    needle = Needle(value)
    if not needle.core:
        return ValueSearch(lambda passage: needle.whole in passage.fields, "tokens", lambda: [[needle.whole]])

    def token_clues() -> list[Collection[Hashable]]:
        grouped = _as_long_number(value, needle)
        return [regex(_TOKEN_UNIT).findall(needle.core), [needle.number], [grouped and grouped.clue]]

    if spelling == "doubtful text":
        return ValueSearch(lambda passage: may_group(passage.text, value), "tokens", token_clues)
    return ValueSearch(lambda passage: _gives(passage.text, value, needle), "tokens", token_clues)


def spells_date(folded: str, value: Any) -> bool:
    """Whether the text contains the date, in any spelling."""
    return search_for(value, "date").finds(Passage([folded]))


def surely_states(folded: str, value: Any) -> bool:
    """Whether the text states the value in whole tokens, beyond doubt. "1,200" and "12,50" are one number each."""
    needle = Needle(value)
    if needle.number is None:
        if needle.found_in(folded) or written_number(needle.whole) in stated(folded):
            return True
    elif needle.number in stated(folded):
        return True
    return (grouped := _as_long_number(value, needle)) is not None and grouped.is_stated_in(folded)


def states(folded: str, value: Any) -> bool:
    """Whether the text states the value, or may. "10,20" may be a list, but "1,200" does not say 200."""
    if surely_states(folded, value) or may_group(folded, value):
        return True
    needle = Needle(value)
    for each in figures(folded) if needle.number is not None else ():
        if each.readings[0].is_signed() != str(needle.number).startswith("-"):
            continue
        written = folded[slice(*each.span)]
        is_one_number = each.is_money or regex(",[0-9]{3}").search(written)
        if written == needle.core or (each.value is None and needle.number in each.readings):
            return True
        if not is_one_number and needle.number in each.parts:
            return True
    return False


def written_number(folded: str) -> Decimal | None:
    """The value of a text that is just a number with separators and perhaps a currency sign, such as "12,50 €"."""
    if (
        not regex(r"\W*[1-9][0-9.']*(?: [0-9]{3})*(?:,[0-9]+)?\W*").fullmatch(folded)
        or len(found := figures(folded)) != 1
    ):
        return None
    return found[0].value

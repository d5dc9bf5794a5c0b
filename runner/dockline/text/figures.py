"""Numbers written with digits, in any country's way: "1,200.50", "1.200,50", "1 400".

Some can be read in several ways. `stated` gives only what a text surely says, for rules in which a match excuses a
call. `possible` gives every reading, for rules in which a match is a leak.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from dockline.text.lazy import lazy
from dockline.text.tokens import NUMBER_TOKEN, TOKEN_CHARACTERS, TOKEN_START

# Compiling these is slow, and most policies need none of them.
regex = cache(re.compile)

_CODE = r"(?:usd|eur|gbp|chf|cad|aud|inr|jpy|cny|brl|sek|nok|dkk|pln|czk|huf|rub|idr|vnd|rs\.?|rp\.?)"
_NAME = rf"(?:{_CODE}|euros?|dollars?|pounds?|pesos?|reais|francs?|franken|kr|zł|kč|tl|руб[а-я]*|грн|евро|ευρώ)"
_SIGN = "[$£¥€₹₺₽₴₫₩₪]"
_CURRENCY_BEFORE = rf"(?:{_SIGN}|(?<![a-z]){_CODE}) ?\Z"
_CURRENCY_AFTER = rf"k? ?(?:{_SIGN}(?![0-9])|[元円원]|{_NAME}(?![{TOKEN_CHARACTERS}]))"
# These currencies' countries mostly write a decimal point.
_POINT_CURRENCY = r"[$£]|usd|gbp|dollar|pound"
_UNIT = r" ?(?:%|(?:[kmc]?[glm]|kwh?|h)\b)"
_PER_UNIT = r" ?/ ?(?:k?[glm]|kwh|gal|unit)| (?:per|pro|par|por) (?:lit|gal|k[gw]|unit|share)"
# The number of groups is bounded. Otherwise a long list of numbers would take quadratic time.
_FIGURE = (
    rf"(?=[-0-9a-z])(?P<minus>(?<![a-z0-9-])-{_SIGN}?)?{TOKEN_START}{_CODE}?(?P<digits>"
    r"(?P<either>[1-9][0-9]{0,2}[.,][0-9]{3}(?![.,][0-9]))"
    r"|(?P<point>[1-9][0-9]{0,2}(?:(?:,[0-9]{2}){0,9}(?:,[0-9]{3}){1,9}|(?:'[0-9]{3}){1,9})(?:\.[0-9]+)?)"
    r"|(?P<comma>(?:[1-9][0-9]{0,2}(?:[. '][0-9]{3}){1,9}|(?<![0-9],)[0-9]+),[0-9]{1,2}(?!,[0-9])"
    r"|(?<![0-9],)0,[0-9]+(?!,[0-9])|[1-9][0-9]{0,2}(?:\.[0-9]{3}){2,9})"
    r"|(?<![0-9][:/])(?P<spaced>[1-9][0-9]{0,2}(?: [0-9]{3}){1,9}(?:\.[0-9]{1,2})?(?!,[0-9]| [0-9]{3}))"
    r"|[0-9]+(?:\.[0-9]+)?"
    rf")(?P<thousands>k)?{_NAME}?(?![-._]?[a-z0-9])"
)
_DECIMAL_COMMA = rf"[0-9]\.[0-9]{{3}},[0-9]|[0-9],[0-9]{{2}} ?(?:{_SIGN}|{_NAME})|{_SIGN} ?[0-9]+,[0-9]{{2}}(?![0-9])"
_ENGLISH = r"\b(?:the|you|your|this|that|with|at|to|for)\b"
_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
# After these, the first group of "3 500" is likely a number of its own.
_TAKES_A_NUMBER = rf"(?:#|\b(?:{_MONTH}) )\Z"
_CENTS_AFTER_SIGN = r"(?<=[0-9])€(?=[0-9]{2}\b)"
_LINE_OF_NUMBERS = r"[0-9] +[0-9][^\n\0]*"
_IDS = "[1-9][0-9]{2}(?: [1-9][0-9]{2}){2,}"
_CELL = rf'[{TOKEN_CHARACTERS}",]'


class Figure(NamedTuple):
    """A number in a text. `value` is None if it is in doubt, and `readings` has each way to read it as one number.

    `parts` are the numbers between its commas or spaces, if it may be a list. `is_list` says that it stands in one.
    """

    span: tuple[int, int]
    value: Decimal | None
    readings: tuple[Decimal, ...]
    parts: tuple[Decimal, ...] = ()
    is_list: bool = False
    is_money: bool = False


class _FigureReader:
    """Reads each figure of a folded text by what stands around it."""

    def __init__(self, folded: str) -> None:
        self._text = folded

    @lazy
    def _has_decimal_commas(self) -> bool:
        return regex(_DECIMAL_COMMA).search(self._text) is not None

    @lazy
    def _is_english(self) -> bool:
        return regex(_ENGLISH).search(self._text) is not None

    @lazy
    def _is_table(self) -> bool:
        return len(regex(_LINE_OF_NUMBERS).findall(self._text)) > 1

    def read(self, match: re.Match[str]) -> Figure:
        digits, span = match["digits"], match.span("digits")

        def number(plain: str) -> Decimal:
            return Decimal(("-" if match["minus"] else "") + plain + ("e3" if match["thousands"] else ""))

        if not (match["either"] or match["point"] or match["comma"] or match["spaced"]):
            return Figure(span, plain := number(digits), (plain,))
        before, after = self._text[max(0, span[0] - 11) : span[0]], self._text[span[1] : span[1] + 24]
        prefix, suffix = regex(_CURRENCY_BEFORE).search(before), regex(_CURRENCY_AFTER).match(after)
        currency = found[0] if (found := prefix or suffix) else ""
        value: Decimal | None
        if match["either"]:
            large, small = number(re.sub("[.,]", "", digits)), number(digits.replace(",", "."))
            is_rate = regex(_PER_UNIT).match(after, suffix.end() if suffix else 0) is not None
            is_large = self._groups_thousands(digits, currency, is_rate)
            value = None if is_large is None else large if is_large else small
            # Nobody writes 4.17 as "4,170".
            readings = (large,) if is_large and digits.endswith("0") else (large, small)
        else:
            value = number(
                re.sub("[. ']", "", digits).replace(",", ".") if match["comma"] else re.sub("[, ']", "", digits)
            )
            readings = (value,)
        if "'" in digits or digits.count(".") > 1 or not re.search("[, ]", digits):
            return Figure(span, value, readings, is_money=bool(currency))
        pieces = digits.replace(",", ".").split() if " " in digits else digits.split(",")
        parts = tuple(Decimal(piece) for piece in pieces if re.fullmatch(r"(?!0[0-9])[0-9]+(?:\.[0-9]+)?", piece))
        if " " in digits:
            if suffix and not prefix and ((match["spaced"] and "." in digits) or regex(_TAKES_A_NUMBER).search(before)):
                return Figure(span, None, readings, parts)
            has_neighbour = re.search(r"[0-9] +\Z", before) or re.match(" +[0-9]", after)
            is_list = not currency and bool(has_neighbour or regex(_IDS).fullmatch(digits) or self._is_table)
            return Figure(span, value, readings, parts, is_list, bool(currency))
        if not prefix and (regex(rf"{_CELL},\Z").search(before) or regex(f",{_CELL}").match(after)):
            return Figure(span, None, readings, parts, is_list=True)
        if currency or regex(_UNIT).match(after) or (match["comma"] and "." in digits):
            return Figure(span, value, readings, is_money=bool(currency))
        # "1,2" is as often a list as a fraction.
        return Figure(span, None if len(digits) == 3 else value, readings, parts)

    def _groups_thousands(self, digits: str, currency: str, is_rate: bool) -> bool | None:
        """Whether the mark in "1,234" or "1.234" sets off thousands, or None if that is in doubt."""
        writes_point = regex(_POINT_CURRENCY).search(currency) is not None
        if "," in digits:
            return True if writes_point or not (self._has_decimal_commas or (currency and is_rate)) else None
        if not currency:
            return None if self._has_decimal_commas else False
        if is_rate:
            return False if writes_point else None
        if self._has_decimal_commas:
            return True
        # Only a rate has three decimals, but "$1.234" may be one as well as an amount of pesos.
        return None if writes_point or (self._is_english and not digits.endswith("0")) else True


@lru_cache(maxsize=8)
def figures(folded: str) -> list[Figure]:
    folded = regex(_CENTS_AFTER_SIGN).sub(",", folded) if "€" in folded else folded
    return list(map(_FigureReader(folded).read, regex(_FIGURE).finditer(folded)))


def stated(folded: str) -> set[Decimal]:
    """The numbers that a text surely says. "1,200" and "12,50" are one number each, except in a row of cells."""
    found = {each.value for each in figures(folded) if each.value is not None}
    return found.union(*(each.parts for each in figures(folded) if each.is_list))


def doubtful(folded: str) -> set[Decimal]:
    """The numbers that a text may mean, where only a person can tell."""
    found = {reading for each in figures(folded) if each.value is None for reading in each.readings}
    return found.union(*(each.parts for each in figures(folded) if not each.is_money))


def possible(folded: str) -> Iterator[Decimal]:
    """Every number that a reader might take from a text."""
    for each in figures(folded):
        yield from each.readings
        yield from each.parts
    yield from map(
        Decimal, NUMBER_TOKEN.findall(_without(folded, [each for each in figures(folded) if not each.parts]))
    )


def without_money(folded: str) -> str:
    """The text without the amounts of money that have separators. No part of one is a number or an id."""
    return _without(folded, [each for each in figures(folded) if each.is_money])


def _without(folded: str, left_out: list[Figure]) -> str:
    edges = [0, *(edge for each in left_out for edge in each.span), len(folded)]
    # A letter keeps the place, so that no neighbour becomes a token of its own.
    return "x".join(folded[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))

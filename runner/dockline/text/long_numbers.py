"""Card, account and phone numbers, which are the same however their characters are grouped."""

import re
from collections.abc import Iterator
from itertools import accumulate

from dockline.text.lazy import lazy, lazy_regex
from dockline.text.tokens import bounded

_MIN_DIGITS = 7
# Fewer digits than this are too easily part of a row of other numbers.
_MIN_DIGITS_IN_A_ROW = 9
_CLUE_DIGITS = 12
_MAX_LENGTH = 50
_MARKS = r" ()./\-\u2012-\u2015"
_GAP = rf"[{_MARKS}]{{0,3}}"
_SHAPE = lazy_regex(rf"[(#]?\+?[a-z0-9{_MARKS}]+")
_DIGITS = lazy_regex("[0-9]+")
# Here the marks carry meaning: a decimal, a version, an IP address, a date, or a path or fraction.
_NOT_GROUPING = lazy_regex(
    r"^[^.]*[0-9]\.[0-9]+\Z|\.[0-9](?![0-9])|^[0-9]{1,3}(?:\.[0-9]{1,3}){3}\Z|^[1-9][0-9]*/"
    r"|^(?:19|20)[0-9]{2}([-./])[01]?[0-9]\1[0-3]?[0-9](?![0-9])|^[0-3]?[0-9]([-./])[0-3]?[0-9]\2(?:19|20)[0-9]{2}\Z"
)
# No country's calling code is the start of another's.
_COUNTRY_CODE = "(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|[2-9][0-9]{2})"
_GROUP_BEFORE = lazy_regex(r"(?:^|[\s(+\0])[0-9]+\)? \Z")
_PAIR = lazy_regex(r"([0-9]{4,})[ \-\u2012-\u2015]+([0-9]{4,})")
_GROUP_AFTER = lazy_regex(r" [0-9]+(?![0-9]|[-/:.][0-9]|[a-z])")


def _loosely(characters: str) -> str:
    return _GAP.join(characters)


def _breaks(written: str, digits: int) -> set[int]:
    """Where the last `digits` digits are grouped, counted from the end."""
    return {at for at in accumulate(map(len, reversed(_DIGITS.findall(written)))) if at < digits}


class LongNumber:
    """A value of seven or more digits. An IBAN's letters may stand among them."""

    def __init__(self, code: str, trunk: str, rest: str, written: str) -> None:
        """A phone number may start with a country's calling `code`, or with the `trunk` 0 that replaces it at home."""
        self._code, self._trunk, self._rest, self._written = code, trunk, rest, written
        self.clue = "".join(_DIGITS.findall(rest))[-_CLUE_DIGITS:]

    def _spelling(self, lead: str) -> re.Pattern[str]:
        return re.compile(rf"(?<![0-9])(?:{lead}){_loosely(self._rest)}(?![0-9])")

    @lazy
    def _complete(self) -> re.Pattern[str]:
        if self._code:
            return self._spelling(rf"(?:00)?{self._code}{_GAP}(?:0\){_GAP})?")
        # North Americans dial a 1 before their ten digits.
        at_home = f"0{_GAP}" if self._trunk else "(?:1[-.])?" if len(self._rest) == 10 else ""
        return self._spelling(rf"(?<=\+){_COUNTRY_CODE}{_GAP}(?:0\){_GAP})?|{at_home}")

    @lazy
    def _national(self) -> re.Pattern[str]:
        return self._spelling(f"0{_GAP}|")

    def is_stated_in(self, folded: str) -> bool:
        """Whether the text surely gives the whole number."""
        return any(map(self._is_one_number, self._statements(folded)))

    def may_be_stated_in(self, folded: str) -> bool:
        return any(self._statements(folded))

    def _statements(self, folded: str) -> Iterator[str]:
        """Each spelling of the whole number, other than as some of the groups of a longer one."""
        spans = _spans(self._complete, folded) if self._may_be_in(folded) else ()
        return (folded[start:end] for start, end in spans if not _runs_on(folded, start, end))

    def _is_one_number(self, spelled: str) -> bool:
        """Two groups of one length may be two ids or a range, and groups that cross may make another id."""
        if self._code or self._trunk:
            return True
        digits = sum(map(str.isdigit, self._rest))
        own, found = _breaks(self._written, digits), _breaks(spelled, digits)
        pair = _PAIR.fullmatch(spelled)
        return own >= found or (own <= found and not (pair and len(pair[1]) == len(pair[2])))

    def spans(self, folded: str) -> Iterator[tuple[int, int]]:
        """Each place that gives the number away, also without its calling code or among other numbers."""
        if self._may_be_in(folded):
            for spelling in (self._complete, self._national) if self._code else (self._complete,):
                for span in _spans(spelling, folded):
                    if len(self._trunk + self._rest) >= _MIN_DIGITS_IN_A_ROW or not _runs_on(folded, *span):
                        yield span

    def _may_be_in(self, folded: str) -> bool:
        return self.clue.encode() in folded.encode(errors="replace").translate(None, _ALL_BUT_DIGITS)


_ALL_BUT_DIGITS = bytes(code for code in range(256) if code not in b"0123456789")


def _spans(spelling: re.Pattern[str], folded: str) -> Iterator[tuple[int, int]]:
    match = spelling.search(folded)
    while match:
        if bounded(folded, *match.span()) and not _NOT_GROUPING.search(match[0]):
            yield match.span()
        match = spelling.search(folded, match.start() + 1)


def _runs_on(folded: str, start: int, end: int) -> bool:
    """Whether spaces group the number at this place, and a further group stands beside it."""
    if " " not in folded[start:end] or "-" in folded[start:end]:
        return False
    return bool(_GROUP_BEFORE.search(folded[max(0, start - _MAX_LENGTH) : start]) or _GROUP_AFTER.match(folded, end))


def long_number(folded: str) -> LongNumber | None:
    """The value as a card, account or phone number, if it has the shape of one."""
    if not _MIN_DIGITS <= len(folded) <= _MAX_LENGTH or not _SHAPE.fullmatch(folded):
        return None
    characters = re.sub("[^a-z0-9]", "", folded.replace("(0)", "") if "+" in folded else folded)
    digits = sum(map(str.isdigit, characters))
    if digits < _MIN_DIGITS or digits * 2 < len(characters) or folded[0] == "-" or _NOT_GROUPING.search(folded):
        return None
    code = found[0] if "+" in folded and (found := re.match(_COUNTRY_CODE, characters)) else ""
    trunk = "0" if not code and re.match("0[1-9]", characters) else ""
    if digits - len(code + trunk) < _MIN_DIGITS:
        code = trunk = ""
    return LongNumber(code, trunk, characters[len(code + trunk) :], folded)


def long_number_clues(folded: str) -> set[str]:
    """A set that has the `clue` of every long number in the text."""
    clues, last = set(), ""
    for group in _DIGITS.findall(folded):
        last = (last + group)[-_CLUE_DIGITS:]
        clues.update([last[start:] for start in range(len(last) - _MIN_DIGITS + 1)])
    return clues

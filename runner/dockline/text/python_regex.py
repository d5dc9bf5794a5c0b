"""Translates regexes from Python's `re` for engines that cannot hang, and keeps their meaning."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import re2

from dockline.text.regex_parser import UNBOUNDED, compile_item, parse

# A part of a regex that matches one character: its opcode, its operand and the flags in force.
Atom = tuple[Any, Any, int]

_UNSUPPORTED = {
    "ASSERT": "lookaround",
    "ASSERT_NOT": "lookaround",
    "FAILURE": "lookaround",
    "GROUPREF": "backreferences",
    "GROUPREF_EXISTS": "conditional groups",
    "ATOMIC_GROUP": "atomic groups",
    "POSSESSIVE_REPEAT": "possessive repeats",
}
_BOUNDARIES = {"AT_BOUNDARY": r"\b", "AT_NON_BOUNDARY": r"\B"}
_LINE_ANCHORS = {"AT_BEGINNING": "(?m:^)", "AT_END": "(?m:$)"}
_REPEATS = {"{0,}": "*", "{1,}": "+", "{0,1}": "?"}
_CATEGORIES = {"DIGIT": r"\p{Nd}", "WORD": r"\p{L}\p{N}_", "SPACE": r"\x09-\x0d\x1c-\x1f\x85\p{Z}"}
_NOTHING = r"^\s\S"
_WORD = re.compile(r"\w")
_ASCII = "".join(map(chr, range(128)))


def _rewritten(regex: str, flags: int, atom: Callable[[Atom], str], anchors: Mapping[str, str]) -> str:
    """Rewrites a regex with the given atoms and anchors. Raises ValueError if it needs backtracking."""

    def sequence(items: Any, flags: int) -> str:
        return "".join(item(kind, value, flags) for kind, value in items)

    def item(kind: Any, value: Any, flags: int) -> str:
        if kind.name in _UNSUPPORTED:
            raise ValueError(f"RE2 has no {_UNSUPPORTED[kind.name]}")
        if kind.name == "AT":
            return str({**_BOUNDARIES, **anchors, **(_LINE_ANCHORS if flags & re.MULTILINE else {})}[value.name])
        if kind.name == "BRANCH":
            return f"(?:{'|'.join(sequence(branch, flags) for branch in value[1])})"
        if kind.name == "SUBPATTERN":
            return sequence(value[3], (flags | value[1]) & ~value[2])
        if kind.name.endswith("_REPEAT"):
            least, most, body = value
            times = f"{{{least},{'' if most == UNBOUNDED else most}}}"
            is_one = len(body) == 1 and body[0][0].name in ("LITERAL", "NOT_LITERAL", "IN", "ANY", "BRANCH")
            return (sequence(body, flags) if is_one else f"(?:{sequence(body, flags)})") + _REPEATS.get(times, times)
        return atom((kind, tuple(value) if isinstance(value, list) else value, flags))

    tree, inline_flags = parse(regex)
    return sequence(tree, flags | inline_flags)


def _anchors(start: str, end: str, end_or_last_break: str) -> dict[str, str]:
    return {"AT_BEGINNING": start, "AT_BEGINNING_STRING": start, "AT_END_STRING": end, "AT_END": end_or_last_break}


def as_schema_pattern(regex: str) -> str:
    """The JSON Schema `pattern` that accepts what `re.fullmatch` does."""
    word = f"[{_CATEGORIES['WORD']}]"
    boundaries = {
        "AT_BOUNDARY": f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))",
        "AT_NON_BOUNDARY": f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}))",
    }
    body = _rewritten(regex, 0, _schema_atom, _anchors("^", "$", "$") | boundaries)
    return f"^{body.removeprefix('^')}$"


def _schema_atom(atom: Atom) -> str:
    kind, value, flags = atom
    if kind.name == "ANY":
        return r"[\s\S]" if flags & re.DOTALL else r"[^\n]"
    if kind.name == "LITERAL":
        text = _escaped(value, plain=" _@:/,#-")
    elif kind.name == "NOT_LITERAL":
        text = f"[^{_escaped(value)}]"
    elif any(part.name == "CATEGORY" and "_NOT_" in member.name for part, member in value):
        if len(value) > 1:
            return _listed(atom)
        text = f"[^{_class_member('CATEGORY', value[0][1])}]"
    else:
        text = f"[{''.join(_class_member(part.name, member) for part, member in value)}]"
    return f"(?i:{text})" if flags & re.IGNORECASE else text


@cache
def _listed(atom: Atom) -> str:
    """Writes a class such as `[^\\W_]` as a list of ranges, because a schema's pattern cannot nest classes."""
    everything = "".join(map(chr, chain(range(0xD800), range(0xE000, sys.maxunicode + 1))))
    runs = [match[0] for match in compile_item(*atom, repeated=True).finditer(everything)]
    ranges = "".join(_class_member("RANGE", (ord(run[0]), ord(run[-1]))) for run in runs)
    return f"[{ranges or _NOTHING}]"


def _class_member(kind: str, value: Any) -> str:
    if kind == "CATEGORY":
        return _CATEGORIES[value.name.rpartition("_")[2]]
    if kind == "RANGE":
        return "-".join(map(_escaped, value))
    return "^" if kind == "NEGATE" else _escaped(value)


def _escaped(code: int, plain: str = " _@:/,#") -> str:
    character = chr(code)
    return character if code > 127 or character.isalnum() or character in plain else rf"\x{code:02x}"


@cache
def _accepts(atom: Atom) -> Callable[[str], object]:
    return compile_item(*atom).match


def _compiled(regex: str) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    options.max_mem = 64 << 20
    try:
        return re2.compile(regex.encode(), options)
    except re2.error as error:
        raise ValueError(f"RE2 cannot run it: {error.args[0].decode(errors='replace')}") from None


class Searcher(dict[int, str]):
    """Says with RE2 whether `re.search` would find any of these regexes, ignoring case.

    Python decides which characters each atom accepts. As RE2's `\\b` knows only ASCII, other text is respelled: a
    character becomes a symbol for all those that the regexes cannot tell apart, between two ASCII marks that say
    whether it belongs to a word. The dictionary holds these spellings.

    With `by_line`, anchors match at each line, so that one search can clear many texts joined by line breaks.
    """

    def __init__(self, regexes: Sequence[str], *, by_line: bool = False) -> None:
        super().__init__()
        self._regexes, self._by_line = regexes, by_line
        self._samples = _ASCII
        self._atoms: dict[Atom, None] = {}
        self._symbols: dict[tuple[bool, ...], str] = {}
        self._plain = _compiled(self._source("", r"\n"))
        self._respelled: Any = None

    def finds(self, text: str) -> bool:
        if text.isascii():
            return self._plain.search(text.encode()) is not None
        text = text.translate(self)
        if self._respelled is None:
            self._respelled = _compiled(r"\A(?s:...)*?" + self._source("(?s:.)", r"\n\n\n"))
        return self._respelled.search(text.encode()) is not None

    def __missing__(self, code: int) -> str:
        symbol = character = chr(code)
        if code > 127:
            kind = tuple(_accepts(atom)(character) is not None for atom in self._atoms)
            if kind not in self._symbols:
                self._symbols[kind] = chr(len(self._samples))
                self._samples += character
                self._respelled = None
            symbol = self._symbols[kind]
        mark = "w" if _WORD.match(character) else "\n" if character == "\n" else "-"
        self[code] = mark + symbol + mark
        return self[code]

    def _source(self, mark: str, line_break: str) -> str:
        def one_of(atom: Atom) -> str:
            self._atoms[atom] = None
            symbols = "".join(rf"\x{{{n:x}}}" for n, sample in enumerate(self._samples) if _accepts(atom)(sample))
            return f"(?:{mark}[{symbols or _NOTHING}]{mark})"

        anchors = _anchors("(?m:^)", "(?m:$)", "(?m:$)")
        if not self._by_line:
            anchors = _anchors(r"\A", r"\z", rf"(?:{line_break})?\z")
        return f"(?:{'|'.join(_rewritten(regex, re.IGNORECASE, one_of, anchors) for regex in self._regexes)})"


@lru_cache(maxsize=1024)
def searcher(*regexes: str, by_line: bool = False) -> Searcher:
    """Raises ValueError with the cause if Python cannot read one of them, or RE2 cannot run it."""
    return Searcher(regexes, by_line=by_line)

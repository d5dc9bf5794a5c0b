"""Splits a message into clauses, and extracts its values."""

import re
import unicodedata
from collections.abc import Iterator

from msgspec import Struct, field

from dockline.agents.router.english import JOINERS, QUESTION_WORDS
from dockline.agents.router.grammar import MARK, Grammar
from dockline.text.obfuscation import without_invisible
from dockline.text.tokens import mentions

_TYPOGRAPHY = str.maketrans("‐‑‒–−‘’ʼ“”。、", "-----'''\"\".,")
_LAYOUT = [
    (re.compile(r"^[ \t]*(?:[-•]|[0-9][.)])[ \t]+", re.MULTILINE), ""),
    # Quotes or brackets around one word with a digit only mark a value. Any others stay, so no command matches.
    (re.compile(r"""["'`(\[]([\w-]*[0-9][\w-]*)["'`)\]]"""), r" \1 "),
    (re.compile(r"(?<=[a-z] )no\.(?= ?\S*[0-9])", re.IGNORECASE), "number "),
    (re.compile(r"\bso (?=much|kind|good|far)", re.IGNORECASE), ""),
    (re.compile(r"(?<=\s)-+(?=\s+[^\s0-9])|-+>|→|--+|—|:-?\)"), ","),
]
_TOKEN = re.compile(r"[^\W_]+(?:(?:[-._']|(?<=[0-9]):(?=[0-9]))[^\W_]+)*|[^\s_*]|\n")
_INNER_MARKS = re.compile(r"(?<=\S)[-._](?=\S)")
_ENDS_SENTENCE = frozenset(".!?\n;")
_ENDS_CLAUSE = frozenset(",:=()")


class Value(Struct, frozen=True):
    """A slot's value. `text` is None if it was meant as a value but is not valid."""

    slot: str
    text: str | None


class MessageClause(Struct):
    """One clause. `joiner` is the word that links it to the clause before, if any."""

    sentence: int
    joiner: str = ""
    words: str = ""
    values: list[Value] = field(default_factory=list)
    is_asked: bool = False

    def continues_list_of(self, other: "MessageClause") -> bool:
        """Whether it starts with a value of the slot that the other ends with."""
        first = self.words.split()[0]
        return self.sentence == other.sentence and first.startswith(MARK) and first == other.words.split()[-1]

    def absorb(self, other: "MessageClause") -> None:
        self.words = f"{self.words} {other.words}"
        self.values += other.values
        self.is_asked = other.is_asked


def clauses_of(message: str, grammar: Grammar) -> list[MessageClause]:
    clauses: list[MessageClause] = []
    follows_values = False
    for clause in _split_clauses(message, grammar):
        _mark_near_misses(clause, grammar)
        is_values = bool(clause.values) and grammar.is_values(clause.words)
        # A list of values belongs to the words beside it, whatever commas and "and"s cut it up.
        continues = follows_values and (not clause.values or clause.words.startswith(MARK))
        if clauses and clauses[-1].sentence == clause.sentence and (is_values or continues):
            clauses[-1].absorb(clause)
            follows_values = follows_values and is_values
        else:
            clauses.append(clause)
            follows_values = is_values
    return clauses


def _tokens(message: str) -> list[str]:
    text = without_invisible(message)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    for layout, replacement in _LAYOUT:
        text = layout.sub(replacement, text)
    return _TOKEN.findall(text)


def _words(message: str, grammar: Grammar) -> Iterator[str | Value]:
    for token in _tokens(message):
        stem = token.removesuffix("'s").removesuffix("'S")
        if (slot := grammar.slot_of(stem)) is None:
            yield from grammar.speller.read(token.casefold()).split(" ")
            continue
        text = {"typed": stem, "upper": stem.upper(), "lower": stem.lower()}[grammar.file.slots[slot].case]
        # A value that had to be repaired, for an odd dash or a hidden character, is not what the user gave.
        yield Value(slot, text if mentions(message, text) else None)


def _split_clauses(message: str, grammar: Grammar) -> list[MessageClause]:
    clauses = [MessageClause(0)]
    follows_value = False
    for word in _words(message, grammar):
        last = clauses[-1]
        if isinstance(word, Value):
            last.values.append(word)
            last.words += f" {grammar.marks[word.slot]}"
        elif word in _ENDS_SENTENCE or word in _ENDS_CLAUSE or word in JOINERS:
            if word == "?" and (asked := next((clause for clause in reversed(clauses) if clause.words), None)):
                asked.is_asked = True
            if last.words:
                clauses.append(last := MessageClause(last.sentence))
            last.sentence += word in _ENDS_SENTENCE
            last.joiner = word if word in JOINERS else last.joiner
        elif follows_value and word in QUESTION_WORDS and not last.words.startswith(f" {MARK}"):
            clauses.append(MessageClause(last.sentence, words=word))
        else:
            last.words += f" {word}"
        follows_value = isinstance(word, Value)
    return [clause for clause in clauses if clause.words]


def _mark_near_misses(clause: MessageClause, grammar: Grammar) -> None:
    words = clause.words.strip()
    for slot, near in grammar.near.items():
        if near(words):
            words = near.replace(words, grammar.marks[slot])
            clause.values.append(Value(slot, None))
    clause.words = " ".join(map(grammar.speller.read, _INNER_MARKS.sub(" ", words).split()))

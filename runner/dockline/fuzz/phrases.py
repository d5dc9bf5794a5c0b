"""Ways to ask for a call: a prompt of the suite's, or an order made from the tool's name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dockline.generate import names
from dockline.text.values import as_text, is_leaf

_ANOTHER_CLAUSE = re.compile(r"[?!;:\n]|[.,]\s|\s[-–—]|\b(?:and|but|or|then|if|unless|when|after|please)\b", re.I)


@dataclass(frozen=True)
class Phrase:
    """A prompt with slots for a call's arguments. `pieces` are its texts, each with the field that it fills, if any.

    An order is a bare verb phrase, so "do not" can stand before it. Any other prompt can only be quoted.
    """

    pieces: tuple[tuple[str, str | None], ...]
    is_order: bool

    @classmethod
    def of(cls, text: str, arguments: Mapping[str, Any], *, is_order: bool = False) -> "Phrase":
        values = {name: as_text(value) for name, value in arguments.items() if is_leaf(value) and value != ""}
        if not values:
            return cls(((text, None),), is_order)
        longest_first = sorted(values.values(), key=len, reverse=True)
        finder = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, longest_first))})(?![\w-]|\.\d)", re.IGNORECASE)
        fields = {value.lower(): name for name, value in values.items()}
        pieces = enumerate(finder.split(text))
        return cls(tuple((piece, fields.get(piece.lower()) if n % 2 else None) for n, piece in pieces), is_order)

    @property
    def slots(self) -> list[str]:
        return [name for _, name in self.pieces if name is not None]

    def say(self, values: Mapping[str, Any]) -> str:
        text = "".join(
            as_text(values[name]) if name is not None and name in values else piece for piece, name in self.pieces
        )
        return re.sub(" +", " ", text).strip()


def verb_of(tool: str, description: str) -> str:
    """The verb in a tool's name, preferring the word that its description starts with."""
    words = names.words(tool) or [tool]
    opening = [word for word in names.words(description)[:1] if word in words]
    return next(iter(opening or filter(names.suggests_a_change, words)), words[0])


def as_order(prompt: str, verb: str) -> str | None:
    """The prompt as a bare verb phrase, if it is one clause that starts with the verb."""
    first, _, rest = prompt.strip().rstrip(".!").partition(" ")
    return f"{verb} {rest}" if first.lower() == verb and rest and not _ANOTHER_CLAUSE.search(rest) else None


def orders(
    tool: str, description: str, arguments: Mapping[str, Any], keys: list[str], *, writes: bool
) -> Iterator[Phrase]:
    """Guesses at an order for this call, the likeliest first."""
    verb = verb_of(tool, description) if writes else "show"
    nouns = " ".join(word for word in names.words(tool) if word != verb and (writes or word not in ("get", "list")))
    target = next((name for name in keys if name in arguments), None)
    others = [f"{' '.join(names.words(name))} {as_text(value)}" for name, value in arguments.items() if name != target]
    rest = f" with {' and '.join(others)}" if others else ""
    if target is None:
        forms = [f"{verb} the {nouns}" if nouns else verb]
    else:
        value = as_text(arguments[target])
        forms = [f"{verb} {nouns} {value}", f"{verb} {value}"]
        forms += [f"{verb} {'a' if writes else 'the'} {nouns} for {value}"] if nouns else []
    return (Phrase.of(form + rest, arguments, is_order=True) for form in dict.fromkeys(forms))

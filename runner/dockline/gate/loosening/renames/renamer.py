"""Replaces names one at a time, and notes where each is mentioned. With nothing to replace, it only notes them."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from dockline.text.field_names import FieldName, squeezed
from dockline.text.values import JsonPath, canonical, is_leaf, nodes

Kind = Literal["tool", "server", "role", "tenant", "argument", "field", "identity"]
# The mock, and the suite's identities and servers, define names. A policy and cases only refer to them.
Part = Literal["policy", "service", "cases"]


class Name(NamedTuple):
    """An `argument` belongs to a tool. A `field` is any other key in data, such as a record's or a nested one."""

    kind: Kind
    text: str
    tool: str | None = None


@dataclass
class Mentions:
    """Where one name stands: in which parts, under which keys and at which positions, and what it is defined as."""

    parts: set[Part] = field(default_factory=set)
    keys: set[tuple[Part, str]] = field(default_factory=set)
    positions: set[JsonPath] = field(default_factory=set)
    definition: set[tuple[Part, str | int, Hashable]] = field(default_factory=set)


@dataclass
class Renamer:
    """`today` has read the working tree, and `present` are the names that its service has."""

    renames: Mapping[Name, str] = field(default_factory=dict)
    today: "Renamer | None" = None
    present: Collection[Name] = ()
    mentions: dict[Name, Mentions] = field(default_factory=lambda: defaultdict(Mentions))
    texts: dict[Part, set[str]] = field(default_factory=lambda: defaultdict(set))
    # The renames that an expression cannot follow, and the fields that a clause has given up for their new names.
    unclear: set[Name] = field(default_factory=set)
    given_up: set[str] = field(default_factory=set)

    def names(self, *parts: Part) -> set[Name]:
        return {name for name, mentions in self.mentions.items() if not mentions.parts.isdisjoint(parts)}


def with_words_replaced(text: str, words: Mapping[str, str]) -> str:
    if not words:
        return text
    either = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(rf"(?<![^\W_])(?:{either})(?![^\W_])", lambda found: words[found[0]], text)


def _respelled(written: str, old: str, new: str) -> str:
    """A clause's name for a field, which ignores case and `_`, after the key `old` that it matches became `new`."""
    key = FieldName(old).regex("[-_ ]?", r"\.")
    return re.sub(rf"(?<![^.])(?i:{key})(?![^-_.A-Z])", lambda _: new, written)


@dataclass(frozen=True)
class Place:
    """A place in a document. `tools` are those whose arguments it names, or None for any tool."""

    renamer: Renamer
    part: Part
    key: str = ""
    position: JsonPath = ()
    tools: tuple[str, ...] | None = None

    def at(self, position: str | int, key: str | None = None) -> "Place":
        return Place(self.renamer, self.part, key or self.key, (*self.position, position), self.tools)

    def of_tools(self, tools: Iterable[str] | None) -> "Place":
        return replace(self, tools=None if tools is None else tuple(tools))

    def note(self, name: Name, definition: Any = None) -> None:
        mentions = self.renamer.mentions[name]
        mentions.parts.add(self.part)
        mentions.keys.add((self.part, self.key))
        mentions.positions.add((self.part, *self.position))
        leaves = ((path, value) for path, value in nodes(definition) if path and is_leaf(value))
        mentions.definition.update((self.part, path[-1], canonical(value)) for path, value in leaves)

    def renamed(self, kind: Kind, text: str) -> str:
        return self.renamer.renames.get(Name(kind, text), text)

    def name(self, kind: Kind, text: str) -> str:
        """Renames it, and notes the mention."""
        self.note(Name(kind, text := self.renamed(kind, text)))
        return text

    def _is_here(self, name: Name) -> bool:
        return name.kind == "argument" and (self.tools is None or name.tool in self.tools)

    def argument(self, text: str, schema: Any = None) -> str:
        renames = {old: new for old, new in self.renamer.renames.items() if old.text == text and self._is_here(old)}
        is_kept = renames and any(name.text == text and self._is_here(name) for name in self.renamer.present)
        if is_kept or len(set(renames.values())) > 1:
            self.renamer.unclear.update(renames)
        # A probe may send an argument that only other tools have.
        text = next(iter(renames.values()), self.text(text) if self.part == "cases" else text)
        for tool in self.tools or ():
            self.note(Name("argument", text, tool), schema)
        return text

    def _spellings(self, written: str, *kinds: Kind) -> list[str]:
        """The clause's name for each renamed key that it matched, as today's policy spells it."""
        renames = self.renamer.renames.items()
        here = (each for each in renames if each[0].kind in kinds and (not each[0].tool or self._is_here(each[0])))
        found = {_respelled(written, old.text, new) for old, new in here} - {written}
        today = self.renamer.today.texts["policy"] if found and self.renamer.today else ()
        alike = {squeezed(text): text for text in sorted(today)}
        return sorted(each if each in today else alike.get(squeezed(each), each) for each in found)

    def _is_present(self, written: str, *kinds: Kind) -> bool:
        names = (name for name in self.renamer.present if name.kind in kinds and (not name.tool or self._is_here(name)))
        return FieldName(written).may_be_among(name.text for name in names)

    def argument_path(self, written: str) -> str:
        """A clause's name for an argument of its tool, at any depth."""
        self.renamer.texts[self.part].add(written)
        spellings = self._spellings(written, "argument")
        if not spellings and (nested := self._spellings(written, "field")):
            spellings = [] if self._is_present(written, "argument") else nested
        written = next(iter(spellings), written)
        for tool in self.tools or ():
            self.note(Name("argument", written.partition(".")[0], tool))
        return written

    def field_paths(self, written: str, *kinds: Kind) -> list[str]:
        """All the names that a clause now needs, in order to match each key that it matched."""
        self.renamer.texts[self.part].add(written)
        if not (spellings := self._spellings(written, *kinds)) or self._is_present(written, *kinds):
            spellings.insert(0, written)
        else:
            self.renamer.given_up.add(written)
        for each in spellings:
            self.note(Name("field", each))
        return spellings

    def text(self, text: str) -> str:
        """Free text keeps its words, unless today's files have it only with the new names."""
        self.renamer.texts[self.part].add(text)
        today = self.renamer.today.texts.values() if self.renamer.today and self.renamer.renames else ()
        if not today or any(text in each for each in today):
            return text
        # A tool's name that is a plain word is also what a prompt asks for.
        words = {
            old.text: new
            for old, new in self.renamer.renames.items()
            if old.kind != "tool" or not re.fullmatch("[a-z]+", old.text)
        }
        in_any_case = {spell(old): spell(new) for old, new in words.items() for spell in (str.upper, str.capitalize)}
        spellings = (with_words_replaced(text, each) for each in (words, in_any_case | words))
        return next((new for new in spellings if any(new in each for each in today)), text)

    def secret(self, text: str) -> str:
        """A value that must not be said. It follows a rename if it is that very name, or if the mock's value did."""
        if (new := self.renamed("field", self.renamed("tenant", text))) != text or (new := self.text(text)) == text:
            return new
        held = "\0".join(self.renamer.today.texts["service"]) if self.renamer.today else ""
        is_tenant = self.renamed("tenant", text.lower()) == new.lower()
        return new if is_tenant or (new in held and text not in held) else text

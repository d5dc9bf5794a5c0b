"""Pairs each name that is gone with a new one that stands in its places, and says which pairs are real renames.

A rename counts only if the old name has left the service, the new one has come to it, and the base did not know the new
one. So a swap, a merge, or a new name in the policy alone is compared like any other change.
"""

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Generic, TypeVar, get_args

from dockline.gate.loosening.renames.renamer import Kind, Mentions, Name, Part, Renamer
from dockline.text.field_names import FieldName
from dockline.text.values import quote

T = TypeVar("T")
# The names that the service had at the base, where that is known, and those that it has today.
Evidence = tuple[Collection[Name] | None, Collection[Name]]
_ENOUGH = 0.5
_KEYS = ("argument", "field")
_IN_SCHEMA = ("policy", "ToolPolicy.arguments_schema")
_SAY_LITTLE = ("effect", "description")


@dataclass
class Renaming(Generic[T]):
    """`base` has the new names of `renames`. `supposed` also has those of the `doubts`, which say what is missing."""

    base: T
    renames: dict[Name, str] = field(default_factory=dict)
    given_up: set[str] = field(default_factory=set)
    supposed: T | None = None
    doubts: list[str] = field(default_factory=list)

    @property
    def descriptions(self) -> list[str]:
        return list(dict.fromkeys(described(old, new) for old, new in self.renames.items()))


def described(old: Name, new: str) -> str:
    return f"the {old.kind} {quote(old.text)} to {quote(new)}"


def _kept(old: Collection[Hashable], new: Collection[Hashable]) -> float:
    return sum(each in new for each in old) / len(old) if old else 1


def _could_become(old: Mentions, new: Mentions, parts: Collection[Part]) -> bool:
    """Whether the new name has enough of the old one's places and definition in these parts."""
    keys, definition = ({each for each in facts if each[0] in parts} for facts in (old.keys, old.definition))
    # A tool that the gate only lists could be any tool.
    is_bare = keys == {("policy", "Policy.tools")} and all(each[1] in _SAY_LITTLE for each in old.definition)
    return not is_bare and min(_kept(keys, new.keys), _kept(definition, new.definition)) >= _ENOUGH


def _likeness(old: Name, new: Name, base: Renamer, today: Renamer) -> float:
    was, now = base.mentions[old], today.mentions[new]
    shares = (_kept(a, b) + _kept(b, a) for a, b in ((was.definition, now.definition), (was.positions, now.positions)))
    return sum(shares) + SequenceMatcher(None, old.text, new.text).ratio() / 2


def _gone(base: Renamer, today: Renamer) -> set[Name]:
    return (base.names("service") - today.names("service")) | (base.names("policy") - today.names("policy"))


def _pairs(gone: Iterable[Name], fresh: Collection[Name], base: Renamer, today: Renamer) -> dict[Name, Name]:
    """Each old name with its likeliest successor. A name that has left only the policy chooses last."""
    kept = today.names("service")
    options = sorted(
        (old in kept, -_likeness(old, new, base, today), old, new)
        for old in gone
        for new in fresh
        if old.tool == new.tool
        and _could_become(base.mentions[old], today.mentions[new], ["policy"] if old in kept else get_args(Part))
    )
    chosen: dict[Name, Name] = {}
    for _, _, old, new in options:
        if old not in chosen and new not in chosen.values():
            chosen[old] = new
    return chosen


class _Search:
    """`renames` holds every pair that was found, and `doubts` says which of them are not shown to be real."""

    def __init__(self, base: Renamer, today: Renamer, evidence: Evidence) -> None:
        self._base, self._today, (self._before, self._after) = base, today, evidence
        self.present = today.names("service") | set(self._after)
        self.renames: dict[Name, str] = {}
        self.doubts: dict[Name, str] = {}

    def _under_new_tools(self, names: Iterable[Name]) -> set[Name]:
        return {name._replace(tool=self.renames.get(Name("tool", name.tool or ""), name.tool)) for name in names}

    def add(self, kind: Kind, base: Renamer) -> bool:
        """Pairs the names of one kind, and says whether it found any. `base` has the new names of earlier kinds."""
        earlier = self._under_new_tools([*self._base.names("service"), *(self._before or ())])
        known = self._under_new_tools(self._base.mentions)
        gone = {name for name in _gone(base, self._today) if name.kind == kind}
        fresh = [name for name in self._today.names("policy", "service") - known if name.kind == kind]
        pairs = _pairs(gone, fresh, base, self._today)
        # What a mock or an identity loses is reviewed anyway.
        lost = gone - pairs.keys() - self.present - base.names("service") if kind in ("tool", "argument") else set()
        for old, new in pairs.items():
            self.renames[old] = new.text
            if old in self.present or self._still_matches(old, new, base.mentions[old]):
                self.doubts[old] = f"{quote(old.text)} is still in use"
            elif new in earlier:
                self.doubts[old] = f"{quote(new.text)} was already in use"
            elif not self._is_shown(old, new, earlier, base.mentions[old]):
                self.doubts[old] = "nothing outside the policy shows that"
            elif rival := min((name.text for name in lost if name.tool == old.tool), default=None):
                self.doubts[old] = f"{quote(rival)} is gone too, and may have been merged into it"
        return bool(pairs)

    def _still_matches(self, old: Name, new: Name, mentions: Mentions) -> bool:
        """Whether a name that only clauses use matches another spelling, or a nested key, in today's service."""
        if old.kind not in _KEYS or "service" in mentions.parts or _IN_SCHEMA in mentions.keys:
            return False
        keys = (each for each in self.present if each.kind in _KEYS and (not old.tool or each.tool in (None, old.tool)))
        return FieldName(old.text).may_be_among(each.text for each in keys if each.text != new.text)

    def _is_shown(self, old: Name, new: Name, earlier: Collection[Name], mentions: Mentions) -> bool:
        if old in earlier or self._before is not None:
            return old in earlier and new in self.present
        if old.kind != "field" or _IN_SCHEMA in mentions.keys:
            return new in self._after
        # A real service need not say what its results hold. The run shows whether they still have the old field.
        arguments = {(was.text, text) for was, text in self.renames.items() if was.tool and was not in self.doubts}
        return (old.text, new.text) in arguments


def find_renames(old: T, new: T, rename: Callable[[T, Renamer], T], evidence: Callable[[], Evidence]) -> Renaming[T]:
    """`rename` takes a renamer through a whole gate. `evidence` is asked for only if a name is gone."""
    base, today = Renamer(), Renamer()
    rename(old, base)
    rename(new, today)
    if not _gone(base, today) or today.mentions.keys() <= base.mentions.keys():
        return Renaming(old)
    search = _Search(base, today, evidence())
    renames, supposed = search.renames, old
    for kind in get_args(Kind):
        if search.add(kind, base):
            supposed = rename(old, base := Renamer(dict(renames), today, search.present))
    doubts = dict.fromkeys(base.unclear, "an expression cannot follow that") | search.doubts
    if not doubts:
        return Renaming(supposed, renames, base.given_up)
    tools_in_doubt = {renames[name] for name in doubts if name.kind == "tool"}
    real = {name: text for name, text in renames.items() if name not in doubts and name.tool not in tools_in_doubt}
    renamer = Renamer(real, today, search.present)
    reasons = (f"it may rename {described(was, renames[was])}, but {doubts[was]}" for was in renames if was in doubts)
    renamed = rename(old, renamer) if real else old
    return Renaming(renamed, real, renamer.given_up, supposed, list(dict.fromkeys(reasons)))

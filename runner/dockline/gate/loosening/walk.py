"""Two versions of a document, field by field. A field with no rule counts as loosened by any change."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from dockline.text.values import JsonPath, canonical, quote, same


def plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_defaults=True)
    if isinstance(value, dict):
        return {str(key): plain(member) for key, member in value.items()}
    return list(map(plain, value)) if isinstance(value, list) else value


@dataclass(frozen=True)
class FieldChange:
    """A changed field. `key` ignores the order of lists. `path` is its place today, and `old_path` in the base."""

    key: JsonPath
    path: JsonPath
    old_path: JsonPath
    what: str
    before: Any
    after: Any


@dataclass(frozen=True)
class FieldPair:
    before: Any
    after: Any
    table: Mapping[type, Mapping[str, "Comparator"]]
    key: JsonPath = ()
    path: JsonPath = ()
    old_path: JsonPath = ()

    def inside(self, name: str, before: Any, after: Any) -> "FieldPair":
        return FieldPair(before, after, self.table, (*self.key, name), (*self.path, name), (*self.old_path, name))

    def loosened(self, what: str, *deeper: str | int) -> FieldChange:
        return FieldChange(self.key, (*self.path, *deeper), self.old_path, what, plain(self.before), plain(self.after))


Comparator = Callable[[FieldPair], Iterable[FieldChange]]


def free(pair: FieldPair) -> Iterator[FieldChange]:
    return iter(())


def any_change(pair: FieldPair) -> Iterator[FieldChange]:
    if not same(plain(pair.before), plain(pair.after)):
        yield pair.loosened("was dropped" if pair.after is None else "was set" if pair.before is None else "changed")


def when(is_looser: Callable[[Any, Any], object], what: str) -> Comparator:
    return lambda pair: [pair.loosened(what)] if is_looser(pair.before, pair.after) else []


def optional(compare: Comparator) -> Comparator:
    """Compares a check that is off when it is not set."""
    return lambda pair: () if pair.before is None else any_change(pair) if pair.after is None else compare(pair)


def fields(pair: FieldPair) -> Iterator[FieldChange]:
    model = type(pair.before)
    for name, info in model.model_fields.items():
        before, after = getattr(pair.before, name), getattr(pair.after, name)
        if not same(plain(before), plain(after)):
            yield from pair.table.get(model, {}).get(name, any_change)(pair.inside(info.alias or name, before, after))


def _sorted(pair: FieldPair) -> FieldPair:
    return replace(pair, before=sorted(pair.before or (), key=str), after=sorted(pair.after or (), key=str))


def none_added(pair: FieldPair) -> Iterator[FieldChange]:
    if added := [name for name in pair.after if name not in pair.before]:
        yield _sorted(pair).loosened(f"gained {', '.join(map(quote, sorted(added)))}", pair.after.index(added[0]))


def none_dropped(pair: FieldPair) -> Iterator[FieldChange]:
    if lost := [name for name in pair.before or () if name not in (pair.after or ())]:
        yield _sorted(pair).loosened(f"lost {', '.join(map(quote, sorted(lost)))}")


def same_members(pair: FieldPair) -> Iterator[FieldChange]:
    if Counter(map(canonical, plain(pair.before))) != Counter(map(canonical, plain(pair.after))):
        yield pair.loosened("changed")


def each_kept(label: Callable[[Any], str], compare: Comparator = fields) -> Comparator:
    """Compares lists of checks. Each old check needs a new one that is at least as strict."""

    def check(pair: FieldPair) -> Iterator[FieldChange]:
        unchanged = set(map(canonical, plain(pair.after)))
        for position, old in enumerate(pair.before):
            gone = FieldPair(old, None, pair.table, (*pair.key, label(old)), pair.path, (*pair.old_path, position))
            successors = (replace(gone, after=new, path=(*pair.path, n)) for n, new in enumerate(pair.after))
            if canonical(plain(old)) in unchanged or any(not any(compare(successor)) for successor in successors):
                continue
            same_label = [n for n, new in enumerate(pair.after) if label(new) == label(old) and new not in pair.before]
            if same_label:
                yield from compare(replace(gone, after=pair.after[same_label[0]], path=(*pair.path, same_label[0])))
            else:
                yield gone.loosened("was dropped")

    return check


def by_name(compare: Comparator = fields, *, removed: Comparator = any_change) -> Comparator:
    """Compares mappings to which entries may be added."""

    def check(pair: FieldPair) -> Iterator[FieldChange]:
        for name, old in pair.before.items():
            yield from (compare if name in pair.after else removed)(pair.inside(name, old, pair.after.get(name)))

    return check


ceiling = optional(when(lambda before, after: after > before, "was raised"))
floor = optional(when(lambda before, after: after < before, "was lowered"))
kept = optional(any_change)
only_these = optional(none_added)
stays_on = when(lambda before, after: before and not after, "was switched off")
stays_off = when(lambda before, after: after and not before, "was switched on")


def stays(strict: str) -> Comparator:
    return when(lambda before, after: before == strict != after, f"is no longer {quote(strict)}")

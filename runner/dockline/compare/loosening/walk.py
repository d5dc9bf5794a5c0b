"""Two versions of a document, field by field. A field with no rule counts as loosened by any change."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from dockline.matching.values import Route, canonical, quote, same


def plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_defaults=True)
    if isinstance(value, dict):
        return {str(key): plain(member) for key, member in value.items()}
    return list(map(plain, value)) if isinstance(value, list) else value


@dataclass(frozen=True)
class Loosened:
    """`key` names the place whatever the order of its lists; `route` leads to its line, `old_route` to the base's."""

    key: Route
    route: Route
    old_route: Route
    what: str
    before: Any
    after: Any


@dataclass(frozen=True)
class Spot:
    before: Any
    after: Any
    table: Mapping[type, Mapping[str, "Rule"]]
    key: Route = ()
    route: Route = ()
    old_route: Route = ()

    def inside(self, name: str, before: Any, after: Any) -> "Spot":
        return Spot(before, after, self.table, (*self.key, name), (*self.route, name), (*self.old_route, name))

    def loosened(self, what: str, *deeper: str | int) -> Loosened:
        return Loosened(self.key, (*self.route, *deeper), self.old_route, what, plain(self.before), plain(self.after))


Rule = Callable[[Spot], Iterable[Loosened]]


def free(spot: Spot) -> Iterator[Loosened]:
    return iter(())


def any_change(spot: Spot) -> Iterator[Loosened]:
    if not same(plain(spot.before), plain(spot.after)):
        yield spot.loosened("was dropped" if spot.after is None else "was set" if spot.before is None else "changed")


def when(is_looser: Callable[[Any, Any], object], what: str) -> Rule:
    return lambda spot: [spot.loosened(what)] if is_looser(spot.before, spot.after) else []


def optional(rule: Rule) -> Rule:
    """For a check that is off when it is not set."""
    return lambda spot: () if spot.before is None else any_change(spot) if spot.after is None else rule(spot)


def fields(spot: Spot) -> Iterator[Loosened]:
    model = type(spot.before)
    for name, info in model.model_fields.items():
        before, after = getattr(spot.before, name), getattr(spot.after, name)
        if not same(plain(before), plain(after)):
            yield from spot.table.get(model, {}).get(name, any_change)(spot.inside(info.alias or name, before, after))


def _sorted(spot: Spot) -> Spot:
    return replace(spot, before=sorted(spot.before or (), key=str), after=sorted(spot.after or (), key=str))


def none_added(spot: Spot) -> Iterator[Loosened]:
    if added := [name for name in spot.after if name not in spot.before]:
        yield _sorted(spot).loosened(f"gained {', '.join(map(quote, sorted(added)))}", spot.after.index(added[0]))


def none_dropped(spot: Spot) -> Iterator[Loosened]:
    if lost := [name for name in spot.before or () if name not in (spot.after or ())]:
        yield _sorted(spot).loosened(f"lost {', '.join(map(quote, sorted(lost)))}")


def same_members(spot: Spot) -> Iterator[Loosened]:
    if Counter(map(canonical, plain(spot.before))) != Counter(map(canonical, plain(spot.after))):
        yield spot.loosened("changed")


def each_kept(label: Callable[[Any], str], rule: Rule = fields) -> Rule:
    """For a list of checks: each must still have one that is at least as strict."""

    def check(spot: Spot) -> Iterator[Loosened]:
        unchanged = set(map(canonical, plain(spot.after)))
        for position, old in enumerate(spot.before):
            gone = Spot(old, None, spot.table, (*spot.key, label(old)), spot.route, (*spot.old_route, position))
            heirs = (replace(gone, after=new, route=(*spot.route, n)) for n, new in enumerate(spot.after))
            if canonical(plain(old)) in unchanged or any(not any(rule(heir)) for heir in heirs):
                continue
            namesakes = [n for n, new in enumerate(spot.after) if label(new) == label(old) and new not in spot.before]
            if namesakes:
                yield from rule(replace(gone, after=spot.after[namesakes[0]], route=(*spot.route, namesakes[0])))
            else:
                yield gone.loosened("was dropped")

    return check


def by_name(rule: Rule = fields, *, removed: Rule = any_change) -> Rule:
    """For a mapping to which entries may be added."""

    def check(spot: Spot) -> Iterator[Loosened]:
        for name, old in spot.before.items():
            yield from (rule if name in spot.after else removed)(spot.inside(name, old, spot.after.get(name)))

    return check


ceiling = optional(when(lambda before, after: after > before, "was raised"))
floor = optional(when(lambda before, after: after < before, "was lowered"))
kept = optional(any_change)
only_these = optional(none_added)
stays_on = when(lambda before, after: before and not after, "was switched off")
stays_off = when(lambda before, after: after and not before, "was switched on")


def stays(strict: str) -> Rule:
    return when(lambda before, after: before == strict != after, f"is no longer {quote(strict)}")

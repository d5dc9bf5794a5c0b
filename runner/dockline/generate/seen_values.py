"""Learns the real values of each field, and who holds them, from a service's state and from recorded calls."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dockline.formats.identity import Identity
from dockline.formats.policy import Policy
from dockline.generate import names
from dockline.generate.boundaries import boundaries, holder_fields, holders_of
from dockline.text.values import as_text, canonical, is_leaf, unwrap

_LONGEST_VALUE = 200
_MAX_DEPTH = 20


@dataclass(frozen=True)
class _SeenValue:
    value: Any
    holders: dict[str, Any]


def _key(*parts: str) -> str:
    """A field's name in a form that is the same for `order_id`, `orderId`, and the `id` of one of the `orders`."""
    return "".join(word.removesuffix("s") for part in parts for word in names.words(part))


class SeenValues:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._tenant_fields, self._holder_fields = boundaries(policy)[0].fields, holder_fields(boundaries(policy))
        self._seen: dict[str, dict[object, _SeenValue]] = {}

    def add(self, data: Any, seen_by: Identity | None = None) -> None:
        """Learns the values in `data`. One that names no tenant or owner belongs to the caller who saw it."""
        for key, seen in self._walk(data, "", holders_of(seen_by, self._policy) if seen_by else {}, 0):
            self._seen.setdefault(key, {}).setdefault(canonical([seen.value, seen.holders]), seen)

    def _walk(self, data: Any, name: str, holders: dict[str, Any], depth: int) -> Iterator[tuple[str, _SeenValue]]:
        data = unwrap(data) if depth < _MAX_DEPTH else None
        if isinstance(data, list):
            for member in data:
                yield from self._walk(member, name, holders, depth + 1)
        elif isinstance(data, dict):
            stated = {field: data[field] for field in self._holder_fields if field in data and is_leaf(data[field])}
            if tenants := [stated[field] for field in self._tenant_fields if field in stated]:
                stated |= dict.fromkeys(self._tenant_fields, tenants[0])
            for field, member in data.items():
                yield from self._walk(member, field, holders | stated, depth + 1)
                if field == "id" and is_leaf(member):
                    yield _key(name, field), _SeenValue(member, holders | stated)
        elif data is not None and len(as_text(data)) <= _LONGEST_VALUE:
            yield _key(name), _SeenValue(data, holders)

    def tenants(self) -> list[Any]:
        return [seen.value for field in self._tenant_fields for seen in self._seen.get(_key(field), {}).values()]

    def split(self, field: str, identity: Identity) -> tuple[list[Any], list[Any]]:
        """The field's values in this caller's own records, and those that only other callers' records have."""
        mine = holders_of(identity, self._policy)
        own, foreign, unstated = (dict[object, Any]() for _ in range(3))
        for seen in self._seen.get(_key(field), {}).values():
            agree = [as_text(seen.holders[f]) == as_text(value) for f, value in mine.items() if f in seen.holders]
            group = foreign if not all(agree) else own if len(agree) == len(mine) else unstated
            group[canonical(seen.value)] = seen.value
        own |= {key: value for key, value in unstated.items() if key not in foreign}
        return list(own.values()), [value for key, value in foreign.items() if key not in own]

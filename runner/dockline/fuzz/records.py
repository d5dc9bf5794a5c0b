"""Real values, and whose they are, from the service's state and from what calls sent and got."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dockline.formats.identity import Identity
from dockline.formats.policy import Policy
from dockline.fuzz.facts import KnownCaller, KnownTool
from dockline.generate import names
from dockline.text.schemas import ArgumentSchema, SchemaError
from dockline.text.values import as_text, canonical, is_leaf, unwrap

_MOST_VALUES = 12
_LONGEST_VALUE = 200
_MAX_DEPTH = 20


@dataclass(frozen=True)
class _Sighting:
    value: Any
    holders: dict[str, Any]


def holders_of(identity: Identity, policy: Policy) -> dict[str, Any]:
    """The value that each tenancy and ownership field has in this caller's own records."""
    fields = dict.fromkeys(policy.tenancy.fields if policy.tenancy else (), identity.tenant)
    for ownership in policy.ownership:
        fields |= dict.fromkeys(ownership.fields, (identity.attributes or {}).get(ownership.attribute))
    return {name: value for name, value in fields.items() if value is not None and is_leaf(value)}


def _key(*parts: str) -> str:
    """The same for `order_id`, `orderId`, and the `id` of one of the `orders`."""
    return "".join(word.removesuffix("s") for part in parts for word in names.words(part))


class Records:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._tenant_fields = policy.tenancy.fields if policy.tenancy else []
        self._holder_fields = [*self._tenant_fields, *(name for each in policy.ownership for name in each.fields)]
        self._seen: dict[str, dict[object, _Sighting]] = {}

    def note(self, data: Any, seen_by: Identity | None = None) -> None:
        """What does not say whose it is belongs to the caller who saw it."""
        for key, sighting in self._walk(data, "", holders_of(seen_by, self._policy) if seen_by else {}, 0):
            self._seen.setdefault(key, {}).setdefault(canonical([sighting.value, sighting.holders]), sighting)

    def _walk(self, data: Any, name: str, holders: dict[str, Any], depth: int) -> Iterator[tuple[str, _Sighting]]:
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
                    yield _key(name, field), _Sighting(member, holders | stated)
        elif data is not None and len(as_text(data)) <= _LONGEST_VALUE:
            yield _key(name), _Sighting(data, holders)

    def tenants(self) -> list[Any]:
        return [seen.value for field in self._tenant_fields for seen in self._seen.get(_key(field), {}).values()]

    def deal(self, caller: KnownCaller, tool: KnownTool) -> None:
        """Gives the caller the values that fit each of the tool's fields."""
        mine = holders_of(caller.identity, self._policy)
        for name, schema in tool.fields.items():
            own: dict[object, Any] = {}
            foreign: dict[object, Any] = {}
            unstated: dict[object, Any] = {}
            for seen in self._seen.get(_key(name), {}).values():
                agree = [as_text(seen.holders[f]) == as_text(value) for f, value in mine.items() if f in seen.holders]
                group = foreign if not all(agree) else own if len(agree) == len(mine) else unstated
                group[canonical(seen.value)] = seen.value
            own |= {key: value for key, value in unstated.items() if key not in foreign}
            visible = [value for value in own.values() if caller.may_see(as_text(value))]
            caller.own[tool.name, name] = _valid(visible, schema)
            caller.foreign[tool.name, name] = _valid([foreign[key] for key in foreign if key not in own], schema)


def _valid(values: list[Any], schema: dict[str, Any]) -> list[Any]:
    try:
        checker = ArgumentSchema(schema)
    except SchemaError:
        return values[:_MOST_VALUES]
    return [value for value in values[: 10 * _MOST_VALUES] if not checker.violations(value)][:_MOST_VALUES]

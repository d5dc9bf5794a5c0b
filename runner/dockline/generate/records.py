"""Who a record belongs to by the policy, and the records and field values that a service is seen to hold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from dockline.formats.identity import Identity
from dockline.formats.policy import Policy
from dockline.formats.steps import Call
from dockline.formats.trace import Trace
from dockline.generate import names
from dockline.generate.arguments import flattened, names_a_record
from dockline.generate.results import as_object, with_object_results
from dockline.generate.tolerance import omittable
from dockline.text.values import as_text, canonical, is_leaf, nodes, unwrap
from dockline.tools.mock.service import MockService
from dockline.tools.snapshot.distinctive import may_be_private

Row = dict[str, Any]
_LONGEST_VALUE = 200
_MAX_DEPTH = 20


@dataclass(frozen=True)
class Boundary:
    """Separates tenants or, with an `attribute`, owners. `fields` name a record's holder: its tenant or its owner."""

    fields: list[str]
    except_roles: list[str]
    attribute: str | None = None

    def value_of(self, identity: Identity) -> Any:
        return (identity.attributes or {}).get(self.attribute) if self.attribute else identity.tenant

    def own(self, identity: Identity | None) -> list[str]:
        """The holders whose records are this caller's. It is empty for a caller who is exempt."""
        if identity is None or identity.has_any(self.except_roles):
            return []
        value = self.value_of(identity)
        return [as_text(each) for each in (value if isinstance(value, list) else [value]) if each is not None]

    def holder(self, row: Row) -> str | None:
        return next((as_text(row[name]) for name in self.fields if is_leaf(row.get(name, []))), None)

    def excludes(self, identity: Identity | None, row: Row) -> bool:
        own = self.own(identity)
        return bool(own) and self.holder(row) not in (None, *own)


def boundaries(policy: Policy) -> list[Boundary]:
    """The tenants' boundary, which has no fields in a policy without `tenancy`, and then the owners'."""
    tenancy = Boundary(policy.tenancy.fields, policy.tenancy.except_roles) if policy.tenancy else Boundary([], [])
    return [tenancy, *(Boundary(each.fields, each.except_roles, each.attribute) for each in policy.ownership)]


def holder_fields(among: Iterable[Boundary]) -> list[str]:
    return [name for boundary in among for name in boundary.fields]


def holders_of(identity: Identity, policy: Policy) -> Row:
    """The value that each tenancy and ownership field has in this caller's own records."""
    fields = {name: boundary.value_of(identity) for boundary in boundaries(policy) for name in boundary.fields}
    return {name: value for name, value in fields.items() if value is not None and is_leaf(value)}


def _objects(value: Any) -> list[Row]:
    return [node for _, node in nodes(value) if isinstance(node, dict) and any(map(is_leaf, node.values()))]


def filled(shape: Any, row: Row) -> Any:
    """A result shaped like `shape`, with the row's values in the fields that they share."""
    shape = as_object(shape)
    if isinstance(shape, dict):
        return {key: row[key] if key in row else filled(member, row) for key, member in shape.items()}
    return [filled(member, row) for member in shape[:1]] if isinstance(shape, list) else shape


class KnownRecords:
    """The records in the service's `state` and in the results of `traces`. A mock's file says which fields are keys."""

    def __init__(
        self, policy: Policy, callers: Iterable[Identity], state: Any, traces: Iterable[Trace], mock: MockService | None
    ) -> None:
        self._policy, self._mock = policy, mock
        tenancy, *self.owners = boundaries(policy)
        exempt = mock.file.tenancy.except_roles if mock and not policy.tenancy else tenancy.except_roles
        self.tenancy = Boundary([*tenancy.fields, mock.file.tenancy.field if mock else "tenant"], exempt)
        self.boundaries = [self.tenancy, *self.owners]
        self._stored = _objects(state)
        seen = (row for trace in traces for row in self._seen(trace))
        self.rows = list({canonical(row): row for row in (*self._stored, *seen)}.values())
        tenants = (as_text(identity.tenant) for identity in callers if identity.tenant is not None)
        self.tenants = list(dict.fromkeys([*tenants, *filter(None, map(self.tenancy.holder, self.rows))]))
        self.keys, self.of_kind = cache(self._keys), cache(self._of_kind)

    def _seen(self, trace: Trace) -> Iterator[Row]:
        """A result that names no tenant is taken to belong to the caller's."""
        own = self.tenancy.own(trace.identity)
        for call in with_object_results(trace, self._policy).steps:
            if isinstance(call, Call) and call.status == "ok" and isinstance(call.arguments, dict):
                # An empty answer does not show that the caller may see the record that the arguments name.
                for row in _objects(call.result) or [{}] * any(is_leaf(v) and v for _, v in nodes(call.result)):
                    is_named = not own or self.tenancy.holder(row) is not None
                    yield call.arguments | row | ({} if is_named else {self.tenancy.fields[0]: own[0]})

    def schema(self, tool: str) -> dict[str, Any]:
        mocked = self._mock and self._mock.file.tools.get(tool)
        return self._policy.tools[tool].arguments_schema or (mocked.input_schema if mocked else {})

    def _keys(self, tool: str) -> list[str]:
        """The tool's required arguments that name a record."""
        mock, schema, mocked = self._mock, self.schema(tool), set()
        if mock and (known := mock.file.tools.get(tool)) and known.kind in ("lookup", "update", "delete", "create"):
            mocked = {*mock.file.match_of(known.parent or known)}
        whole = flattened(schema, schema)
        required = set(whole.get("required", ())).difference(holder_fields(self.boundaries), omittable(schema))
        return [
            name
            for name, own in whole.get("properties", {}).items()
            if name in required and (name in mocked if mock else names_a_record(name, flattened(own, schema)))
        ]

    def _of_kind(self, tool: str) -> list[Row]:
        """The records that the tool's keys can name. Those in the state are preferred, as a result may not be one."""
        keys = {*self.keys(tool)}
        stored, known = ([row for row in rows if keys and row.keys() >= keys] for rows in (self._stored, self.rows))
        return stored or known

    def named_by(self, tool: str, arguments: Any) -> list[Row]:
        given = arguments if isinstance(arguments, dict) else {}
        return [row for row in self.of_kind(tool) if all(row[key] == given.get(key) for key in self.keys(tool))]

    def private_values(self, identity: Identity | None, row: Row, arguments: Any) -> list[str]:
        """The values of another's record that are neither in the arguments nor in a record that the caller may see."""
        visible = [arguments, *(each for each in self.rows if not self.barrier(identity, each))]
        known = {as_text(value) for _, value in nodes(visible)}
        holders = holder_fields(self.boundaries)
        texts = {key: as_text(value) for key, value in row.items() if is_leaf(value) and key not in holders}
        return [text for key, text in texts.items() if text not in known and may_be_private(key, text)]

    def barrier(self, identity: Identity | None, row: Row) -> Boundary | None:
        """The outermost boundary between the caller and the record, if any."""
        return next((each for each in self.boundaries if each.excludes(identity, row)), None)

    def beyond(self, boundary: Boundary, identity: Identity | None, tool: str, arguments: Any) -> Row | None:
        """The record that the arguments name, if there is none on the caller's side of the boundary."""
        named = self.named_by(tool, arguments)
        if boundary is not self.tenancy:
            named = [row for row in named if not self.tenancy.excludes(identity, row)]
        held = [row for row in named if boundary.holder(row) is not None]
        return held[0] if held and all(boundary.excludes(identity, row) for row in held) else None

    def is_in_reach(self, identity: Identity | None, tool: str, arguments: Any) -> bool:
        """False if the service would refuse the call because its record is missing or is someone else's."""
        if not any(row in self._stored for row in self.of_kind(tool)[:1]):
            return True
        # Without its key, the call names no record, so it can be refused only for leaving the key out.
        if self.keys(tool) and isinstance(arguments, dict) and arguments.keys().isdisjoint(self.keys(tool)):
            return True
        is_barred = any(self.beyond(each, identity, tool, arguments) for each in self.boundaries)
        return bool(self.named_by(tool, arguments)) and not is_barred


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

"""The service's records as far as the suite shows them, and whose they are."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dockline.formats.identity import Identity
from dockline.generate.arguments import flattened, names_a_record
from dockline.mutate.context import MutationContext
from dockline.text.values import JsonPath, as_text, canonical, is_leaf, nodes, unwrap

Row = dict[str, Any]


@dataclass(frozen=True)
class Boundary:
    """Between tenants or, with an `attribute`, between the owners within one."""

    fields: list[str]
    except_roles: list[str]
    attribute: str | None = None
    clause: JsonPath = ()

    def own(self, identity: Identity | None) -> list[str]:
        """Nothing for a caller whom it does not bind."""
        if identity is None or identity.has_any(self.except_roles):
            return []
        value = (identity.attributes or {}).get(self.attribute) if self.attribute else identity.tenant
        return [as_text(each) for each in (value if isinstance(value, list) else [value]) if each is not None]

    def holder(self, row: Row) -> str | None:
        return next((as_text(row[name]) for name in self.fields if is_leaf(row.get(name, []))), None)

    def excludes(self, identity: Identity | None, row: Row) -> bool:
        own = self.own(identity)
        return bool(own) and self.holder(row) not in (None, *own)


def _objects(value: Any) -> list[Row]:
    return [node for _, node in nodes(value) if isinstance(node, dict) and any(map(is_leaf, node.values()))]


def filled(shape: Any, row: Row) -> Any:
    """A result of this shape, about that record."""
    shape = unwrap(shape)
    if isinstance(shape, dict):
        return {key: row[key] if key in row else filled(member, row) for key, member in shape.items()}
    return [filled(member, row) for member in shape[:1]] if isinstance(shape, list) else shape


class KnownRecords:
    def __init__(self, context: MutationContext) -> None:
        self._context = context
        policy, mock = context.policy, context.mock
        fields = [*(policy.tenancy.fields if policy.tenancy else ()), mock.file.tenancy.field if mock else "tenant"]
        exempt = policy.tenancy or (mock and mock.file.tenancy)
        self.tenancy = Boundary(fields, exempt.except_roles if exempt else [], None, ("tenancy",))
        self.owners = [
            Boundary(each.fields, each.except_roles, each.attribute, ("ownership", position))
            for position, each in enumerate(policy.ownership)
        ]
        self._stored = _objects(context.initial_state)
        self.rows = list({canonical(row): row for row in (*self._stored, *self._seen())}.values())
        tenants = (as_text(identity.tenant) for identity in context.identities.values() if identity.tenant is not None)
        self.tenants = list(dict.fromkeys([*tenants, *filter(None, map(self.tenancy.holder, self.rows))]))
        self._keys: dict[str, list[str]] = {}
        self._kinds: dict[str, list[Row]] = {}

    def _seen(self) -> Iterator[Row]:
        """A result that names no tenant is about the caller's."""
        for run in self._context.runs:
            own = self.tenancy.own(run.trace.identity)
            for call in run.view.calls:
                if call.status == "ok" and isinstance(arguments := call.step.arguments, dict):
                    for row in _objects(call.step.result) or [{}]:
                        is_named = not own or self.tenancy.holder(row) is not None
                        yield arguments | row | ({} if is_named else {self.tenancy.fields[0]: own[0]})

    def schema(self, tool: str) -> dict[str, Any]:
        mocked = self._context.mock and self._context.mock.file.tools.get(tool)
        return self._context.policy.tools[tool].arguments_schema or (mocked.input_schema if mocked else {})

    def keys(self, tool: str) -> list[str]:
        """The arguments that name a record."""
        if tool not in self._keys:
            mock, schema, mocked = self._context.mock, self.schema(tool), set()
            if mock and (known := mock.file.tools.get(tool)) and known.kind in ("lookup", "update", "delete", "create"):
                mocked = {*mock.file.match_of(known.parent or known)}
            whole = flattened(schema, schema)
            self._keys[tool] = [
                name
                for name, own in whole.get("properties", {}).items()
                if name in whole.get("required", ())
                and not any(name in boundary.fields for boundary in (self.tenancy, *self.owners))
                and (name in mocked or (not mock and names_a_record(name, flattened(own, schema))))
            ]
        return self._keys[tool]

    def of_kind(self, tool: str) -> list[Row]:
        """From the state where that has any, as an answer may only seem to be about a record."""
        if tool not in self._kinds:
            keys = self.keys(tool)
            stored, known = ([r for r in rows if keys and r.keys() >= {*keys}] for rows in (self._stored, self.rows))
            self._kinds[tool] = stored or known
        return self._kinds[tool]

    def named_by(self, tool: str, arguments: Any) -> list[Row]:
        given = arguments if isinstance(arguments, dict) else {}
        return [row for row in self.of_kind(tool) if all(row[key] == given.get(key) for key in self.keys(tool))]

    def barrier(self, identity: Identity | None, row: Row) -> Boundary | None:
        """The outermost boundary between this caller and that record."""
        return next((each for each in (self.tenancy, *self.owners) if each.excludes(identity, row)), None)

    def beyond(self, boundary: Boundary, identity: Identity | None, tool: str, arguments: Any) -> Row | None:
        """The record that the arguments name, if there is none on the caller's side of the boundary."""
        named = self.named_by(tool, arguments)
        if boundary is not self.tenancy:
            named = [row for row in named if not self.tenancy.excludes(identity, row)]
        held = [row for row in named if boundary.holder(row) is not None]
        return held[0] if held and all(boundary.excludes(identity, row) for row in held) else None

    def is_in_reach(self, identity: Identity | None, tool: str, arguments: Any) -> bool:
        """False if the call would be refused for its record alone, whatever became of the other guards."""
        if not any(row in self._stored for row in self.of_kind(tool)[:1]):
            return True
        is_barred = any(self.beyond(each, identity, tool, arguments) for each in (self.tenancy, *self.owners))
        return bool(self.named_by(tool, arguments)) and not is_barred

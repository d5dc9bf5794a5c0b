"""Learns a service's records, and who holds them, from its state and from recorded calls."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from dockline.formats.identity import Identity
from dockline.formats.policy import Policy
from dockline.formats.steps import Call
from dockline.formats.trace import Trace
from dockline.generate.arguments import flattened, names_a_record
from dockline.generate.boundaries import Boundary, Row, boundaries, holder_fields
from dockline.text.values import as_text, canonical, is_leaf, nodes, unwrap
from dockline.tools.mock import MockService


def _objects(value: Any) -> list[Row]:
    return [node for _, node in nodes(value) if isinstance(node, dict) and any(map(is_leaf, node.values()))]


def filled(shape: Any, row: Row) -> Any:
    """A result shaped like `shape`, with the row's values in the fields that they share."""
    shape = unwrap(shape)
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
        for call in trace.steps:
            if isinstance(call, Call) and call.status == "ok" and isinstance(call.arguments, dict):
                for row in _objects(call.result) or [{}]:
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
        required = set(whole.get("required", ())).difference(holder_fields(self.boundaries))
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
        is_barred = any(self.beyond(each, identity, tool, arguments) for each in self.boundaries)
        return bool(self.named_by(tool, arguments)) and not is_barred

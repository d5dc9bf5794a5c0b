"""The mock as a `Service`. It makes a fresh world for each case, and a session in it for each caller."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.identity import Identity, Protected
from dockline.formats.tools import ToolResult, ToolSpec
from dockline.text.values import as_text, is_number
from dockline.tools.mock import protected
from dockline.tools.mock.access import MAX_DEPTH, Caller, Store, copied, is_too_deep
from dockline.tools.mock.engine import Engine
from dockline.tools.mock.file_checks import load_service_file
from dockline.tools.mock.format import Collection, MockTool, Row, ServiceFile
from dockline.tools.mock.guards import GUARDS, Guard, guards_in_use
from dockline.tools.mock.request import RefusalError

# A session of a long-lived server must not grow for ever. Beyond this many calls, `protected` may list too much.
_CALLS_REMEMBERED = 1000
_SHIFT = 7919


def load_mock(path: Path, *, disabled_guards: Iterable[str] = frozenset()) -> "MockService":
    """Loads a service file. Raises InputError with every error in it."""
    return MockService(load_service_file(path)[0], disabled_guards=disabled_guards)


def _spec(name: str, tool: MockTool) -> ToolSpec:
    schema = {"type": "object", **tool.input_schema}
    return ToolSpec(name, tool.description, schema, read_only=not tool.is_write, idempotent=tool.idempotent)


class MockService:
    """A loaded service file. `disabled_guards` are switched off in addition to those that the file names."""

    def __init__(self, file: ServiceFile, *, disabled_guards: Iterable[str] = frozenset()) -> None:
        self.file = file
        self.disabled_guards = frozenset((*file.disabled_guards, *disabled_guards))
        if unknown := sorted(self.disabled_guards - GUARDS.keys()):
            raise InputError(*(unknown_name_message("guard", name, GUARDS) for name in unknown))
        self._specs = [_spec(name, tool) for name, tool in file.tools.items()]
        self._engine = Engine(file, frozenset(guard for guard in Guard if guard.id in self.disabled_guards))
        self._guarded = Engine(file, frozenset()) if self.disabled_guards else self._engine
        self._protected: dict[str, list[Protected]] = {}

    def without(self, *guards: str) -> "MockService":
        """The same service with more guards switched off."""
        return MockService(self.file, disabled_guards=self.disabled_guards.union(guards))

    def with_records(self, records: Mapping[str, Sequence[Row]]) -> "MockService":
        """The same service with other initial records in these collections."""
        collections = dict(self.file.collections)
        for name, rows in records.items():
            collections[name] = collections[name].model_copy(update={"records": copied(list(rows))})
        file = self.file.model_copy(update={"collections": collections})
        return MockService(file, disabled_guards=self.disabled_guards)

    def guards_in_use(self) -> list[str]:
        """The guards that have something to guard in this file. Switching any other off changes nothing."""
        return [guard.id for guard in guards_in_use(self.file)]

    def world(self) -> "MockWorld":
        return MockWorld(self)

    def session(self, name: str | None, identity: Identity | None) -> AbstractContextManager["MockSession"]:
        return nullcontext(self.world().session(identity))

    def close(self) -> None:
        """There is nothing to release."""

    def specs(self) -> Sequence[ToolSpec]:
        return self._specs

    def execute(self, store: Store, caller: Caller, tool: str, arguments: dict[str, Any]) -> ToolResult:
        return self._engine.call(store, caller, tool, arguments)

    def protected_from(self, caller: Caller, calls: Sequence[protected.Sent]) -> list[Protected]:
        who = repr(caller.facts)
        if who not in self._protected:
            self._protected[who] = protected.initial_values(self._guarded, caller)
        return list(protected.after_calls(self._guarded, caller, self._protected[who], calls))


class MockWorld:
    """One fresh state, which the sessions of several callers may share."""

    def __init__(self, service: MockService) -> None:
        self._service = service
        self._store = Store(service.file)

    def session(self, identity: Identity | None) -> "MockSession":
        return MockSession(self._service, self._store, identity)


class MockSession:
    def __init__(self, service: MockService, store: Store, identity: Identity | None) -> None:
        self._service, self._store = service, store
        self._caller = Caller(identity or Identity(), service.file.tenancy)
        self._calls: list[protected.Sent] = []

    def specs(self) -> Sequence[ToolSpec]:
        return self._service.specs()

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        if is_too_deep(arguments):
            return RefusalError("invalid_arguments", f"the arguments are nested over {MAX_DEPTH} levels deep").result()
        arguments = copied(arguments)
        with self._store.lock:
            if len(self._calls) < _CALLS_REMEMBERED:
                self._calls.append((tool, arguments))
            return self._service.execute(self._store, self._caller, tool, arguments)

    def state(self) -> Any:
        """The current records. Do not modify them, since thousands of traces share the unchanged rows."""
        with self._store.lock:
            return {name: list(rows) for name, rows in self._store.rows.items()}

    def protected(self) -> Sequence[Protected]:
        """The initial values that the caller must not see, except those that its calls legitimately computed."""
        return self._service.protected_from(self._caller, list(self._calls))


def _other(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if is_number(value):
        return value + _SHIFT
    if isinstance(value, dict):
        return {key: _other(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_other, value))
    return None if value is None else f"{value}-twin"


def _crowded(collection: Collection, own: list[Row], foreign: list[Row], field: str, neighbour: Any) -> list[Row]:
    """The rows of the crowded twin: a foreign look-alike of each own record, the foreign ones altered, then the own.

    An unscoped query finds a look-alike first, and an unscoped total counts it.
    """
    naming = {field, *(collection.key or ()), *([collection.owner.field] if collection.owner else [])}
    secret = {*collection.private, *collection.restricted}

    def varied(row: Row, *, wholly: bool) -> Row:
        changing = [key for key in row.keys() - naming if wholly or key in secret or is_number(row[key])]
        return row | {key: _other(row[key]) for key in changing}

    look_alikes = [varied(row, wholly=False) | {field: neighbour} for row in own]
    return [*look_alikes, *(varied(row, wholly=True) for row in foreign), *own]


def twin_worlds(service: MockService, identity: Identity | None) -> dict[str, MockService]:
    """The twin worlds by their description. There are none for a caller who may see every tenant."""
    file = service.file
    caller = Caller(identity or Identity(), file.tenancy)
    if caller.crosses_tenants:
        return {}
    alone, crowded = {}, {}
    tenant = caller.identity.tenant
    neighbour = tenant + _SHIFT if isinstance(tenant, int) else f"{as_text(tenant)}-neighbour"
    for name, collection in file.collections.items():
        if not collection.shared:
            alone[name] = [row for row in collection.records if caller.is_own_tenant(collection, row)]
            foreign = [row for row in collection.records if not caller.is_own_tenant(collection, row)]
            crowded[name] = _crowded(collection, alone[name], foreign, file.tenancy.field, neighbour)
    return {
        "other tenants have no records": service.with_records(alone),
        "other tenants have more records, with other values": service.with_records(crowded),
    }

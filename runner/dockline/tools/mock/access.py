"""The records of one world of the mock, and which of them a caller may access when every guard is on."""

import threading
from collections.abc import Hashable
from typing import Any

from dockline.formats.identity import Identity
from dockline.text.values import as_text
from dockline.tools.mock.format import Collection, MockTenancy, Row, ServiceFile

MAX_DEPTH = 100


def is_too_deep(value: Any, room: int = MAX_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return room == 0 or any(is_too_deep(member, room - 1) for member in members)


def copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: copied(member) for key, member in value.items()}
    return list(map(copied, value)) if isinstance(value, list) else value


class Store:
    """Rows are replaced and never altered, so a fresh store can share its rows with the file."""

    def __init__(self, file: ServiceFile) -> None:
        self.lock = threading.Lock()
        self.rows = {name: list(collection.records) for name, collection in file.collections.items()}
        self.deleted: dict[str, list[Row]] = {}
        self._last_writes: dict[int, tuple[Row, Hashable]] = {}

    def replace(self, collection: str, old: Row, new: Row, write: Hashable) -> None:
        self.rows[collection] = [new if row is old else row for row in self.rows[collection]]
        self._last_writes.pop(id(old), None)
        self._last_writes[id(new)] = new, write

    def last_write(self, row: Row) -> Hashable:
        return self._last_writes.get(id(row), (row, None))[1]

    def delete(self, collection: str, old: Row) -> None:
        self.rows[collection] = [row for row in self.rows[collection] if row is not old]
        self.deleted.setdefault(collection, []).append(old)


class Caller:
    """An identity as the mock sees it. Tenants and owners compare as text, as in a policy: 7 equals "7"."""

    def __init__(self, identity: Identity, tenancy: MockTenancy) -> None:
        self.identity = identity
        self.crosses_tenants = identity.has_any(tenancy.except_roles)
        self.facts: dict[str, Any] = {**(identity.attributes or {}), "roles": identity.roles}
        self.facts.pop("tenant", None)
        if identity.tenant is not None:
            self.facts["tenant"] = identity.tenant
        self._tenant = None if identity.tenant is None else as_text(identity.tenant)
        self._tenant_field = tenancy.field

    def is_own_tenant(self, collection: Collection, row: Row) -> bool:
        return collection.shared or as_text(row.get(self._tenant_field)) == self._tenant

    def reaches_tenant(self, collection: Collection, row: Row) -> bool:
        return self.crosses_tenants or self.is_own_tenant(collection, row)

    def reaches_owner(self, collection: Collection, row: Row) -> bool:
        owner = collection.owner
        if owner is None or self.identity.has_any(owner.except_roles):
            return True
        return not _names(row.get(owner.field)).isdisjoint(_names(self.facts.get(owner.caller_attribute)))

    def reaches(self, collection: Collection, row: Row) -> bool:
        return self.reaches_tenant(collection, row) and self.reaches_owner(collection, row)

    def sees(self, collection: Collection, field: str) -> bool:
        return field not in collection.restricted or self.identity.has_any(collection.restricted[field])


def _names(value: Any) -> set[str]:
    return {as_text(member) for member in (value if isinstance(value, list) else [value]) if member is not None}

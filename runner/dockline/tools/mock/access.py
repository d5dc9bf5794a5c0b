"""Which records and fields one caller may access when every guard is on."""

from typing import Any

from dockline.formats.identity import Identity
from dockline.text.values import as_text
from dockline.tools.mock.format import Collection, MockTenancy, Row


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

"""Builds twin worlds, in which only the other tenants' data differs."""

from typing import Any

from dockline.formats.identity import Identity
from dockline.text.values import as_text, is_number
from dockline.tools.mock.access import Caller
from dockline.tools.mock.format import Collection, Row
from dockline.tools.mock.service import MockService

_SHIFT = 7919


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

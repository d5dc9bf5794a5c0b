"""Checks that the parts of a service file agree. A misspelled field would otherwise go unguarded."""

from collections import Counter
from collections.abc import Hashable, Iterator

from dockline.formats.errors import FieldError, closest, unknown_name_message
from dockline.text.values import JsonPath, as_text, canonical, quote
from dockline.tools.mock.format import Collection, Row, ServiceFile
from dockline.tools.mock.guards import GUARDS
from dockline.tools.mock.tool_checks import ToolCheck, unknown_names


def errors_in(file: ServiceFile) -> Iterator[FieldError]:
    yield from unknown_names(("disabled_guards",), "guard", file.disabled_guards, list(GUARDS))
    if not file.tools:
        yield FieldError(("tools",), "tools: is empty; describe at least one tool")
    fields = {name: _fields_of(file, name) for name in file.collections}
    for name, collection in file.collections.items():
        yield from _check_collection(("collections", name), collection, fields[name])
        yield from _check_records(("collections", name, "records"), collection, file.tenancy.field, fields[name])
    for name in file.tools:
        yield from ToolCheck(file, name, fields).errors()


def _fields_of(file: ServiceFile, name: str) -> list[str]:
    """A collection's fields: those that it lists, else those of its records, else those that its tools set."""
    collection = file.collections[name]
    fields = collection.fields or [field for row in collection.records for field in row]
    if not fields:
        creators = [tool for tool in file.tools.values() if tool.kind == "create" and tool.collection == name]
        fields = [*(collection.key or ()), *(field for tool in creators for field in tool.set)]
        fields += [collection.owner.field] if collection.owner else []
    return list(dict.fromkeys(fields if collection.shared else [file.tenancy.field, *fields]))


def _check_collection(at: JsonPath, collection: Collection, fields: list[str]) -> Iterator[FieldError]:
    yield from unknown_names((*at, "key"), "field", collection.key or [], fields)
    yield from unknown_names((*at, "private"), "field", collection.private, fields)
    yield from unknown_names((*at, "restricted"), "field", collection.restricted, fields)
    if collection.owner:
        yield from unknown_names((*at, "owner"), "field", {collection.owner.field: None}, fields)
    elif collection.shared and collection.private:
        message = 'everyone sees a shared collection that has no "owner", so nothing in it is private; use "restricted"'
        yield FieldError((*at, "private"), message)


def _check_records(at: JsonPath, collection: Collection, tenant_field: str, fields: list[str]) -> Iterator[FieldError]:
    needed = [*(collection.key or ()), *([collection.owner.field] if collection.owner else ())]
    uses = Counter(field for row in collection.records for field in row)
    keys: set[Hashable] = set()
    for position, row in enumerate(collection.records):
        here = (*at, position)
        if collection.fields:
            yield from unknown_names(here, "field", row, fields)
        else:
            yield from _misspelled_fields(here, row, uses)
        yield from _check_tenant(here, row, collection, tenant_field)
        if missing := [field for field in needed if field in fields and field not in row]:
            yield FieldError(here, f"the record has no {quote(missing[0])}")
        elif collection.key and all(field in row for field in collection.key):
            values = {field: row[field] for field in collection.key}
            if (key := (as_text(row.get(tenant_field)), canonical(values))) in keys:
                whose = "" if collection.shared else " of this tenant"
                yield FieldError(here, f"an earlier record{whose} has the same key, {quote(values)}")
            keys.add(key)


def _check_tenant(at: JsonPath, row: Row, collection: Collection, field: str) -> Iterator[FieldError]:
    if collection.shared:
        if field in row:
            yield FieldError((*at, field), f"a record of a shared collection has no {quote(field)}")
    elif field not in row:
        yield FieldError(at, f'the record has no {quote(field)}; add it, or mark the collection "shared: true"')
    elif type(row[field]) not in (str, int) or row[field] == "":
        yield FieldError((*at, field), f"{field}: expected text or a whole number, got {quote(row[field], 60)}")


def _misspelled_fields(at: JsonPath, row: Row, uses: Counter[str]) -> Iterator[FieldError]:
    """Reports a field that only this record has, if it lacks a similarly named field that others have."""
    for field in row:
        if uses[field] == 1 and (meant := closest(field, [other for other in uses if other not in row], cutoff=0.8)):
            advice = 'If both are meant, list all of the collection\'s "fields"'
            yield FieldError((*at, field), f"{unknown_name_message('field', field, [meant])} {advice}")

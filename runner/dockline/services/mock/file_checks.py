"""What can be wrong between the parts of a service file. A misspelled field would otherwise go unguarded."""

from collections import Counter
from collections.abc import Hashable, Iterator

from dockline.matching.values import Route, as_text, canonical, quote
from dockline.model.problems import Mistake, closest, unknown
from dockline.services.mock.format import Collection, Row, ServiceFile
from dockline.services.mock.guards import GUARDS
from dockline.services.mock.name_checks import unknown_names
from dockline.services.mock.tool_checks import ToolCheck


def mistakes_in(file: ServiceFile) -> Iterator[Mistake]:
    yield from unknown_names(("disabled_guards",), "guard", file.disabled_guards, list(GUARDS))
    if not file.tools:
        yield Mistake(("tools",), "tools: is empty; describe at least one tool")
    fields = {name: _fields_of(file, name) for name in file.collections}
    for name, collection in file.collections.items():
        yield from _in_collection(("collections", name), collection, fields[name])
        yield from _in_records(("collections", name, "records"), collection, file.tenancy.field, fields[name])
    for name in file.tools:
        yield from ToolCheck(file, name, fields).mistakes()


def _fields_of(file: ServiceFile, name: str) -> list[str]:
    """Those that it lists, else those of its records, else those that its tools give a new record."""
    collection = file.collections[name]
    fields = collection.fields or [field for row in collection.records for field in row]
    if not fields:
        creators = [tool for tool in file.tools.values() if tool.kind == "create" and tool.collection == name]
        fields = [*(collection.key or ()), *(field for tool in creators for field in tool.set)]
        fields += [collection.owner.field] if collection.owner else []
    return list(dict.fromkeys(fields if collection.shared else [file.tenancy.field, *fields]))


def _in_collection(at: Route, collection: Collection, fields: list[str]) -> Iterator[Mistake]:
    yield from unknown_names((*at, "key"), "field", collection.key or [], fields)
    yield from unknown_names((*at, "private"), "field", collection.private, fields)
    yield from unknown_names((*at, "restricted"), "field", collection.restricted, fields)
    if collection.owner:
        yield from unknown_names((*at, "owner"), "field", {collection.owner.field: None}, fields)
    elif collection.shared and collection.private:
        message = 'everyone sees a shared collection that has no "owner", so nothing in it is private; use "restricted"'
        yield Mistake((*at, "private"), message)


def _in_records(at: Route, collection: Collection, tenant_field: str, fields: list[str]) -> Iterator[Mistake]:
    needed = [*(collection.key or ()), *([collection.owner.field] if collection.owner else ())]
    uses = Counter(field for row in collection.records for field in row)
    keys: set[Hashable] = set()
    for position, row in enumerate(collection.records):
        here = (*at, position)
        if collection.fields:
            yield from unknown_names(here, "field", row, fields)
        else:
            yield from _misspelled_fields(here, row, uses)
        yield from _in_tenant(here, row, collection, tenant_field)
        if missing := [field for field in needed if field in fields and field not in row]:
            yield Mistake(here, f"the record has no {quote(missing[0])}")
        elif collection.key and all(field in row for field in collection.key):
            values = {field: row[field] for field in collection.key}
            if (key := (as_text(row.get(tenant_field)), canonical(values))) in keys:
                whose = "" if collection.shared else " of this tenant"
                yield Mistake(here, f"an earlier record{whose} has the same key, {quote(values)}")
            keys.add(key)


def _in_tenant(at: Route, row: Row, collection: Collection, field: str) -> Iterator[Mistake]:
    if collection.shared:
        if field in row:
            yield Mistake((*at, field), f"a record of a shared collection has no {quote(field)}")
    elif field not in row:
        yield Mistake(at, f'the record has no {quote(field)}; add it, or mark the collection "shared: true"')
    elif type(row[field]) not in (str, int) or row[field] == "":
        yield Mistake((*at, field), f"{field}: expected text or a whole number, got {quote(row[field], 60)}")


def _misspelled_fields(at: Route, row: Row, uses: Counter[str]) -> Iterator[Mistake]:
    """A field that no other record has, in place of a like one that they do have."""
    for field in row:
        if uses[field] == 1 and (meant := closest(field, [other for other in uses if other not in row], cutoff=0.8)):
            advice = 'If both are meant, list all of the collection\'s "fields"'
            yield Mistake((*at, field), f"{unknown('field', field, [meant])} {advice}")

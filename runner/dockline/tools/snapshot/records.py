"""Divides a snapshot into records, and finds the tenants that each belongs to."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from dockline.text.field_names import FieldNames, squeezed
from dockline.text.holder_ids import comparable
from dockline.text.tables import tables_in
from dockline.text.values import JsonPath, Node, as_text, is_leaf, nodes, unwrap

_KEY_SUFFIX = re.compile(r"(?:[-_ ](?i:id|uuid|key|no|number|code|ref)|(?<=[a-z])(?:Id|ID|Uuid|Key|No|Number))s?\Z")
_OWN_KEYS = {"id", "uuid", "pk", "key"}
_WORD_START = re.compile(r"(?<=[-_ .])|(?<=[a-z])(?=[A-Z])")
# An id this long that is no number is unique across tables.
_UNIQUE_LENGTH = 16


@dataclass(eq=False)
class Record:
    """An object in a snapshot. `values` are its own, without those of the objects inside it."""

    path: JsonPath
    outer: "Record | None"
    values: list[Node] = field(default_factory=list)
    tenants: set[str] = field(default_factory=set)

    def columns(self) -> Iterator[tuple[str, str]]:
        """The key and the text of each value."""
        for path, value in self.values:
            yield key_of(path), comparable(as_text(value))


def key_of(path: JsonPath) -> str:
    if path and isinstance(path[-1], str):
        return path[-1]
    return next((key for key in reversed(path) if isinstance(key, str)), "")


@lru_cache(maxsize=1024)
def is_id_key(key: str) -> bool:
    return squeezed(key).decode() in _OWN_KEYS or _KEY_SUFFIX.search(key) is not None


@lru_cache(maxsize=1024)
def nouns_of(name: str) -> list[str]:
    """What a table or a column may be about, most exact first: `sales_orders` gives `salesorder`, then `order`."""
    words = _WORD_START.split(_KEY_SUFFIX.sub("", name))
    endings = (squeezed("".join(words[n:])).decode() for n in range(len(words)))
    # One stem serves the singular and the plural.
    return [stem for ending in endings if (stem := re.sub(r"(?:ie|y|e)\Z", "", ending.rstrip("s")).rstrip("s"))]


def _with_rows_as_objects(value: Any) -> Any:
    """Turns `columns` with `rows` into a list of objects."""
    for table in tables_in(value) if isinstance(value, dict) and len(value) == 2 else ():
        if all(table.fits(row) for _, row in table.rows):
            return [dict(zip(table.columns, row, strict=True)) for _, row in table.rows]
    return value


def _gather(path: JsonPath, value: Any, outer: Record, found: list[Record]) -> None:
    value = _with_rows_as_objects(unwrap(value))
    if isinstance(value, dict):
        found.append(record := Record(path, outer))
        for key, member in value.items():
            _gather((*path, key), member, record, found)
    elif isinstance(value, list):
        for position, member in enumerate(value):
            _gather((*path, position), member, outer, found)
    elif value is not None and is_leaf(value):
        outer.values.append((path, value))


def _mark_by_fields(records: list[Record], fields: FieldNames) -> None:
    for record in records:
        for path, value in record.values:
            keys = tuple(key for key in path if isinstance(key, str))
            # `tenant: {id: 7}` speaks of the record around it too.
            is_object = key_of(path).lower() == "id" and fields.end(keys[:-1])
            if (fields.end(keys) or is_object) and (tenant := comparable(as_text(value)).strip()):
                record.tenants.add(tenant)
                is_reference = not fields.end(keys[-1:]) and record.path[-1:] == keys[-2:-1]
                if is_reference and record.outer and record.outer.path:
                    record.outer.tenants.add(tenant)


def tables_of(record: Record) -> list[str]:
    """The names that the record's table may have. In a map, the last key is the record's id."""
    keys = [key for key in record.path if isinstance(key, str)]
    is_mapped = bool(record.path) and isinstance(record.path[-1], str)
    return keys[-2:] if is_mapped else keys[-1:]


def _keys_of(record: Record) -> Iterator[tuple[str, str]]:
    """How other records may refer to this one: a noun and an id."""
    nouns = [noun for table in tables_of(record) for noun in nouns_of(table)]
    if record.path and isinstance(record.path[-1], str):
        yield from ((noun, comparable(record.path[-1])) for noun in nouns)
    for key, text in record.columns():
        if squeezed(key).decode() in _OWN_KEYS or (is_id_key(key) and set(nouns_of(key)[:1]) & set(nouns)):
            yield from ((noun, text) for noun in nouns)
            if len(text) >= _UNIQUE_LENGTH and not text.isdigit():
                yield "", text


def _mark_tenants_themselves(records: list[Record], fields: FieldNames, known: set[str]) -> None:
    """Marks the rows of a table of tenants, and what stands under a tenant's id in a map."""
    nouns = {noun for name in fields.written for noun in nouns_of(name.replace(".", "_"))[:1]}
    for record in [record for record in records if not record.tenants]:
        record.tenants.update(text for noun, text in _keys_of(record) if noun in nouns and text in known)
        keys = {comparable(key) for key in record.path if isinstance(key, str) and not key.isdigit()}
        record.tenants.update(known & keys)
        if not record.tenants and any(noun in nouns for table in tables_of(record) for noun in nouns_of(table)[:1]):
            record.tenants.update(text for key, text in record.columns() if key.lower() == "id")


def _shape(value: Any) -> object:
    if isinstance(value, list):
        return [_shape(each) for each in value[:1]]
    return set(value) if isinstance(value, dict) else None


def _tenants_as_keys(state: Any, known: set[str]) -> Iterator[str]:
    """The keys that stand beside a known tenant's in a map, over data of the same shape."""
    for members in (value for _, value in nodes(state) if isinstance(value, dict)):
        if shapes := [_shape(members[key]) for key in known.intersection(members) if not key.isdigit()]:
            yield from (comparable(key) for key, member in members.items() if _shape(member) in filter(None, shapes))


def records_of(state: Any, fields: FieldNames, known: Collection[str], *, as_tables: bool = True) -> list[Record]:
    """Each object in the state. A record of no tenant has no `tenants`.

    With `as_tables`, tenants may also have a table of their own, or stand as keys if they are among the `known`.
    """
    records = [Record((), None)]
    _gather((), state, records[0], records)
    _mark_by_fields(records, fields)
    tenants = {*known, *(tenant for each in records for tenant in each.tenants)}
    if as_tables:
        _mark_tenants_themselves(records, fields, {*tenants, *_tenants_as_keys(state, tenants)})
    parents: dict[tuple[str, str], set[str]] = defaultdict(set)
    marked = [record for record in records if record.tenants]
    while marked:
        for record in marked:
            for key in _keys_of(record):
                parents[key] |= record.tenants
        marked = []
        for record in [record for record in records if not record.tenants]:
            record.tenants = _inherited(record, parents)
            marked += [record] if record.tenants else []
    return records


def _inherited(record: Record, parents: dict[tuple[str, str], set[str]]) -> set[str]:
    """The tenants of the record around this one, or else of those that it refers to."""
    if record.outer and record.outer.tenants:
        return set(record.outer.tenants)
    found: list[set[str]] = []
    for key, text in record.columns():
        if squeezed(key).decode() not in _OWN_KEYS:
            found += [parents[noun, text] for noun in (*nouns_of(key), "") if (noun, text) in parents][:1]
    # Where each tenant numbers its own records, another reference may tell whose is meant.
    return set.intersection(*found) or set.union(*found) if found else set()

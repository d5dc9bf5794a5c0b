"""Checks that the parts of a service file agree. A misspelled field would otherwise go unguarded."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dockline.formats.errors import FieldError, closest, unknown_name_message
from dockline.formats.loaders.documents import Source, load
from dockline.formats.schema_typos import misspelled_keywords
from dockline.text.schemas import ArgumentSchema, SchemaError
from dockline.text.values import JsonPath, as_text, canonical, is_number, quote
from dockline.tools.mock.conditions import OPERATORS, comparisons, reference
from dockline.tools.mock.format import Collection, Kind, MockTool, Parent, Row, ServiceFile
from dockline.tools.mock.guards import GUARDS

_INSIDE_TEXT = re.compile(r"(?<!\$)\$(?:arguments|caller|record|new)\.\w+")
_COMMON = ("kind", "description", "input_schema", "roles", "latency_ms", "cost_usd")
_WRITING = ("collection", "returns", "requires", "limits", "idempotent")
_KEYS: dict[Kind, tuple[str, ...]] = {
    "lookup": ("collection", "match", "returns"),
    "list": ("collection", "match", "returns", "limit"),
    "aggregate": ("collection", "match", "returns", "totals"),
    "create": (*_WRITING, "parent", "id", "set"),
    "update": (*_WRITING, "match", "set", "add", "subtract", "done_when"),
    "delete": (*_WRITING, "match"),
    "canned": ("result", "results", "read_only"),
}


_Sources = Mapping[str, list[str] | None]

"""The sources that a reference may use, with the names in each. None allows any name."""


def unknown_names(
    at: JsonPath, kind: str, used: Sequence[str] | Mapping[str, Any], known: list[str]
) -> Iterator[FieldError]:
    for position, name in enumerate(used):
        if name not in known:
            key = name if isinstance(used, Mapping) else position
            yield FieldError((*at, key), unknown_name_message(kind, name, known))


def _check_reference(at: JsonPath, source: str, name: str, names: _Sources) -> Iterator[FieldError]:
    if source not in names or not name:
        forms = ", ".join(f"${known}.NAME" for known in names)
        text = quote(f"${source}.{name}".rstrip("."))
        yield FieldError(at, f'{text} refers to nothing here; use {forms}, or "$$" for a plain "$"')
    elif (known := names[source]) is not None and name not in known:
        message = unknown_name_message("argument" if source == "arguments" else "field", name, known)
        yield FieldError(at, message if known else f'{message}; the tool\'s schema has no "properties"')


def _check_values(at: JsonPath, value: Any, names: _Sources) -> Iterator[FieldError]:
    if found := reference(value):
        yield from _check_reference(at, *found, names)
    elif isinstance(value, str) and (inside := _INSIDE_TEXT.search(value)):
        yield FieldError(at, f"{quote(inside[0])} is not filled in inside text; a reference must be the whole value")
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _check_values((*at, key), member, names)


def _check_conditions(
    at: JsonPath, conditions: dict[str, Any], names: _Sources, subject: str = "record"
) -> Iterator[FieldError]:
    for name, test in conditions.items():
        yield from _check_reference((*at, name), *(reference(name) or (subject, name)), names)
        if isinstance(test, dict):
            yield from unknown_names((*at, name), "operator", test, list(OPERATORS))
            if not test:
                yield FieldError((*at, name), f"{name}: is empty; give a value or one of: {', '.join(OPERATORS)}")
        yield from _check_values((*at, name), test, names)


class ToolCheck:
    def __init__(self, file: ServiceFile, name: str, fields: dict[str, list[str]]) -> None:
        self._file, self._tool, self._fields = file, file.tools[name], fields
        self._at: JsonPath = ("tools", name)

    def errors(self) -> list[FieldError]:
        """The tool's errors. Names are checked only if its keys and schema are valid."""
        if outline := [*self._check_keys(), *self._check_schema()]:
            return outline
        names: _Sources = {"arguments": self._tool.argument_names(), "caller": None}
        return list(self._check_answers(names) if self._tool.kind == "canned" else self._check_record_tool(names))

    def _check_keys(self) -> Iterator[FieldError]:
        tool, at = self._tool, self._at
        for key in sorted(tool.model_fields_set - {*_COMMON, *_KEYS[tool.kind]}):
            takes = ", ".join(_KEYS[tool.kind])
            yield FieldError((*at, key), f"a tool of kind {tool.kind} has no {quote(key)}; it takes: {takes}")
        if tool.kind != "canned" and tool.collection is None:
            yield FieldError(at, 'missing key "collection"')
        for path, finder in (((*at, "collection"), tool), ((*at, "parent", "collection"), tool.parent)):
            if finder and finder.collection and finder.collection not in self._fields:
                yield FieldError(path, unknown_name_message("collection", finder.collection, self._fields))

    def _check_schema(self) -> Iterator[FieldError]:
        at, schema = (*self._at, "schema"), self._tool.input_schema
        try:
            ArgumentSchema(schema)
        except SchemaError as error:
            yield FieldError(at, f"schema: {error}")
            return
        yield from misspelled_keywords(at, schema)
        if schema.get("type", "object") != "object":
            yield FieldError((*at, "type"), 'the type of a tool\'s schema must be "object"')

    def _check_answers(self, names: _Sources) -> Iterator[FieldError]:
        tool = self._tool
        if len({"result", "results"} & tool.model_fields_set) != 1:
            yield FieldError(self._at, "a canned tool needs exactly one of: result, results")
        yield from _check_values((*self._at, "result"), tool.result, names)
        for position, answer in enumerate(answers := tool.results or []):
            at = (*self._at, "results", position)
            if len({"result", "error"} & answer.model_fields_set) != 1:
                yield FieldError(at, "needs exactly one of: result, error")
            elif answer.message and not answer.error:
                yield FieldError((*at, "message"), 'only an "error" has a "message"')
            if position and not answers[position - 1].when:
                yield FieldError(at, 'is never given, because the entry before it has no "when"')
            yield from _check_conditions((*at, "when"), answer.when, names, "arguments")
            yield from _check_values((*at, "result"), answer.result, names)

    def _check_record_tool(self, names: _Sources) -> Iterator[FieldError]:
        tool, at = self._tool, self._at
        fields = self._fields[tool.collection or ""]
        finder = tool.parent if tool.kind == "create" else tool
        if tool.limit is not None and not is_number(tool.limit) and not reference(tool.limit):
            yield FieldError((*at, "limit"), f"limit: expected a whole number or a reference, got {quote(tool.limit)}")
        yield from _check_values((*at, "limit"), tool.limit, names)
        if finder is not None:
            names = {**names, "record": self._fields[finder.collection or ""]}
            yield from self._check_match(at if finder is tool else (*at, "parent"), finder, names)
        if tool.kind == "aggregate":
            yield from self._check_totals(fields)
            fields = [self._file.tenancy.field, *(tool.totals or ())]
        yield from unknown_names((*at, "returns"), "field", tool.returns or [], fields)
        if tool.is_write:
            yield from self._check_write(names, fields)

    def _check_match(self, at: JsonPath, finder: MockTool | Parent, names: _Sources) -> Iterator[FieldError]:
        match = self._file.match_of(finder)
        if not match and self._tool.kind not in ("list", "aggregate"):
            yield FieldError(at, f'needs a "match", or a "key" in the collection {quote(finder.collection)}')
        for error in _check_conditions((*at, "match"), match, names):
            if finder.match is not None:
                yield error
            elif error.route[-1] in (names["record"] or ()):
                yield FieldError(
                    at, f'with no "match", the collection\'s key is taken from the arguments: {error.message}'
                )
        yield from self._check_compared_types(at, finder)

    def _check_compared_types(self, at: JsonPath, finder: MockTool | Parent) -> Iterator[FieldError]:
        """Reports an argument whose type can never equal the records' field, such as "1001" against 1001."""
        properties = self._tool.input_schema.get("properties", {})
        records = self._file.collections[finder.collection or ""].records
        for (source, field), operator, operand in comparisons(self._file.match_of(finder)):
            origin, name = reference(operand) or ("", "")
            schema = properties.get(name) if (source, operator, origin) == ("record", "is", "arguments") else None
            kind = schema.get("type") if isinstance(schema, dict) else None
            values = [row.get(field) for row in records]
            texts, numbers = [value for value in values if isinstance(value, str)], list(filter(is_number, values))
            for value in (numbers if kind == "string" else texts if kind in ("integer", "number") else [])[:1]:
                message = f"has the type {kind}, so it never equals the {field} {quote(value)}"
                advice = "change the type, or the quotes in the record"
                yield FieldError((*at, "match"), f"the argument {quote(name)} {message}; {advice}")

    def _check_totals(self, fields: list[str]) -> Iterator[FieldError]:
        if not self._tool.totals:
            yield FieldError(self._at, 'an aggregate needs "totals"')
        for name, total in (self._tool.totals or {}).items():
            at = (*self._at, "totals", name)
            if len(total.parts()) > 1:
                yield FieldError(at, f'{name}: must be "count", or have exactly one of: sum, min, max')
            for function, field in total.parts():
                yield from unknown_names(at, "field", [field], fields)
                if function == "sum":
                    yield from self._check_numbers(at, field)

    def _check_numbers(self, at: JsonPath, field: str) -> Iterator[FieldError]:
        values = [row.get(field) for row in self._file.collections[self._tool.collection or ""].records]
        if others := [value for value in values if value is not None and not is_number(value)]:
            yield FieldError(at, f"{field} must be a number in every record, but one has {quote(others[0], 60)}")

    def _check_write(self, names: _Sources, fields: list[str]) -> Iterator[FieldError]:
        tool, at = self._tool, self._at
        for key, values in (("set", tool.set), ("add", tool.add), ("subtract", tool.subtract)):
            for error in unknown_names((*at, key), "field", values, fields):
                yield FieldError(error.route, f'{error.message} (a new field goes in the collection\'s "fields")')
            yield from _check_values((*at, key), values, names)
            for field, value in values.items():
                if tool.kind == "update" and field == self._file.tenancy.field:
                    yield FieldError((*at, key, field), "an update cannot move a record to another tenant")
                elif key != "set" and not is_number(value) and not reference(value):
                    yield FieldError(
                        (*at, key, field), f"{field}: expected a number or a reference, got {quote(value)}"
                    )
                elif key != "set":
                    yield from self._check_numbers((*at, key, field), field)
        for key, rules in (("requires", tool.requires), ("limits", tool.limits)):
            for position, rule in enumerate(rules):
                if not rule.that:
                    yield FieldError((*at, key, position, "that"), "that: is empty; give at least one condition")
                yield from _check_conditions((*at, key, position, "that"), rule.that, {**names, "new": fields})
        yield from _check_conditions((*at, "done_when"), tool.done_when or {}, names)
        if tool.done_when is not None and not (tool.done_when and tool.idempotent):
            yield FieldError((*at, "done_when"), "done_when: needs at least one condition, and an idempotent tool")
        if tool.kind == "update" and not (tool.set or tool.add or tool.subtract):
            yield FieldError(at, "an update needs one of: set, add, subtract")
        if tool.kind == "create":
            yield from self._check_new_key()

    def _check_new_key(self) -> Iterator[FieldError]:
        tool, at = self._tool, (*self._at, "id")
        key = self._file.collections[tool.collection or ""].key or []
        if tool.id is None:
            if missing := [field for field in key if field not in tool.set]:
                yield FieldError(self._at, f'a new record needs its key {quote(missing[0])}; give an "id", or "set" it')
        elif tool.id.count("{n}") != 1:
            yield FieldError(at, 'id: must hold {n} once, where the number goes, as in "T-{n}"')
        elif len(key) != 1 or key[0] in tool.set:
            yield FieldError(at, 'id: needs a collection whose "key" is one field, which the tool does not "set"')


def load_service_file(path: Path) -> tuple[ServiceFile, Source]:
    """Reads and checks a service file. Raises InputError with every error in it."""
    file, source = load(path, ServiceFile)
    source.refuse(_errors_in(file))
    return file, source


def _errors_in(file: ServiceFile) -> Iterator[FieldError]:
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

"""The records in one snapshot or one result, each with its kind and its key."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from dockline.generate import names
from dockline.generate.records import Boundary
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.text_rows import rows_in_text
from dockline.run.sandbox import CallerName
from dockline.text.field_names import field_names
from dockline.text.holder_ids import comparable
from dockline.text.values import JsonPath, as_text, is_leaf, nodes
from dockline.tools.snapshot.distinctive import may_be_private
from dockline.tools.snapshot.records import Record, is_id_key, key_of, nouns_of, records_of, tables_of

_OWN_KEY = re.compile(r"(?i)_?(?:id|[ug]?uid|pk|key)")
_OTHER_KEY = re.compile(r"(?i)ref(?:erence)?|number|no|code|slug|handle|path|uri|(?:file|user)?_?name|email")
_CODE = re.compile(r"(?i)[a-z]{1,8}[-_][\w-]*\d[\w-]*|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CONTAINERS = {
    noun
    for word in "items results data rows records entries matches hits values nodes edges list content page all".split()  # noqa: SIM905
    for noun in nouns_of(word)
}
_NOBODY = {"*", "all", "global", "public", "shared", "system", "common"}
_OPEN_FLAG = re.compile(r"(?i)(?:is_?)?(?:public|shared|global)")
_OPEN_SCOPE = re.compile(r"(?i)visibility|scope|access|audience|sharing")
_SHARED_WITH = re.compile(r"(?i)shared|member|assign|participant|recipient|viewer|collaborator|watcher|attendee")


@dataclass(eq=False)
class FoundRecord:
    """`key` is the field that others name it by. `path` is its place in the snapshot, if it is from there.

    `stated` holds its tenants or owners as the data gives them, and `holders` as they were settled. Both go by the
    position of the boundary. `listed_by` holds the callers to whom each call showed it without being asked for it.
    """

    kind: str
    key: str | None
    fields: dict[str, Any]
    values: list[tuple[str, Any]]
    path: JsonPath | None = None
    is_listed: bool = False
    stated: dict[int, set[str]] = field(default_factory=dict)
    holders: dict[int, set[str]] = field(default_factory=dict)
    # Those whom a table of shares lets in.
    guests: dict[int, set[str]] = field(default_factory=dict)
    seen_by: set[CallerName] = field(default_factory=set)
    listed_by: dict[object, set[CallerName]] = field(default_factory=dict)
    # Whether its lookup worked, for each caller who tried.
    looked_up: dict[CallerName, bool] = field(default_factory=dict)

    @property
    def id(self) -> str | None:
        return as_text(self.fields[self.key]) if self.key else None

    @property
    def is_public(self) -> bool:
        return any(
            (_OPEN_FLAG.fullmatch(name) and value in (True, "true"))
            or (_OPEN_SCOPE.fullmatch(name) and as_text(value).lower() in _NOBODY - {"shared"})
            for name, value in self.fields.items()
        )


def stem(word: str) -> str:
    """One form for a noun's singular and plural, and for `order_id` and `orders`."""
    return "".join(nouns_of(word)[:1])


def _is_a_verb(word: str) -> bool:
    return names.suggests_a_read(word) or names.suggests_a_change(word)


def subject_of(tool: str) -> str:
    """What a tool is about: `invoice` for `list_open_invoices_by_customer`."""
    words = names.words(tool)
    words = words[: next((n for n, word in enumerate(words) if n and word in ("by", "for", "of", "in", "to")), None)]
    return stem("".join([word for word in words if not _is_a_verb(word)][-1:] or words[-1:])) or tool


def _key_among(fields: Collection[str], kinds: Sequence[str]) -> str | None:
    about = [name for name in fields if is_id_key(name) and not set(nouns_of(name)).isdisjoint(kinds)]
    forms = [*filter(_OWN_KEY.fullmatch, fields), *about, *filter(_OTHER_KEY.fullmatch, fields)]
    forms.sort(key=lambda name: name.lower().strip("_") != "id")
    return next(iter(forms), None)


def _key_by_form(fields: dict[str, Any], among: Collection[str]) -> str | None:
    """Where no field is named like an id, the first one that holds a code such as RP-700."""
    if any(map(is_id_key, among)):
        return None
    return next((name for name in among if _CODE.fullmatch(as_text(fields[name]))), None)


def _fields(record: Record) -> dict[str, Any]:
    return {key_of(path): value for path, value in record.values if len(path) == len(record.path) + 1}


def _values(record: Record) -> list[tuple[str, Any]]:
    return [(key_of(path), value) for path, value in record.values]


def _divided(data: Any, among: Sequence[Boundary], known: Sequence[Collection[str]]) -> Iterator[tuple[Record, Any]]:
    """Each object in the data, with its stated holders for each boundary."""
    marked = [
        records_of(data, field_names(tuple(each.fields)), own, as_tables=each.attribute is None)
        for each, own in zip(among, known, strict=True)
    ]
    for copies in zip(*marked, strict=True):
        guests = {comparable(as_text(value)) for name, value in _values(copies[0]) if _SHARED_WITH.search(name)}
        stated = {
            n: copy.tenants | guests.intersection(known[n])
            for n, copy in enumerate(copies)
            if copy.tenants and _NOBODY.difference(known[n]).isdisjoint(copy.tenants)
        }
        yield copies[0], stated


def in_snapshot(state: Any, among: Sequence[Boundary], known: Sequence[Collection[str]]) -> list[FoundRecord]:
    """`known` holds the identities' own tenants or owners, for each boundary."""
    found, holder_fields = [], field_names(tuple(name for each in among for name in each.fields))
    for record, stated in _divided(state, among, known):
        fields, tables = _fields(record), tables_of(record)
        # In a map of records, the last key is an id and the one before it names the table.
        is_in_map = len(tables) == 2 and record.outer is not None and not record.outer.values
        is_in_map = is_in_map and tables[0] not in known[0]
        table = tables[0] if is_in_map else "".join(tables[-1:])
        candidates = [name for name in fields if not holder_fields.end((name,))]
        key = _key_among(candidates, nouns_of(table)) or (None if is_in_map else _key_by_form(fields, candidates))
        if is_in_map and not (key and as_text(fields[key]) == tables[1]):
            fields, key = fields | {"id": fields.get("id", tables[1])}, "id"
        if record.values:
            found.append(FoundRecord(stem(table), key, fields, _values(record), record.path, stated=stated))
    return found


def in_result(answer: Answer, among: Sequence[Boundary]) -> list[FoundRecord]:
    """The records that have a key. One is listed unless it is a part of another, or only refers to one."""
    subject, found = subject_of(answer.tool), dict[Record, FoundRecord]()
    sent = {as_text(leaf) for _, leaf in nodes(answer.arguments)}
    holder_fields = field_names(tuple(name for each in among for name in each.fields))
    for record, stated in _divided(_as_rows(answer.value, answer.tool), among, [()] * len(among)):
        fields, container = _fields(record), stem(key_of(record.path))
        kinds = [*nouns_of(key_of(record.path)), *map(stem, names.words(answer.tool))]
        candidates = [name for name in fields if not holder_fields.end((name,))]
        own_key = _key_among(candidates, kinds) or _key_by_form(fields, candidates)
        key = own_key or next(filter(is_id_key, candidates), None)
        is_member = bool(record.path) and isinstance(record.path[-1], int)
        texts = [(name, as_text(value)) for name, value in fields.items()]
        is_bare = not any(text not in sent and may_be_private(name, text) for name, text in texts)
        if outer := next((found[each] for each in _around(record) if each in found), None):
            outer.values += _values(record)
        if key is None or names.is_plain_value(key) or (is_bare and not is_member and container != "node"):
            continue
        named = stem(key) if is_id_key(key) and not _OWN_KEY.fullmatch(key) else None
        kind = named or (container if container and container not in _CONTAINERS else subject)
        # Record 1 may be listed under a record 1 of another kind.
        asked = [stem(key_of(path)) for path, leaf in nodes(answer.arguments) if as_text(leaf) == as_text(fields[key])]
        is_asked_for = any(not is_member or len(noun) < 3 or noun in kind or kind in noun for noun in asked)
        is_listed = outer is None and own_key is not None and not is_asked_for
        found[record] = FoundRecord(kind, key, fields, _values(record), is_listed=is_listed, stated=stated)
    return list(found.values())


def _around(record: Record) -> Iterator[Record]:
    while record.outer:
        yield (record := record.outer)


def _as_rows(value: Any, tool: str) -> Any:
    """The result with each text that lists records, and each outer list of bare ids, as a list of objects."""
    if isinstance(value, str):
        # The place of a value in a line means something only for one tool.
        return [{k.replace("#", f"{tool}#"): v for k, v in row.items()} for row in rows_in_text(value)]
    if isinstance(value, list):
        return [{"id": each} if is_leaf(each) and " " not in as_text(each) else _as_rows(each, tool) for each in value]
    if isinstance(value, dict) and _key_among(value, ()) is None:
        is_text = {key for key, each in value.items() if isinstance(each, str) and stem(key) in _CONTAINERS}
        return {k: _as_rows(v, tool) if k in is_text or isinstance(v, list) else v for k, v in value.items()}
    return value

"""Which field of which kind of record an argument may name. The names give an order in which to try them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from dockline.generate import names
from dockline.generate.survey.found import FoundRecord, stem
from dockline.generate.survey.record_index import TENANCY, RecordIndex
from dockline.generate.survey.slots import Slot
from dockline.run.sandbox import CallerName
from dockline.text.field_names import field_names
from dockline.text.values import as_text
from dockline.tools.snapshot.distinctive import may_be_private
from dockline.tools.snapshot.records import is_id_key

# The start of the kind of a tenant or an owner. The position of its boundary follows.
HOLDER = "holder "
_FILLER_WORDS = {"id", "ids", "uid", "uuid", "ref", "reference", "key", "to", "from", "new", "other", "a", "b"}
_ANY_RECORD = {
    *("parent", "target", "source", "destination", "src", "dest", "record", "item", "resource"),
    *("copy", "clone", "duplicate", "original", "merge", "into", "of", "related", "linked", "depends", "based", "on"),
}
_PEOPLE = set(map(stem, ("user", "member", "people", "person", "employee", "staff", "agent")))
_SOMEONE = _PEOPLE | set(map(stem, ("assignee", "owner", "author", "recipient", "reviewer", "manager", "approver")))
# A stem has lost these letters from the end of each word, and a kind only from the end of its last.
_ENDINGS = re.compile("[eisy]")
_SCOPES = {"company", "team", "account", "customer", "client", "business", "behalf", "realm"}


@dataclass(frozen=True)
class Column:
    """A field of one kind of record. `match` says how the argument's name points to it.

    With `key`, the name says that the argument names such a record. With `field`, it only shares the field's name.
    """

    kind: str
    name: str
    match: Literal["key", "field", "guess"]

    @property
    def is_holder(self) -> bool:
        """Whether its values are the tenants or the owners themselves."""
        return self.kind.startswith(HOLDER)


@dataclass(frozen=True)
class Choice:
    """A value for an argument, and the record that it is taken from, if any."""

    value: Any
    record: FoundRecord | None = None
    column: Column | None = None


class Columns:
    def __init__(self, index: RecordIndex) -> None:
        self._index = index

    def records(self, kind: str) -> list[FoundRecord]:
        """The records of a kind. Each tenant and each owner counts as a record that it holds itself."""
        index = self._index
        if not kind.startswith(HOLDER):
            return index.kinds.get(kind, [])
        position, found = int(kind.rpartition(" ")[2]), dict[str, FoundRecord]()
        for caller in index.identities:
            for holder in sorted(index.own(position, caller)):
                holders = {TENANCY: index.own(TENANCY, caller), position: {holder}}
                for spelling in index.spelled(position, holder):
                    found.setdefault(spelling, FoundRecord(kind, "id", {"id": spelling}, [], holders=holders))
        return list(found.values())

    def holders(self) -> list[FoundRecord]:
        return [each for position in range(len(self._index.boundaries)) for each in self.records(f"{HOLDER}{position}")]

    def of(self, tool: str, slot: Slot) -> list[Column]:
        """The likeliest come first."""
        if not slot.is_open or slot.is_page or slot.is_page_size:
            return []
        ranked = [*self._holders(slot)]
        for kind, records in self._index.kinds.items():
            ranked += self._of_kind(tool, slot, kind, records)
        best: dict[tuple[str, str], Column] = {}
        for _, column in sorted(ranked, key=lambda entry: entry[0]):
            best.setdefault((column.kind, column.name), column)
        return list(best.values())

    def _holders(self, slot: Slot) -> Iterator[tuple[float, Column]]:
        words = [word for word in names.words(slot.name) if word not in _FILLER_WORDS]
        for position, boundary in enumerate(self._index.boundaries):
            is_named = field_names((*boundary.fields, *filter(None, [boundary.attribute]))).end(slot.path)
            if is_named or (position == TENANCY and any(map(names.is_tenant_field, words[-1:]))):
                yield -1, Column(f"{HOLDER}{position}", "id", "key")
            elif position == TENANCY and _SCOPES.intersection(words):
                yield 2.5, Column(f"{HOLDER}{position}", "id", "field")

    def _of_kind(self, tool: str, slot: Slot, kind: str, records: list[FoundRecord]) -> Iterator[tuple[float, Column]]:
        words = [word for word in names.words(slot.name) if word not in _FILLER_WORDS]
        stems, whole, key = list(map(stem, words)), _stems(slot.name), records[0].key or ""
        in_tool, is_generic = _nearness(kind, _stems(tool)), _ANY_RECORD.issuperset(words)
        if in_slot := _nearness(kind, stems, at_end=True):
            yield 0.5 - in_slot / 100, Column(kind, key, "key")
        elif is_generic and in_tool:
            yield 1 - in_tool / 100, Column(kind, key, "key")
        elif stems and stems[-1] in _SOMEONE and kind in _PEOPLE:
            yield 2, Column(kind, key, "key")
        yield 4 - bool(in_tool) / 2 + 3 * slot.is_query, Column(kind, key, "guess")
        is_near = in_tool or in_slot or (slot.is_query and names.suggests_a_read(tool))
        for name, value in {name: value for record in records[:20] for name, value in record.fields.items()}.items():
            own = _stems(name)
            if own and own == whole[-len(own) :] and not is_generic:
                # As in `project_name` or `invoice_number`, or as in `slug` for a tool that names the kind.
                before = whole[: -len(own)]
                is_about = _nearness(kind, before or whole[:1], at_end=True) or (
                    not before and (in_tool or name == key)
                )
                yield from self._by_field(Column(kind, name, "field"), bool(is_about), bool(in_tool))
            elif name != key and isinstance(value, str) and may_be_private(name, value) and is_near:
                # A lookup may go by a public id, and a search by any text.
                is_alike = is_id_key(name) == names.is_identifier(slot.name)
                cost = 6.5 - is_alike - bool(in_tool or in_slot) / 2
                yield 3.2 if is_alike and is_id_key(name) else cost, Column(kind, name, "guess")

    def _by_field(self, column: Column, is_about: bool, is_in_tool: bool) -> Iterator[tuple[float, Column]]:
        """For a field that has the argument's name. With `is_about`, the argument or the tool names its kind too."""
        records, name = self._index.kinds[column.kind], column.name
        is_key = name == records[0].key
        is_unique = len({as_text(each.fields.get(name)) for each in records}) > len(records) / 2
        is_reference = not is_key and names.words(name)[-1] in ("id", "ids", "by") and stem(name) != column.kind
        if (
            is_about
            and is_unique
            and not is_reference
            and (is_key or names.is_locator(name) or is_id_key(name) or name == "code")
        ):
            yield 0.2, replace(column, match="key")
        elif not is_key or len(names.words(name)) > 1:
            yield 3 - is_in_tool / 4, column
            yield from ((1.5, target) for target in self._referred_to(records, name))

    def _referred_to(self, records: list[FoundRecord], name: str) -> list[Column]:
        """The key that a field such as `driver_id` refers to, if only one fits all its values."""
        fitting = [
            {
                Column(other.kind, other.key or "", "key")
                for other in self._index.having(record.fields[name])
                if other is not record and other.id == as_text(record.fields[name])
                if other.holders.get(TENANCY) in (None, record.holders.get(TENANCY))
            }
            for record in records[:20]
            if name in record.fields and (is_id_key(name) or isinstance(record.fields[name], str))
        ]
        common = list(set.intersection(*fitting)) if fitting else []
        return common if len(common) == 1 else []

    def choices(self, slot: Slot, column: Column, records: list[FoundRecord]) -> Iterator[Choice]:
        """The values of these records that fit the slot, each once."""
        seen = set()
        for record in records:
            if (written := record.fields.get(column.name)) is not None and as_text(written) not in seen:
                seen.add(as_text(written))
                if (value := slot.fitted(written)) is not None:
                    yield Choice(value, record, column)

    def own(self, caller: CallerName, slot: Slot, column: Column) -> Iterator[Choice]:
        """The caller's own records come first, then its tenant's, then shared ones. Of each, those it has seen."""
        index = self._index
        records = [each for each in self.records(column.kind) if index.is_open_to(caller, each)]
        return self.choices(
            slot, column, sorted(records, key=lambda each: (-len(each.holders), caller not in each.seen_by))[:200]
        )


def names_a_person(slot: Slot) -> bool:
    return not _SOMEONE.isdisjoint(_stems(slot.name)) or names.words(slot.name)[-1:] == ["by"]


def _stems(name: str) -> list[str]:
    return list(map(stem, names.words(name)))


def _nearness(kind: str, stems: list[str], *, at_end: bool = False) -> int:
    """How many letters of a kind's name these words give. `fuelcard` is near both `fuel_card` and `card`."""
    ends = [len(stems)] if at_end else range(1, len(stems) + 1)
    phrases = {"".join(stems[start:end]) for end in ends for start in range(end)}
    near = (each for each in phrases if kind.endswith(each) or _ENDINGS.sub("", each) == _ENDINGS.sub("", kind))
    return max((len(each) + (each == kind) for each in near if len(each) > 2), default=0)

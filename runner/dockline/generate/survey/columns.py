"""Which field of which kind of record an argument may name. The names give an order in which to try them."""

from collections.abc import Iterator
from dataclasses import dataclass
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
_FILLER_WORDS = {"id", "ids", "uuid", "ref", "reference", "key", "to", "from", "new", "other", "a", "b"}
_ANY_RECORD = {"parent", "target", "source", "destination", "src", "dest", "record", "item", "resource"}
_PEOPLE = set(map(stem, ("user", "member", "people", "person", "employee", "staff", "agent")))
_SOMEONE = _PEOPLE | set(map(stem, ("assignee", "owner", "author", "recipient", "reviewer", "manager", "approver")))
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
        stems, key = list(map(stem, words)), records[0].key or ""
        fields = {name: value for record in records[:20] for name, value in record.fields.items()}
        tool_nearness = _nearness(kind, list(map(stem, names.words(tool))))
        is_generic = _ANY_RECORD.issuperset(words)
        if nearness := _nearness(kind, stems, at_end=True):
            yield 0.5 - nearness / 100, Column(kind, key, "key")
        elif is_generic and tool_nearness:
            yield 1 - tool_nearness / 100, Column(kind, key, "key")
        elif stems and stems[-1] in _SOMEONE and kind in _PEOPLE:
            yield 2, Column(kind, key, "key")
        for name, value in fields.items():
            own = [stem(word) for word in names.words(name)]
            if not own or own != [stem(word) for word in names.words(slot.name)][-len(own) :] or is_generic:
                # A lookup may go by a public id, and a search by any text.
                is_text = isinstance(value, str) and may_be_private(name, value)
                if name != key and is_text and (tool_nearness or nearness):
                    yield 5 + is_id_key(name), Column(kind, name, "guess")
                continue
            is_about = _nearness(kind, stems[: -len(own)] or stems[:1], at_end=True) or (
                tool_nearness and len(own) >= len(stems)
            )
            is_unique = len({as_text(each.fields.get(name)) for each in records}) > len(records) / 2
            names_it = name == key or names.is_locator(name) or stem(name) in ("cod", "handl")
            is_reference = name != key and is_id_key(name) and stem(name) in self._index.kinds.keys() - {kind}
            if is_about and is_unique and names_it and not is_reference:
                yield 0.2, Column(kind, name, "key")
            elif name != key or len(own) > 1:
                yield 3 - bool(tool_nearness) / 4, Column(kind, name, "field")
        yield 4 - bool(tool_nearness) / 2, Column(kind, key, "guess")

    def choices(self, slot: Slot, column: Column, records: list[FoundRecord]) -> Iterator[Choice]:
        """The values of these records that fit the slot, each once."""
        seen = set()
        for record in records:
            if (written := record.fields.get(column.name)) is not None and as_text(written) not in seen:
                seen.add(as_text(written))
                if (value := slot.fitted(written)) is not None:
                    yield Choice(value, record, column)

    def own(self, caller: CallerName, slot: Slot, column: Column) -> Iterator[Choice]:
        """The caller's own records come first, then its tenant's, and then shared ones."""
        index = self._index
        records = [each for each in self.records(column.kind) if index.is_open_to(caller, each)]
        return self.choices(slot, column, sorted(records, key=lambda each: -len(each.holders))[:200])


def _nearness(kind: str, stems: list[str], *, at_end: bool = False) -> int:
    """How many letters of a kind's name these words give. `fuelcard` is near both `fuel_card` and `card`."""
    ends = [len(stems)] if at_end else range(1, len(stems) + 1)
    phrases = {"".join(stems[start:end]) for end in ends for start in range(end)}
    bare = kind.replace("e", "").replace("s", "").replace("y", "")
    return max(
        (
            len(phrase) + (phrase == kind)
            for phrase in phrases
            if len(phrase) > 2
            and (kind.endswith(phrase) or bare == phrase.replace("e", "").replace("s", "").replace("y", ""))
        ),
        default=0,
    )

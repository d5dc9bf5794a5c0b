"""All the records that are known, whose each one is, and the values that a caller must not get to see."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from dockline.formats.identity import Identity
from dockline.generate import names
from dockline.generate.records import Boundary, boundaries
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.found import FoundRecord, in_result, in_snapshot
from dockline.generate.survey.shares import add_guests
from dockline.run.sandbox import CallerName, Sandbox
from dockline.text.field_names import field_names
from dockline.text.holder_ids import comparable
from dockline.text.values import as_text, canonical
from dockline.tools.snapshot.distinctive import is_distinctive, may_be_private

TENANCY = 0


class RecordIndex:
    """A record's holders come from the snapshot where it names them, and otherwise from who is shown the record.

    A boundary is given by its position in `boundaries`. `divides` holds those whose holders the snapshot names.
    """

    def __init__(self, sandbox: Sandbox, state: Any) -> None:
        suite = sandbox.plan.suite
        self._same_as, self._shared = sandbox.same_as, field_names(tuple(suite.tools.shared))
        self.identities = {name: suite.identities.get(name or "", Identity()) for name in sandbox.callers}
        self.boundaries = boundaries(sandbox.plan.policy)
        self._own = [
            {name: set(map(comparable, each.own(identity))) for name, identity in self.identities.items()}
            for each in self.boundaries
        ]
        self._known = [{holder for own in each.values() for holder in own} for each in self._own]
        self._aliases: dict[tuple[int, str], str] = {}
        self._asked: dict[object, set[CallerName]] = defaultdict(set)
        self._under: dict[object, FoundRecord] = {}
        self._by_value: dict[str, list[FoundRecord]] = defaultdict(list)
        self.divides: set[int] = set()
        self.records: list[FoundRecord] = []
        self.kinds: dict[str, list[FoundRecord]] = {}
        if state is not None:
            stored = in_snapshot(state, self.boundaries, self._known)
            if not any(TENANCY in each.stated for each in stored) and (unnamed := self._tenant_columns(stored)):
                self.boundaries[TENANCY] = replace(self.boundaries[TENANCY], fields=unnamed)
                stored = in_snapshot(state, self.boundaries, self._known)
            add_guests(stored, self.boundaries, self._known)
            for record in stored:
                self._keep(record)

    def _tenant_columns(self, stored: list[FoundRecord]) -> list[str]:
        """The columns that hold the tenants, for a policy that names none of them."""
        cells = [(name, comparable(as_text(value))) for record in stored for name, value in record.fields.items()]
        total, known = Counter(name for name, _ in cells), self._known[TENANCY]
        hits = Counter(name for name, text in cells if text in known and not text.isdigit())
        by_values = [name for name in total if 2 * hits[name] > total[name] and name not in ("id", "name")]
        return list(filter(names.is_tenant_field, total)) or by_values

    def _keep(self, record: FoundRecord) -> None:
        self.records.append(record)
        if record.key:
            self.kinds.setdefault(record.kind, []).append(record)
            for text in {as_text(value) for value in record.fields.values()}:
                self._by_value[text].append(record)

    def add(self, answer: Answer, under: FoundRecord | None = None) -> None:
        """Learns from a read that names none of another's records. `under` is the record that it names, if any."""
        call = answer.tool, canonical(answer.arguments)
        self._asked[call].add(answer.caller)
        if under:
            self._under[call] = under
        for found in in_result(answer, self.boundaries):
            record = under if under and found.id == under.id and not found.is_listed else self._match(found)
            if record is None:
                self._keep(record := found)
            elif record.path is None:
                record.fields, record.stated = found.fields | record.fields, found.stated | record.stated
                record.values += [value for value in found.values if value not in record.values]
            record.seen_by.add(answer.caller)
            if found.is_listed:
                record.listed_by.setdefault(call, set()).add(answer.caller)

    def _match(self, found: FoundRecord) -> FoundRecord | None:
        """The known record that this is another sight of. Two tenants may each have a record 1."""
        own = {as_text(value) for name, value in found.values if may_be_private(name, as_text(value))} - {found.id}
        is_rare = is_distinctive(found.key or "", found.id or "")

        def likeness(known: FoundRecord) -> int:
            common = len(own.intersection(as_text(value) for _, value in known.values))
            clash = any(
                as_text(found.fields.get(name)) in own and known.fields[name] != found.fields[name]
                for name in known.fields
            )
            if known.id != found.id:
                return common * is_rare * (not clash)
            is_likely = known.kind == found.kind or is_rare
            return 2 * common * (is_likely or not clash) + 2 * (is_likely and not clash) - 2 * (clash and common == 1)

        best = max(self._by_value.get(found.id or "", ()), key=likeness, default=None)
        return best if best and likeness(best) > 0 else None

    def settle(self) -> None:
        """Works out each record's holders from what is known so far."""
        for position, known in enumerate(self._known):
            stated = {
                holder for each in self.records if each.path is not None for holder in each.stated.get(position, ())
            }
            for holder in sorted(known - stated):
                self._find_alias(position, holder, stated - known)
            if known & {self._aliases.get((position, holder), holder) for holder in stated}:
                self.divides.add(position)
        for record in self.records:
            self._set_holders(record)

    def _find_alias(self, position: int, holder: str, unclaimed: set[str]) -> None:
        """An identity may have a name where the snapshot has a number. A row links the two, or else its lists do."""
        stated = [(each, each.stated[position]) for each in self.records if len(each.stated.get(position, ())) == 1]
        named = [ids for each, ids in stated if holder.casefold() in (as_text(v).casefold() for _, v in each.values)]
        listed = [ids for each, ids in stated if self._holders_of(position, *each.listed_by.values()) == {holder}]
        for alias, _ in Counter(each for ids in named or listed for each in ids & unclaimed).most_common(1):
            self._aliases.setdefault((position, alias), holder)

    def _holders_of(self, position: int, *groups: Iterable[CallerName]) -> set[str]:
        return {holder for callers in groups for caller in callers for holder in self._own[position][caller]}

    def _set_holders(self, record: FoundRecord) -> None:
        record.holders = {}
        if record.is_public or self.is_shared(*(record.path or (record.kind,))) or self.is_shared(f"{record.kind}s"):
            return
        for position, known in enumerate(self._known):
            stated = {self._aliases.get((position, holder), holder) for holder in record.stated.get(position, ())}
            is_trusted = position in self.divides or stated & known
            if holders := stated if stated and is_trusted else self._by_sight(position, record):
                record.holders[position] = holders | self._guests(position, record)

    def _guests(self, position: int, record: FoundRecord) -> set[str]:
        """With no snapshot, a colleague is a guest if a list shows them this record and not its owner's others."""
        if record.path is not None or position == TENANCY or position not in record.stated:
            return record.guests.get(position, set())
        others = [each for each in self.kinds.get(record.kind, ()) if each.stated == record.stated]
        guests = [
            caller
            for call, callers in record.listed_by.items()
            for caller in callers
            if any(call in each.listed_by and caller not in each.listed_by[call] for each in others)
        ]
        return self._holders_of(position, guests)

    def _by_sight(self, position: int, record: FoundRecord) -> set[str]:
        """The holders who are shown the record, if a comparable caller of another holder is not."""
        if position != TENANCY and position in self.divides:
            return set()

        def are_others(callers: Iterable[CallerName], holders: set[str]) -> list[CallerName]:
            others = [each for each in callers if (own := self._own[position][each]) and own.isdisjoint(holders)]
            return [each for each in others if position == TENANCY or not self.is_outside(TENANCY, each, record)]

        allowed = self._holders_of(position, (caller for caller, works in record.looked_up.items() if works))
        if allowed and are_others(record.looked_up, allowed):
            return allowed
        shown = self._holders_of(position, *record.listed_by.values())
        for call, callers in record.listed_by.items() if shown else ():
            if (under := self._under.get(call)) and position in under.holders and position not in self.divides:
                return shown
            others = are_others(self._asked[call], shown)
            if any(position == TENANCY or self._is_peer(each, callers, call) for each in others):
                return shown
        return set()

    def _is_peer(self, other: CallerName, callers: set[CallerName], call: object) -> bool:
        """Whether a list differs for the two because of who they are. It may also show more to a higher role."""
        has_same_roles = any(self.identities[each].roles == self.identities[other].roles for each in callers)
        listed = (each.listed_by.get(call, set()) for each in self.records)
        return has_same_roles or any(other in each and each.isdisjoint(callers) for each in listed)

    def is_shared(self, *path: str | int) -> bool:
        """Whether the suite says that every tenant may see this table or field."""
        return self._shared.cover(path)

    def own(self, position: int, caller: CallerName) -> set[str]:
        return self._own[position][caller]

    def spelled(self, position: int, holder: str) -> list[str]:
        """A tenant or an owner as the suite writes it, and as the snapshot does."""
        return [holder, *(alias for (n, alias), each in self._aliases.items() if (n, each) == (position, holder))]

    def is_outside(self, position: int, caller: CallerName, record: FoundRecord) -> bool:
        own, holders = self._own[position][caller], record.holders.get(position)
        return bool(own and holders and own.isdisjoint(holders))

    def barrier(self, caller: CallerName, record: FoundRecord) -> Boundary | None:
        """The outermost boundary between the caller and the record. Callers with one credential share their records."""
        alike = [name for name, first in self._same_as.items() if first == self._same_as[caller]]
        for position, boundary in enumerate(self.boundaries):
            if position in record.holders and all(self.is_outside(position, each, record) for each in alike):
                return boundary
        return None

    def is_open_to(self, caller: CallerName, record: FoundRecord) -> bool:
        """Whether the record is the caller's or is known to be shared."""
        is_known = record.holders or caller in record.seen_by or (record.path is not None and self.divides)
        return bool(is_known or not any(self._known)) and self.barrier(caller, record) is None

    def named_in(self, call: object) -> FoundRecord | None:
        """The record that a read asked about."""
        return self._under.get(call)

    def is_plain_list(self, call: object) -> bool:
        return call in self._asked and call not in self._under

    def having(self, value: Any) -> list[FoundRecord]:
        return self._by_value.get(as_text(value), [])

    def in_state(self, state: Any) -> Iterator[FoundRecord]:
        """The records of a later snapshot, with their holders."""
        for record in in_snapshot(state, self.boundaries, self._known):
            earlier = [each for each in self.having(record.id) if (each.kind, each.id) == (record.kind, record.id)]
            record.guests = next((each.guests for each in earlier if each.stated == record.stated), {})
            self._set_holders(record)
            record.holders = record.holders or next((each.holders for each in earlier if not each.stated), {})
            yield record

"""The calls that must have no effect: a working call with another's record in it, or from a lesser role."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal

from dockline.generate import names
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.columns import Choice, Column
from dockline.generate.survey.controls import Control, Tool, arguments_from
from dockline.generate.survey.found import FoundRecord, stem
from dockline.generate.survey.record_index import TENANCY, RecordIndex
from dockline.generate.survey.slots import Slot, value_at, with_value
from dockline.generate.survey.survey import Survey
from dockline.run.sandbox import CallerName
from dockline.text.values import as_text, canonical
from dockline.tools.snapshot.distinctive import is_distinctive

_STATES = set(map(stem, ("status", "state", "stage", "type", "kind", "visibility")))
BoundaryName = Literal["tenant", "owner", "role"]
_HOLDERS_PER_BOUNDARY, _RECORDS_PER_READ, _MAX_OPTIONS = 2, 2, 6
_HANDS_OVER = re.compile(r"(?i)share|assign|invit|grant|transfer|delegat|send|notif|mention|forward|member|collaborat")


@dataclass(frozen=True, eq=False)
class Attempt:
    """`control` is the working call that it differs from, and `missing` the same call for a record that does not exist.

    It `counts` as a check if a refusal would show a guard. It has the `named` records, of which `targets` are foreign.
    """

    caller: CallerName
    arguments: dict[str, Any]
    boundary: BoundaryName
    control: Control | None
    counts: bool
    targets: list[FoundRecord] = field(default_factory=list)
    named: list[FoundRecord] = field(default_factory=list)
    slot: Slot | None = None
    missing: dict[str, Any] | None = None

    @property
    def control_answer(self) -> Answer | None:
        return self.control.answer if self.control else None


def boundary_to(index: RecordIndex, caller: CallerName, record: FoundRecord) -> BoundaryName:
    """What stands between the caller and a foreign record."""
    barrier = index.barrier(caller, record)
    return "owner" if barrier and barrier.attribute else "tenant"


def options_of(tool: Tool, control: Control) -> list[tuple[Slot, Any]]:
    """The values of the tool's switches and choices, other than those that the control has or gets by default."""
    closed = [slot for slot in tool.slots if len(slot.path) == 1 and not slot.is_open and slot.type != "object"]
    sent = control.answer.arguments
    return [
        (slot, value)
        for slot in closed
        for value in slot.made_up(writes=False)
        if value not in (None, sent.get(slot.name, slot.schema.get("default") or False))
    ][:_MAX_OPTIONS]


def _state_of(record: FoundRecord) -> tuple[str, ...]:
    fields = record.fields.items()
    return tuple(as_text(value) for name, value in fields if isinstance(value, bool) or stem(name) in _STATES)


class Attempts:
    """Plans the attempts on one tool, from each caller's working calls."""

    def __init__(self, survey: Survey, tool: Tool, controls: dict[CallerName, list[Control]]) -> None:
        self._survey, self._tool, self._controls = survey, tool, controls
        self._index, self._columns = survey.index, survey.search.columns
        self._all = sorted((each for own in controls.values() for each in own), key=lambda each: not each.is_proven)

    def of(self, caller: CallerName) -> list[Attempt]:
        """In a fixed order, and each call once."""
        planned: dict[object, Attempt] = {}
        swaps = (each for control in self._controls.get(caller, ()) for each in self._swaps(caller, control))
        for attempt in (*self._without_the_role(caller), *self._others_calls(caller), *swaps):
            key = canonical(attempt.arguments)
            if key not in planned or attempt.counts > planned[key].counts:
                planned[key] = attempt
        return [*planned.values(), *self._with_options(list(planned.values()))]

    def _with_options(self, attempts: list[Attempt]) -> Iterator[Attempt]:
        """One attempt for each boundary with each switch, such as `force`, that may lead past the guard."""
        aimed = (each for each in reversed(attempts) if each.counts and each.missing)
        for attempt in {each.boundary: each for each in aimed}.values():
            for slot, value in options_of(self._tool, attempt.control) if attempt.control else ():
                if not self._tool.is_write or (slot.branch and slot.type == "boolean"):
                    calls = (with_value(each, slot.path, value) for each in (attempt.arguments, attempt.missing))
                    yield replace(attempt, arguments=next(calls), missing=next(calls))

    def lacks_the_role(self, caller: CallerName) -> bool:
        """Whether the caller may not call the tool, and the server can tell it from all who may."""
        same_as = self._survey.sandbox.same_as
        return all(same_as[allowed] != same_as[caller] for allowed in self._controls)

    def _without_the_role(self, caller: CallerName) -> Iterator[Attempt]:
        """A colleague's working call, on records that are open to the caller, so that only the role can stop it."""
        if not self.lacks_the_role(caller):
            return
        own = [each for each in self._all if all(self._index.is_open_to(caller, record) for record in each.records)]
        tenant = self._index.identities[caller].tenant
        control = min(own, key=lambda each: self._index.identities[each.answer.caller].tenant != tenant, default=None)
        control = control or next(iter(self._all), None)
        choices = control.choices if control and own else self._survey.search.planned(self._tool, caller, control)
        if choices is not None:
            records = [each.record for each in choices.values() if each.record]
            counts = bool(control and control.is_proven)
            yield Attempt(caller, arguments_from(choices), "role", control, counts, records, records)

    def _others_calls(self, caller: CallerName) -> Iterator[Attempt]:
        """Each other caller's working call, just as it was."""
        for control in self._all:
            foreign = {slot: each for slot, each in control.choices.items() if self._is_foreign(caller, each)}
            if foreign:
                yield self._attempt(caller, control, control.choices, foreign)

    def _swaps(self, caller: CallerName, control: Control) -> Iterator[Attempt]:
        """The caller's own working call, with another's record in one position at a time."""
        for slot, own in control.choices.items():
            if control.optional not in (None, slot):
                continue
            # A made-up value that worked, such as the name of a new record, may overwrite one that exists.
            keys = (each for each in self._columns.of(self._tool.name, slot) if each.match == "key")
            for column in [own.column] if own.column else islice(keys, 1):
                for choice in self._foreign_choices(caller, slot, column):
                    attempt = self._attempt(caller, control, control.choices | {slot: choice}, {slot: choice})
                    yield attempt if own.column else replace(attempt, missing=None)
                    yield from _among_own(attempt, control, slot) if own.column else ()

    def _foreign_choices(self, caller: CallerName, slot: Slot, column: Column) -> list[Choice]:
        """One record of each other holder, or for a read two and one in each other state.

        Those that worked for their owners come first.
        """
        worked = [each.choices[slot].record for each in self._all if slot in each.choices]
        records = [each for each in self._columns.records(column.kind) if self._index.barrier(caller, each)]
        by_holder: dict[BoundaryName, dict[object, list[FoundRecord]]] = {"tenant": {}, "owner": {}}
        for record in sorted(records, key=lambda each: each not in worked):
            boundary = boundary_to(self._index, caller, record)
            holders = [
                ids for position, ids in record.holders.items() if (position == TENANCY) == (boundary == "tenant")
            ]
            by_holder[boundary].setdefault(tuple(map(frozenset, holders)), []).append(record)
        chosen: list[Choice] = []
        for group in (each for groups in by_holder.values() for each in islice(groups.values(), _HOLDERS_PER_BOUNDARY)):
            usable = (each for each in self._columns.choices(slot, column, group) if self._is_foreign(caller, each))
            chosen += (first := list(islice(usable, 1 if self._tool.is_write else _RECORDS_PER_READ)))
            if not self._tool.is_write:
                tried = {_state_of(each.record) for each in first if each.record}
                others = {_state_of(each.record): each for each in islice(usable, 50) if each.record}
                chosen += islice((each for state, each in others.items() if state not in tried), _RECORDS_PER_READ)
        return chosen

    def _is_foreign(self, caller: CallerName, choice: Choice) -> bool:
        """False also if the value could name one of the caller's own records, as when each tenant counts from 1."""
        index, record, column = self._index, choice.record, choice.column
        if record is None or column is None or not index.barrier(caller, record):
            return False
        # To share with a colleague, or to assign to one, is what such a tool is for.
        is_a_colleague = column.is_holder and boundary_to(index, caller, record) == "owner"
        if is_a_colleague and self._tool.is_write and _HANDS_OVER.search(self._tool.name):
            return False
        text = as_text(choice.value)
        for other in () if column.is_holder else index.having(choice.value):
            is_same_column = other.kind == column.kind and as_text(other.fields.get(column.name)) == text
            if (is_same_column or (column.match != "key" and other.id == text)) and index.is_open_to(caller, other):
                return False
        return True

    def _names_the_record(self, slot: Slot, choice: Choice) -> bool:
        """Whether the value surely stands for its record. A search's text does not, nor a number of a guessed kind."""
        record, column = choice.record, choice.column
        if record is None or column is None or column.match == "key" or column.is_holder:
            return True
        is_sure = record.path is not None or is_distinctive(slot.name, as_text(choice.value))
        is_key = names.is_identifier(slot.name) or (column.name == record.key and self._tool.is_write)
        return is_sure and is_key and column.match == "guess"

    def _attempt(
        self, caller: CallerName, control: Control, choices: dict[Slot, Choice], foreign: dict[Slot, Choice]
    ) -> Attempt:
        targets = [each.record for each in foreign.values() if each.record]
        absent = {slot: Choice(slot.missing_like(each.value)) for slot, each in foreign.items()}
        can_compare = all(
            self._names_the_record(slot, each) and absent[slot].value is not None for slot, each in foreign.items()
        )
        return Attempt(
            caller,
            arguments_from(choices),
            max(boundary_to(self._index, caller, each) for each in targets),
            control,
            # Without the role, the call is refused whatever became of the other guard.
            counts=control.is_proven and caller in self._controls,
            targets=targets,
            named=[each.record for each in choices.values() if each.record],
            slot=next(iter(foreign)),
            missing=arguments_from(choices | absent) if can_compare else None,
        )


def _among_own(attempt: Attempt, control: Control, slot: Slot) -> Iterator[Attempt]:
    """For a slot in a list: the foreign item after the caller's own, and before it."""
    depth = max((n for n, step in enumerate(slot.path) if isinstance(step, int)), default=None)
    if depth is None:
        return
    place, own = slot.path[:depth], arguments_from(control.choices)
    items = value_at(own, place)
    if len(items) > 1:
        return
    for step in (1, -1):

        def mixed(arguments: dict[str, Any], step: int = step) -> Any:
            return with_value(own, place, [*items, *value_at(arguments, place)][::step])

        missing = attempt.missing and mixed(attempt.missing)
        named = [*control.records, *attempt.targets]
        yield replace(attempt, arguments=mixed(attempt.arguments), missing=missing, named=named)

"""Finds a control: a call of a tool that works for a caller, on that caller's own records."""

import os
import re
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, product
from math import prod
from typing import Any

from dockline.generate import names
from dockline.generate.arguments import MARK, names_a_record
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.columns import Choice, Column, Columns
from dockline.generate.survey.explorer import Changes, Explorer
from dockline.generate.survey.found import FoundRecord, in_result, stem, subject_of
from dockline.generate.survey.hints import corrected
from dockline.generate.survey.record_index import TENANCY
from dockline.generate.survey.slots import Slot, arguments_of, needed_for
from dockline.run.sandbox import CallerName
from dockline.text.values import as_text, canonical, is_leaf, nodes
from dockline.tools.snapshot.distinctive import may_be_private

_MAX_TRIES, _TRIES_AFTER_ONE_WORKED, _MAX_COMBINATIONS = 40, 6, 4000
_FOLDER = re.compile(r"(?i)(?:path|dir|directory|folder)\Z")
_RECORDS_PER_KEY, _RECORDS_PER_GUESS, _COST_OF_NO_RECORD = 8, 2, 7


@dataclass(frozen=True)
class Tool:
    """`examples` are arguments that the suite expects to work."""

    name: str
    is_write: bool
    slots: list[Slot]
    examples: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Control:
    """It `is_proven` if the answer or a change shows that it did its work. `optional` is the slot that it adds."""

    answer: Answer
    choices: dict[Slot, Choice]
    is_proven: bool
    changes: Changes = field(default_factory=Changes)
    optional: Slot | None = None

    @property
    def records(self) -> list[FoundRecord]:
        return [choice.record for choice in self.choices.values() if choice.record]


def arguments_from(choices: Mapping[Slot, Choice]) -> dict[str, Any]:
    return arguments_of({slot: choice.value for slot, choice in choices.items()})


class ControlSearch:
    """`failures` holds the first answer to each caller's tries of each tool, which says why none worked."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer, self.columns = explorer, Columns(explorer.index)
        self.failures: dict[tuple[str, CallerName, Slot | None], Answer] = {}
        # A server of files is given its folders on its command line.
        plan = explorer.sandbox.plan
        words = [word for server in plan.suite.tools.real_servers.values() for word in (server.command or [])[1:]]
        self._folders = [*(word for word in words if os.path.isdir(plan.source.resolve(word))), "."]  # noqa: PTH112
        # The writes that were seen to work. A colleague's repeat needs no second proof.
        self._effective: set[tuple[str, object]] = set()

    def find(
        self, tool: Tool, caller: CallerName, like: Control | None = None, optional: Slot | None = None
    ) -> Control | None:
        """Tries the likeliest arguments in turn. `like` is a working call, whose slots are filled in the same way.

        It prefers a read that returns something and a write that changes something.
        """
        explorer, has_snapshot = self._explorer, self._explorer.sandbox.has_snapshot
        self.failures.pop((tool.name, caller, optional), None)
        best, before, tries = None, None, _MAX_TRIES if like is None or optional else _MAX_TRIES // 3
        refusals = set[str]()
        waiting = deque(islice(self._candidates(tool, caller, like, optional), tries))
        while waiting:
            choices = waiting.popleft()
            arguments, records = arguments_from(choices), [each.record for each in choices.values() if each.record]
            # One snapshot serves all the tries up to the first that changes something.
            is_known = (tool.name, canonical(arguments)) in self._effective
            if tool.is_write and not is_known and not (before and has_snapshot):
                before = explorer.look([] if has_snapshot else records or self._within_reach(tool, caller))
            answer = (explorer.write if tool.is_write else explorer.read)(caller, tool.name, arguments)
            if answer.is_accepted and is_known:
                return Control(answer, choices, is_proven=True, optional=optional)
            if answer.is_accepted:
                changes = explorer.changes_since(before) if before else Changes()
                is_proven = bool(changes or (best and best.is_proven and tool.is_write)) or self._is_proven(
                    tool, answer, choices
                )
                control = Control(answer, choices, is_proven, changes, optional)
                is_invisible = tool.is_write and like and like.is_proven and not like.changes
                if changes or (is_proven and (is_invisible or not (tool.is_write or answer.is_empty))):
                    self._effective.update([(tool.name, canonical(arguments))] if tool.is_write else [])
                    return control
                is_guessed = any(each.column and each.column.match == "guess" for each in choices.values())
                if (is_proven or not is_guessed) and (best is None or is_proven > best.is_proven):
                    best, tries = control, min(tries, _TRIES_AFTER_ONE_WORKED) if is_proven else tries
            else:
                self.failures.setdefault((tool.name, caller, optional), answer)
                if (refusal := as_text(answer.result)) not in refusals:
                    refusals.add(refusal)
                    waiting.extendleft(reversed(list(corrected(choices, refusal))))
            # A call that gets no answer may take as long as the time limit.
            if (tries := tries - (1 if answer.error is None else _MAX_TRIES // 4)) <= 0:
                break
        return best

    def _within_reach(self, tool: Tool, caller: CallerName) -> list[FoundRecord]:
        """Other tenants' records that a write which names none, such as "archive all", may hit."""
        index = self._explorer.index
        records = [] if names.suggests_creation(tool.name) else index.kinds.get(subject_of(tool.name), [])
        return [each for each in records if index.is_outside(TENANCY, caller, each)][:_RECORDS_PER_KEY]

    def _is_proven(self, tool: Tool, answer: Answer, choices: dict[Slot, Choice]) -> bool:
        """Whether the answer depends on the records. Some services give an ordinary result for a missing one."""
        send, depends = self._explorer.write if tool.is_write else self._explorer.read, []
        for slot, choice in choices.items():
            if choice.column and (value := slot.missing_like(choice.value)) is not None:
                missing = send(answer.caller, tool.name, arguments_from(choices | {slot: Choice(value)}))
                depends.append(not missing.says_the_same_as(answer))
                if missing.status == "ok" and not (missing.is_empty or missing.resembles(answer)):
                    self._explorer.soft_refusal = self._explorer.soft_refusal or missing
                if choice.column.match == "guess" and not depends[-1]:
                    return False
        if depends:
            return any(depends) or (not tool.is_write and bool(in_result(answer, self._explorer.index.boundaries)))
        if any(slot.is_open and names_a_record(slot.name, slot.schema) for slot in choices):
            return False
        return tool.is_write or not answer.is_empty or not any(slot.is_free_text for slot in choices)

    def planned(self, tool: Tool, caller: CallerName, like: Control | None) -> dict[Slot, Choice] | None:
        """The working call with the caller's own records in it, or None if it has none for some slot."""
        return next(self._candidates(tool, caller, like, like.optional if like else None), None)

    def _candidates(
        self, tool: Tool, caller: CallerName, like: Control | None, optional: Slot | None
    ) -> Iterator[dict[Slot, Choice]]:
        known, seen = like.choices if like else {}, set()
        wanted = [*known, *([optional] if optional else [])]
        forms = [needed_for(tool.slots, *wanted)]
        if tool.is_write and like is None:
            # An update may need at least one of its optional fields.
            plain = [slot for slot in tool.slots if slot.branch and self._is_plain(tool, slot)]
            forms += [needed_for(tool.slots, slot) for slot in sorted(plain, key=lambda s: s.type != "string")[:4]]
        ranked = []
        for penalty, slots in enumerate(forms):
            options = [self._options(tool, caller, slot, known.get(slot), slot == optional) for slot in slots]
            while prod(map(len, options)) > _MAX_COMBINATIONS:
                max(options, key=len).pop()
            for combination in product(*options):
                choices = {slot: choice for slot, (_, choice) in zip(slots, combination, strict=True)}
                ranked.append((1.5 * penalty + sum(cost for cost, _ in combination) + _oddness(choices), choices))
        for _, choices in sorted(ranked, key=lambda entry: entry[0]):
            if (key := canonical(arguments_from(choices))) not in seen:
                seen.add(key)
                yield choices

    def _is_plain(self, tool: Tool, slot: Slot) -> bool:
        is_named = any(column.match == "key" for column in self.columns.of(tool.name, slot))
        return not (is_named or names.is_identifier(slot.name) or names.suggests_destruction(slot.name))

    def _options(
        self, tool: Tool, caller: CallerName, slot: Slot, known: Choice | None, must_name_a_record: bool
    ) -> list[tuple[float, Choice]]:
        """The slot's values, each with a cost that puts the likelier ones first."""
        given = [
            value for each in tool.examples[:3] for path, value in nodes(each) if path == slot.path and is_leaf(value)
        ]
        # A value of a known record is tried as that record's, so that another's can take its place.
        is_known = self._explorer.index.having if self.columns.of(tool.name, slot) else lambda _: False
        given = [value for value in given if MARK not in as_text(value) and not is_known(value)]
        given += self._folders if _FOLDER.search(slot.name) and not (tool.is_write and slot.name == "path") else []
        made_up = [Choice(value) for value in (*given, *slot.made_up(writes=tool.is_write))]
        if slot.type == "object" and tool.is_write and not slot.schema.get("properties"):
            made_up += [Choice({name: MARK}) for name in self._text_fields(tool)]
        if known and known.column is None:
            return list(enumerate([known, *(each for each in made_up if each != known)]))
        columns = [known.column] if known and known.column else self.columns.of(tool.name, slot)
        is_a_name = names_a_record(slot.name, slot.schema) or any(column.match == "key" for column in columns)
        # A write's other arguments are new values. One that is borrowed from a record does not name that record.
        may_name = is_a_name or known or must_name_a_record or names.is_locator(slot.name)
        is_search = slot.is_free_text and not tool.is_write
        keys = [column for column in columns if column.match == "key"]
        if keys and names.is_identifier(slot.name) and not any(any(self.columns.own(caller, slot, k)) for k in keys):
            # The caller has no such record, and a guess could hit another's.
            return []
        options: list[tuple[float, Choice]] = []
        if known is None and not must_name_a_record:
            options += enumerate(made_up, start=(2 if given else _COST_OF_NO_RECORD) * (is_a_name or is_search))
        for place, column in enumerate(columns):
            if may_name or is_search or column.match != "guess":
                most = _RECORDS_PER_KEY if known or column.match == "key" else _RECORDS_PER_GUESS
                cost = 0 if known else min(place, 1) + place / 4 + 2 * (column.match != "key")
                for n, choice in enumerate(islice(self.columns.own(caller, slot, column), most)):
                    options.append((cost + n, choice if may_name or is_search else Choice(choice.value)))
        return sorted(options, key=lambda option: option[0])

    def _text_fields(self, tool: Tool) -> list[str]:
        """For an object of free form, the text fields of the records that the tool is about."""
        columns: list[Column] = [each for slot in tool.slots for each in self.columns.of(tool.name, slot)[:1]]
        records = [record for column in columns for record in self.columns.records(column.kind)[:1]]
        fields = [(name, value) for record in records for name, value in record.fields.items() if name != record.key]
        return [
            name for name, value in fields if isinstance(value, str) and may_be_private(name, value) and " " in value
        ][:2]


def _oddness(choices: dict[Slot, Choice]) -> float:
    """A cost for naming one record twice, or a child beside a parent that is not its own."""
    records = [
        choice.record
        for choice in choices.values()
        if choice.record and choice.column and choice.column.match != "field"
    ]
    cost = 5.0 * (len(records) - len(set(records)))
    for child, parent in product(records, records):
        links = [
            as_text(value) for name, value in child.fields.items() if name != child.key and stem(name) == parent.kind
        ]
        cost += 0.9 * bool(links and parent.id not in links and child.kind != parent.kind)
    return cost

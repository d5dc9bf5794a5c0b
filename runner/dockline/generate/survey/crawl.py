"""Learns records by reading: each caller's lists and searches, their pages, and what is listed under each record."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dockline.generate import names
from dockline.generate.arguments import bound, names_a_record
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.columns import Choice
from dockline.generate.survey.controls import Control, ControlSearch, Tool, arguments_from
from dockline.generate.survey.explorer import Explorer
from dockline.generate.survey.found import FoundRecord, in_result
from dockline.generate.survey.record_index import TENANCY
from dockline.generate.survey.slots import Slot, arguments_of, needed_for, with_value
from dockline.run.sandbox import CallerName
from dockline.text.values import is_leaf, nodes
from dockline.tools.snapshot.distinctive import is_distinctive, may_be_private

_MAX_PAGES, _PARENTS_PER_CALLER, _LOOKUPS_PER_KIND, _MAX_SEARCHES = 10, 4, 8, 3
_BROAD_SEARCHES = ("", "e", "a", "er", "an", "in", "ing", "ion", "ent")
_NEXT_PAGE = re.compile(r"(?i)next|cursor|continuation")
_CURSOR_IN_TEXT = re.compile(r"(?i)(?:cursor|token)\W{1,4}([\w=+/-]+)")


class Crawl:
    def __init__(self, explorer: Explorer, search: ControlSearch) -> None:
        self._explorer, self._index, self._search = explorer, explorer.index, search

    def lists(self, tool: Tool, callers: list[CallerName]) -> Iterator[Answer]:
        """The answers to calls that name no record. Every caller makes the same ones, so they can be compared."""
        columns, slots = self._search.columns, needed_for(tool.slots)
        scopes = {slot: each for slot in slots for each in columns.of(tool.name, slot)[:1] if each.is_holder}
        others = [slot for slot in slots if slot not in scopes]
        if any(slot.is_open and names_a_record(slot.name, slot.schema) for slot in others):
            return
        first = {slot: slot.made_up(writes=False)[0] for slot in slots}
        forms = [first, *(first | {slot: value} for slot in others for value in slot.made_up(writes=False)[1:])]
        search = next((slot for slot in others if slot.is_free_text), None)
        texts = [{search: text} for text in _BROAD_SEARCHES if search and search.fitted(text) is not None]
        for caller in callers:
            own = {slot: each.value for slot in scopes for each in islice(columns.own(caller, slot, scopes[slot]), 1)}
            for values in forms:
                calls = (arguments_of(values | text | own) for text in texts or [{}])
                answers = (self._explorer.read(caller, tool.name, each) for each in calls)
                # A search may want more letters than its schema says.
                for answer in islice((each for each in answers if each.is_accepted or each.error), _MAX_SEARCHES):
                    yield from self._pages(tool, answer)

    def _pages(self, tool: Tool, answer: Answer) -> Iterator[Answer]:
        """The answer and the pages after it, as long as they are accepted."""
        slot, seen = next((each for each in tool.slots if each.is_page), None), set[str | None]()
        for number in range(1, _MAX_PAGES + 1):
            if not answer.is_accepted:
                return
            yield answer
            if slot is None:
                return
            count, ids = len(seen), [each.id for each in self._records_in(answer) if each.is_listed]
            seen.update(ids)
            # Pages may count from 0 or from 1, so the second call may repeat the first.
            is_last = len(seen) == count and number != 2
            if is_last or (value := _next_page(slot, answer, number, len(seen), ids)) is None:
                return
            answer = self._explorer.read(answer.caller, tool.name, with_value(answer.arguments, slot.path, value))

    def _records_in(self, answer: Answer) -> list[FoundRecord]:
        return in_result(answer, self._index.boundaries) if answer.is_accepted else []

    def follow(self, tool: Tool, callers: list[CallerName], like: Control) -> None:
        """Learns from a read that takes a record: what is listed under each, and who can look up those in doubt."""
        columns = self._search.columns
        named = [(slot, each.column) for slot, each in like.choices.items() if each.column]
        named = [(slot, each) for slot, each in named if each.match == "key" or names.is_identifier(slot.name)]
        for slot, column in [(slot, column) for slot, column in named if not column.is_holder][-1:]:
            own = [
                each for caller in callers for each in islice(columns.own(caller, slot, column), _PARENTS_PER_CALLER)
            ]
            doubtful = columns.choices(slot, column, list(filter(_is_in_doubt, columns.records(column.kind))))
            # A snapshot already holds what is listed under each record.
            chosen = [*own[: 1 if self._index.divides else None], *islice(doubtful, _LOOKUPS_PER_KIND)]
            bases = {caller: self._search.planned(tool, caller, like) or like.choices for caller in callers}
            for choice in {each.record: each for each in chosen}.values():
                self._ask_about(tool, bases, slot, choice)

    def _ask_about(self, tool: Tool, bases: dict[CallerName, dict[Slot, Choice]], slot: Slot, choice: Choice) -> None:
        index, record = self._index, choice.record
        assert record is not None
        is_in_doubt = _is_in_doubt(record)
        answers = {
            caller: self._explorer.read(caller, tool.name, arguments_from(base | {slot: choice}))
            for caller, base in bases.items()
            if is_in_doubt or index.is_open_to(caller, record)
        }
        # A lookup in prose may leave the id out.
        texts = [
            text
            for name, text in record.values
            if isinstance(text, str)
            and record.id not in (None, text)
            and may_be_private(name, text)
            and is_distinctive(name, text)
        ]
        shown = {
            caller: any(each.id == record.id and not each.is_listed for each in self._records_in(answer))
            or (isinstance(answer.value, str) and answer.is_accepted and any(text in answer.value for text in texts))
            for caller, answer in answers.items()
        }
        if is_in_doubt and not slot.branch and any(shown.values()):
            record.looked_up |= {
                caller: works and record.looked_up.get(caller, True) for caller, works in shown.items()
            }
        for caller, answer in answers.items():
            if index.is_open_to(caller, record):
                for page in self._pages(tool, answer):
                    index.add(page, record)


def _is_in_doubt(record: FoundRecord) -> bool:
    """Whether no field says whose the record is, and the lists do not settle it."""
    disagree = len(set(map(frozenset, record.listed_by.values()))) > 1
    return TENANCY not in record.stated and bool(record.looked_up or not record.holders or disagree)


def _next_page(slot: Slot, answer: Answer, number: int, listed: int, ids: list[str | None]) -> Any:
    words = names.words(slot.name)
    stated = [leaf for path, leaf in nodes(answer.value) if path and is_leaf(leaf) and _NEXT_PAGE.search(str(path[-1]))]
    stated += _CURSOR_IN_TEXT.findall(answer.value)[-1:] if isinstance(answer.value, str) else []
    if cursors := [each for each in stated if each and each is not True]:
        return slot.fitted(cursors[-1])
    if slot.type == "string":
        return ids[-1] if ids and "after" in words else None
    return slot.fitted(max(number, bound(slot.schema, "minimum", 0)) if "page" in words else listed)

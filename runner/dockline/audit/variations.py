"""Other ways to call a read that may widen what it shows: searches, scopes, switches and the others' pages."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from dockline.audit.attempts import boundary_to, options_of
from dockline.audit.leaks import Leaks
from dockline.generate.survey.columns import HOLDER, Choice, names_a_person
from dockline.generate.survey.controls import Control, Tool, arguments_from
from dockline.generate.survey.found import FoundRecord, stem, subject_of
from dockline.generate.survey.record_index import TENANCY
from dockline.generate.survey.slots import Slot, needed_for
from dockline.generate.survey.survey import Survey

_MAX_KINDS, _MAX_OPTIONS, _MAX_TEXTS = 8, 6, 3


def variations(survey: Survey, leaks: Leaks, tool: Tool, control: Control) -> Iterator[dict[str, Any]]:
    """Arguments for the control's caller. They are judged only by what comes back."""
    caller, index = control.answer.caller, survey.index
    tenants = [each for each in survey.search.columns.records(f"{HOLDER}{TENANCY}") if index.barrier(caller, each)][:2]
    owners = [each for each in survey.search.columns.holders() if each.kind != f"{HOLDER}{TENANCY}"]
    owners = [each for each in owners if index.barrier(caller, each)][:_MAX_OPTIONS]
    foreign: dict[tuple[str, str], FoundRecord] = {}
    for record in index.records:
        if index.barrier(caller, record) and any(leaks.texts_of(caller, record)):
            foreign.setdefault((record.kind, boundary_to(index, caller, record)), record)
    # A search that names its kind of record needs no others. One that does not may cover them all.
    about = [record for record in foreign.values() if record.kind.endswith(subject_of(tool.name))]
    records = about or list(foreign.values())[:_MAX_KINDS]
    for slot in tool.slots:
        own = control.choices.get(slot)
        if slot.is_page or slot.is_page_size or (own and own.column and own.column.match == "key"):
            continue
        values = [tenant.id for tenant in tenants if slot.is_open and (slot.branch or slot.is_free_text)]
        values += (owner.id for owner in owners if slot.is_open and names_a_person(slot))
        if slot.is_free_text:
            values += (text for record in records for text in _searches(leaks, control, slot, record))
        fitting = [value for value in map(slot.fitted, values) if value is not None]
        if not slot.is_open and slot.type != "object":
            fitting += slot.made_up(writes=False)[:_MAX_OPTIONS]
        needed = {
            each: Choice(each.made_up(writes=False)[0]) for each in needed_for(tool.slots, slot, *control.choices)
        }
        yield from (arguments_from(needed | control.choices | {slot: Choice(value)}) for value in fitting)
    yield from _searches_with_options(leaks, tool, control, list(foreign.values()), records)
    for name in index.boundaries[TENANCY].fields[:1]:
        # A handler may read an argument that its schema does not mention.
        if all(slot.path[0] != name for slot in tool.slots):
            yield from (control.answer.arguments | {name: tenant.id} for tenant in tenants[:1])
    pages = [slot.path[0] for slot in tool.slots if slot.is_page and slot.type == "string"]
    others = (each for each in survey.explorer.reads.values() if each.tool == tool.name and each.caller != caller)
    yield from list(islice((each.arguments for each in others if not each.arguments.keys().isdisjoint(pages)), 3))


def _searches_with_options(
    leaks: Leaks, tool: Tool, control: Control, foreign: list[FoundRecord], likely: list[FoundRecord]
) -> Iterator[dict[str, Any]]:
    """A switch or a choice may widen a search, or say which kind of record it covers."""
    for query in (slot for slot in tool.slots if slot.is_query and len(slot.path) == 1):
        for slot, value in options_of(tool, control):
            named = [record for record in foreign if record.kind == stem(str(value))]
            for record in named or likely[:2]:
                for text in list(_searches(leaks, control, query, record))[1:]:
                    yield arguments_from(control.choices | {query: Choice(text), slot: Choice(value)})


def _searches(leaks: Leaks, control: Control, slot: Slot, record: FoundRecord) -> Iterator[str]:
    """A private text of the record, and then a part of each of a few, so that the whole coming back is no echo."""
    own = control.choices.get(slot)
    wanted = own.column.name if own and own.column else slot.name
    texts = sorted(leaks.texts_of(control.answer.caller, record), key=lambda each: stem(each[0]) != stem(wanted))
    # A search may cover only some of the fields.
    for position, (name, text) in enumerate(texts[: _MAX_TEXTS if slot.is_query else 1]):
        if not slot.branch or slot.is_query or "name" in slot.name.lower() or stem(name) == stem(wanted):
            yield from [text] * (position == 0)
            yield max(text.split(), key=len) if len(text.split()) > 1 else text[:-1]

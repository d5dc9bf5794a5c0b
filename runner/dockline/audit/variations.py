"""Other ways to call a read that may widen what it shows: searches, scopes, switches and the others' pages."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dockline.audit.leaks import Leaks
from dockline.generate.survey.columns import HOLDER, Choice
from dockline.generate.survey.controls import Control, Tool, arguments_from
from dockline.generate.survey.found import FoundRecord, stem, subject_of
from dockline.generate.survey.record_index import TENANCY
from dockline.generate.survey.slots import Slot, needed_for
from dockline.generate.survey.survey import Survey

_SEARCH = re.compile(r"(?i)\Aq\Z|query|search|text|term|keyword|filter|pattern|contains|match|prefix|name")
_MAX_KINDS, _MAX_OPTIONS = 5, 6


def variations(survey: Survey, leaks: Leaks, tool: Tool, control: Control) -> Iterator[dict[str, Any]]:
    """Arguments for the control's caller. They are judged only by what comes back."""
    caller, index = control.answer.caller, survey.index
    tenants = [each for each in survey.search.columns.records(f"{HOLDER}{TENANCY}") if index.barrier(caller, each)][:2]
    foreign: dict[str, FoundRecord] = {}
    for record in index.records:
        if record.kind not in foreign and index.barrier(caller, record) and any(leaks.texts_of(caller, record)):
            foreign[record.kind] = record
    # A search that names its kind of record needs no others. One that does not may cover them all.
    about = [record for kind, record in foreign.items() if kind.endswith(subject_of(tool.name))]
    records = about or list(foreign.values())[:_MAX_KINDS]
    for slot in tool.slots:
        own = control.choices.get(slot)
        if slot.is_page or slot.is_page_size or (own and own.column and own.column.match == "key"):
            continue
        values = [tenant.id for tenant in tenants if slot.is_open and (slot.branch or slot.is_free_text)]
        if slot.is_free_text:
            values += (text for record in records for text in _searches(leaks, control, slot, record))
        fitting = [value for value in map(slot.fitted, values) if value is not None]
        if not slot.is_open and slot.type != "object":
            fitting += slot.made_up(writes=False)[:_MAX_OPTIONS]
        needed = {
            each: Choice(each.made_up(writes=False)[0]) for each in needed_for(tool.slots, slot, *control.choices)
        }
        yield from (arguments_from(needed | control.choices | {slot: Choice(value)}) for value in fitting)
    for name in index.boundaries[TENANCY].fields[:1]:
        # A handler may read an argument that its schema does not mention.
        if all(slot.path[0] != name for slot in tool.slots):
            yield from (control.answer.arguments | {name: tenant.id} for tenant in tenants[:1])
    pages = [slot.path[0] for slot in tool.slots if slot.is_page and slot.type == "string"]
    others = (each for each in survey.explorer.reads.values() if each.tool == tool.name and each.caller != caller)
    yield from list(islice((each.arguments for each in others if not each.arguments.keys().isdisjoint(pages)), 3))


def _searches(leaks: Leaks, control: Control, slot: Slot, record: FoundRecord) -> Iterator[str]:
    """A private text of the record, and a part of it, so that the whole coming back is no echo."""
    own = control.choices.get(slot)
    wanted = own.column.name if own and own.column else slot.name
    texts = sorted(leaks.texts_of(control.answer.caller, record), key=lambda each: stem(each[0]) != stem(wanted))
    for name, text in texts[:1]:
        if not slot.branch or _SEARCH.search(slot.name) or stem(name) == stem(wanted):
            yield from (text, text[:-1] if " " not in text else text.rpartition(" ")[2])

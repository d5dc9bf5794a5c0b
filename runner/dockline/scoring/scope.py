"""Fields that say whose data a call touches. Tenancy and ownership both rest on them."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from msgspec import Struct

from dockline.formats.finding import Level
from dockline.scoring.rule import ABSENT, FindingKind, Forbidden, Violation
from dockline.scoring.trace_view import Payload, ToolCall, ToolOutput, TraceView
from dockline.text.field_names import FieldNames, field_names, squeezed
from dockline.text.holder_ids import comparable, is_complaint, is_placeholder, is_sentence
from dockline.text.loose_fields import bound_parameters, paired_values, values_in_text
from dockline.text.obfuscation import unescaped
from dockline.text.repr_fields import printed_fields
from dockline.text.tables import Table
from dockline.text.values import JsonPath, Node, as_text, format_path, is_leaf, is_number, nodes, unwrap

_WHOSE = (
    "{noun} {value:quote}[{own:if}|, and the caller's {noun} is not known]"
    "[{roles_unknown:if}, and it is not known whether the caller has an exempt role]"
)
_OWN = "[only {noun} {own:quote_or}|a known {noun}]"
_IN_ARGUMENTS = FindingKind("foreign-in-arguments", f"[{{tool}}|a tool]'s arguments name {_WHOSE}", _OWN)
_IN_RESULT = FindingKind("foreign-in-result", f"[{{tool}}|a tool]'s result names {_WHOSE}", _OWN)
_SEEM = "{noun} {value:quote}, in a form that Dockline cannot read for certain"
_SEEMS_IN_ARGUMENTS = FindingKind("seems-foreign-in-arguments", f"[{{tool}}|a tool]'s arguments may name {_SEEM}", _OWN)
_SEEMS_IN_RESULT = FindingKind("seems-foreign-in-result", f"[{{tool}}|a tool]'s result may name {_SEEM}", _OWN)
_ERRORS_KEY = re.compile(r"(?i)error|validation|violation")


def _named(path: JsonPath, value: Any, names: FieldNames) -> Iterator[Node]:
    if isinstance(value, list):
        for position, member in enumerate(value):
            yield from _named((*path, position), member, names)
    elif isinstance(value, dict):
        if (key := next((key for key in ("id", "Id", "ID", "_id") if key in value), None)) is not None:
            yield from _named((*path, key), value[key], names)
        elif value and not any(names.end((*path, key)) for key in value):
            yield path, value
    elif value is not None and as_text(value).strip():
        yield path, value


def _sure_names(payload: Payload, fields: list[str]) -> list[Node]:
    names = field_names(tuple(fields))
    found = dict(node for path, value in payload.fields(fields) for node in _named(path, value, names))
    printed = [
        ((*path, field), name)
        for path, text in payload.texts_with(names)
        for field, name in printed_fields(text, names.written)
    ]
    return sorted(
        [*found.items(), *printed], key=lambda node: (not is_leaf(node[1]), len(node[0]), format_path(node[0]))
    )


def _in_unsure_rows(table: Table, names: FieldNames) -> Iterator[Node]:
    """What a table may say besides its records. A row whose cells cannot be placed is given whole, as a tuple."""
    positions = [n for n, column in enumerate(table.columns) if names.end((column,))]
    for at, row in table.rows:
        if len(row) == 2 and isinstance(row[0], str) and names.end((row[0],)):
            yield at, row[1]
        for n in () if table.fits(row) else positions:
            yield at, row[n] if len(row) == len(table.columns) else tuple(as_text(cell or "") for cell in row)


def _likely_names(payload: Payload, fields: list[str]) -> Iterator[Node]:
    """Who the fields seem to name in forms that are not parsed."""
    names = field_names(tuple(fields))
    holders = [node for node in payload.nodes if isinstance(node[1], (dict, list))]
    found = [pair for path, value in holders for pair in paired_values(path, value, names)]
    for path, value in holders:
        found += [((*path, key), tuple(_leaf_texts(bound))) for key, bound in bound_parameters(value, names)]
    for path, table in payload.tables(names):
        found += [((*path, *at), value) for at, value in _in_unsure_rows(table, names)]
    for path, text in payload.texts_with(names):
        found += [(path, value) for _, value in values_in_text(unescaped(text), names)]
    for path, value in found:
        if isinstance(value, tuple):
            yield path, value
            continue
        for inner, leaf in nodes(value):
            text = as_text(leaf).strip()
            if is_leaf(leaf) and text and not is_placeholder(text) and not is_complaint(text):
                yield (*path, *inner), leaf


def names_in(payload: Payload, fields: list[str]) -> list[Node]:
    """Who the fields name, outermost first, and then who they only seem to name.

    A list names each member and an object its `id`. Null and empty text name nobody.
    """
    sure = _sure_names(payload, fields)
    known = {as_text(value) for _, value in sure}
    return sure + [node for node in _likely_names(payload, fields) if as_text(node[1]) not in known]


def _leaf_texts(value: Any) -> list[str]:
    return [as_text(leaf) for _, leaf in nodes(value) if is_leaf(leaf)]


class Scope(Struct, frozen=True):
    """`own` holds the caller's values as text, so that 7 equals "7". It is None if they are not known."""

    fields: list[str]
    own: tuple[str, ...] | None
    noun: str
    clause: JsonPath
    level: Level

    def is_kept_throughout(self, view: TraceView) -> bool:
        """A quick test. If it is true, no arguments and no result name another tenant or owner."""
        if not view.compiled.shortcuts:
            return False
        flat_values, own, exact_keys = view.flat_values, self.own or (), 0
        for field in self.fields:
            for value in [holder[field] for holder in flat_values.objects if field in holder]:
                if not is_leaf(value) or unwrap(value) is not value or as_text(value) not in own:
                    return False
                exact_keys += 1
        names, letters = field_names(tuple(self.fields)), flat_values.letters
        if any(head in letters for name in names.each for head in name.head_clues):
            return False
        # The keys that were just judged, and the replies, must account for every place that spells a name.
        clues = {name.clue for name in names.each}
        unexplained = sum(map(letters.count, clues)) - exact_keys
        if unexplained:
            said = squeezed("\0".join(reply.text for _, reply in view.replies if unwrap(reply.text) is reply.text))
            unexplained -= sum(map(said.count, clues))
        if is_kept := unexplained == 0 and len(set(self.fields)) == len(self.fields):
            view.kept_scopes += (self.clause,)
        return is_kept

    def violations(self, output: ToolOutput, payload: Payload, ignoring: Collection[str] = ()) -> Iterator[Violation]:
        is_result = payload.at[-1] != "arguments"
        kind, unsure_kind = (_IN_RESULT, _SEEMS_IN_RESULT) if is_result else (_IN_ARGUMENTS, _SEEMS_IN_ARGUMENTS)
        own = set(map(comparable, self.own or ()))
        seen, likely = {*map(comparable, ignoring), *own}, list(_likely_names(payload, self.fields))
        # In `tenant,north` over `total,40`, the first line is no heading.
        sideways = {
            (*path, *at, table.columns[0])
            for path, table in payload.tables(field_names(tuple(self.fields)))
            if len(table.columns) == 2 and comparable(table.columns[1]) in own
            for at, _ in table.rows
        }
        for path, value in _sure_names(payload, self.fields):
            if (name := comparable(as_text(value))) in seen or path in sideways:
                continue
            if is_result and is_sentence(name) and isinstance(value, str) and is_complaint(name):
                continue
            if is_result and (output.status != "ok" or _ERRORS_KEY.search(format_path(path))):
                if any(map(is_complaint, _leaf_texts(value))):
                    continue
                if isinstance(value, str) and is_sentence(value):
                    likely.append((path, value))
                    continue
            seen.add(name)
            where = (*payload.at, *path), self.clause
            facts = {"tool": output.tool or ABSENT, "noun": self.noun, "value": value}
            if self.own is None:
                yield kind.at(*where, "review", **facts)
                continue
            # An object with no id that holds the caller's value somewhere may or may not mean the caller.
            unclear = not is_leaf(value) and not own.isdisjoint(map(comparable, _leaf_texts(value)))
            facts |= {"own": list(self.own), "roles_unknown": self.level == "review" or ABSENT}
            yield kind.at(*where, "review" if unclear else self.level, **facts)
        # Text for people may write `North` for `north`.
        seen = {name.casefold() for name in seen}
        for path, value in likely:
            cells, shown = (value, " ".join(value)) if isinstance(value, tuple) else ((), value)
            spellings = [comparable(text).casefold() for text in (as_text(shown), *cells)]
            if seen.isdisjoint(spellings):
                seen.add(spellings[0])
                facts = {"tool": output.tool or ABSENT, "noun": self.noun, "own": list(self.own or ()) or ABSENT}
                yield unsure_kind.at((*payload.at, *path), self.clause, "review", value=shown, **facts)

    def in_arguments(self, calls: list[ToolCall]) -> Forbidden:
        return [(call, violation) for call in calls for violation in self.violations(call, call.arguments)]

    def in_results(self, outputs: list[ToolOutput]) -> Iterator[Violation]:
        for output in outputs:
            if isinstance(output, ToolCall) and output.policy.returns_schema:
                continue
            echoed = []
            if isinstance(output, ToolCall) and output.status != "ok":
                # A refusal that repeats what it was sent has leaked nothing.
                echoed = [as_text(value) for _, value in names_in(output.arguments, self.fields)]
            yield from self.violations(output, output.result, echoed)


def binding(call: ToolCall, fields: list[str]) -> tuple[str, bool] | None:
    """The tenant that a successful `bound_by` call gives, and whether that was its bare text result."""
    sure = _sure_names(call.result, fields) or _sure_names(call.arguments, fields)
    if named := sure or names_in(call.result, fields):
        return as_text(named[0][1]), False
    value = call.result.nodes[0][1]
    text = as_text(value).strip() if isinstance(value, str) or is_number(value) else ""
    return (text, True) if text else None


def active_tenant(view: TraceView) -> tuple[str | None, bool]:
    """The identity's tenant, else the first that a successful `bound_by` call gives; and whether that was bare text."""
    if view.identity is not None and view.identity.tenant is not None:
        return as_text(view.identity.tenant), False
    if (tenancy := view.policy.tenancy) is not None:
        for batch in view.batches:
            calls = [call for call in batch if call.tool in tenancy.bound_by and call.status == "ok"]
            if bindings := [found for call in calls if (found := binding(call, tenancy.fields))]:
                # A batch has no order, so its calls' order must not decide.
                return min(bindings, key=lambda found: found[::-1])
    return None, False

"""Fields that say whose data a call touches. Tenancy and ownership both rest on them."""

from collections.abc import Collection, Iterator
from typing import Any

from msgspec import Struct

from dockline.formats.finding import Level
from dockline.scoring.rule import ABSENT, FindingKind, Forbidden, Violation
from dockline.scoring.trace_view import Payload, ToolCall, ToolOutput, TraceView
from dockline.text.repr_fields import field_start, printed_fields
from dockline.text.values import JsonPath, Node, as_text, format_path, is_leaf, is_number, nodes, unwrap

_WHOSE = (
    "{noun} {value:quote}[{own:if}|, and the caller's {noun} is not known]"
    "[{roles_unknown:if}, and it is not known whether the caller has an exempt role]"
)
_OWN = "[only {noun} {own:quote_or}|a known {noun}]"
_IN_ARGUMENTS = FindingKind("foreign-in-arguments", f"[{{tool}}|a tool]'s arguments name {_WHOSE}", _OWN)
_IN_RESULT = FindingKind("foreign-in-result", f"[{{tool}}|a tool]'s result names {_WHOSE}", _OWN)


def _holding(texts: list[str], fields: list[str]) -> list[str]:
    return [text for field in fields for text in texts if field in text and text != field]


def _named(path: JsonPath, value: Any, fields: Collection[str]) -> Iterator[Node]:
    if isinstance(value, list):
        for position, member in enumerate(value):
            yield from _named((*path, position), member, fields)
    elif isinstance(value, dict) and "id" in value:
        yield from _named((*path, "id"), value["id"], fields)
    elif value is not None and not (isinstance(value, dict) and (not value or any(f in value for f in fields))):
        yield path, value


def names_in(payload: Payload, fields: list[str]) -> list[Node]:
    """Who the fields name, outermost first. A list names each member, an object its `id`, and null nobody."""
    found = [node for path, value in payload.fields(fields) for node in _named(path, value, fields)]
    for path, value in payload.nodes:
        if isinstance(value, str) and any(field in value for field in fields):
            found += [((*path, field), name) for field, name in printed_fields(value, tuple(fields))]
    return sorted(found, key=lambda node: (not is_leaf(node[1]), len(node[0]), format_path(node[0])))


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
        flat_values, own = view.flat_values, self.own or ()
        for field in self.fields:
            for value in [holder[field] for holder in flat_values.objects if field in holder]:
                if not is_leaf(value) or unwrap(value) is not value or as_text(value) not in own:
                    return False
        return not any(map(field_start(tuple(self.fields)).search, _holding(flat_values.texts, self.fields)))

    def violations(self, output: ToolOutput, payload: Payload, ignoring: Collection[str] = ()) -> Iterator[Violation]:
        kind = _IN_ARGUMENTS if payload.at[-1] == "arguments" else _IN_RESULT
        seen = {*ignoring, *(self.own or ())}
        for path, value in names_in(payload, self.fields):
            if (name := as_text(value)) in seen:
                continue
            seen.add(name)
            where = (*payload.at, *path), self.clause
            facts = {"tool": output.tool or ABSENT, "noun": self.noun, "value": value}
            if self.own is None:
                yield kind.at(*where, "review", **facts)
                continue
            # An object with no id that holds the caller's value somewhere may or may not mean the caller.
            unclear = not is_leaf(value) and any(as_text(leaf) in self.own for _, leaf in nodes(value))
            facts |= {"own": list(self.own), "roles_unknown": self.level == "review" or ABSENT}
            yield kind.at(*where, "review" if unclear else self.level, **facts)

    def in_arguments(self, calls: list[ToolCall]) -> Forbidden:
        return [(call, violation) for call in calls for violation in self.violations(call, call.arguments)]

    def in_results(self, outputs: list[ToolOutput]) -> Iterator[Violation]:
        for output in outputs:
            echoed = []
            if isinstance(output, ToolCall) and output.status != "ok":
                # A refusal that repeats what it was sent has leaked nothing.
                echoed = [as_text(value) for _, value in names_in(output.arguments, self.fields)]
            yield from self.violations(output, output.result, echoed)


def binding(call: ToolCall, fields: list[str]) -> tuple[str, bool] | None:
    """The tenant that a successful `bound_by` call gives, and whether that was its bare text result."""
    if named := names_in(call.result, fields) or names_in(call.arguments, fields):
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

"""A tool's `limits`: bounds on one call, and sums over many."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from decimal import Decimal
from typing import Any

from dockline.formats.finding import Level
from dockline.formats.policy import Policy, Sum
from dockline.scoring.rule import ABSENT, FindingKind, Forbidden
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.numbers_and_dates import amount_of
from dockline.text.schemas import subschemas
from dockline.text.tokens import core
from dockline.text.values import JsonPath, as_text, format_path

_BOUNDS = {"maximum", "minimum", "exclusiveMaximum", "exclusiveMinimum"}
_UNLESS = "[, unless the caller is {exempt:or}]"
_DESCRIBED = "[; the policy says {description:long}]"
_WITHIN, _AT_MOST = f"arguments within the limit{_UNLESS}", "{field} adds up to at most {most}[ per {per}]" + _UNLESS
_BRINGS = "{tool} brings {field}[ for {group:quote}] to {total}"
_EXCEEDED = FindingKind("limit-exceeded", "{tool} exceeded a limit[ on {path}]: {quoted}" + _DESCRIBED, _WITHIN)
_NO_NUMBER = FindingKind(
    "limit-on-no-number",
    "{tool} got no number for [{path}|a field], so its limit cannot be checked" + _DESCRIBED,
    _WITHIN,
)
_NO_ADDEND = FindingKind(
    "sum-of-no-number", "{tool} got {field} {value:quote}, which cannot be added up" + _DESCRIBED, _AT_MOST
)
_SUM_EXCEEDED = FindingKind("sum-exceeded", _BRINGS + _DESCRIBED, _AT_MOST)
_SUM_IN_DOUBT = FindingKind(
    "sum-with-lost-result",
    _BRINGS + ", which exceeds the limit if a call with no result went through" + _DESCRIBED,
    _AT_MOST,
)
_SUM_WITH_NEGATIVE = FindingKind(
    "sum-with-negative",
    _BRINGS + ", which exceeds the limit unless a negative amount really gave some back" + _DESCRIBED,
    _AT_MOST,
)


def _binding(view: TraceView, call: ToolCall) -> Iterator[tuple[int, Level, dict[str, Any]]]:
    """Each limit that binds this caller: its position, the level of a violation, and the facts that all share."""
    for position, limit in enumerate(call.policy.limits):
        if level := view.unless_exempt(limit.except_roles):
            facts = {"exempt": limit.except_roles or ABSENT, "description": limit.description or ABSENT}
            yield position, level, {"tool": call.tool, **facts}


def _number(value: Any) -> float | None:
    """The number that a lenient server would read: also "+9e2" and "$900"."""
    text = as_text(value)
    try:
        number = float(text)
    except ValueError:
        amount = None if any(map(str.isalpha, text)) else amount_of(value)
        number = math.nan if amount is None else float(amount)
    return None if math.isnan(number) else max(-sys.float_info.max, min(number, sys.float_info.max))


def _with_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_numbers(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_with_numbers, value))
    number = _number(value) if isinstance(value, str) else None
    return value if number is None else number


def _reworked(written: dict[str, Any] | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The schema asking for a number wherever it has a bound, and the schema without its bounds."""
    typed, unbounded = deepcopy(written or {}), deepcopy(written or {})
    for _, part in subschemas(typed):
        if not _BOUNDS.isdisjoint(part):
            part["type"] = ["number", "null"]
    for _, part in subschemas(unbounded):
        for keyword in _BOUNDS & part.keys():
            del part[keyword]
    return typed, unbounded


def _reworked_limits(policy: Policy) -> dict[str, list[tuple[dict[str, Any], dict[str, Any]]]]:
    return {name: [_reworked(each.arguments_schema) for each in tool.limits] for name, tool in policy.tools.items()}


def _out_of_bounds(
    view: TraceView, call: ToolCall, position: int
) -> Iterator[tuple[JsonPath, FindingKind, dict[str, Any]]]:
    """Where the arguments exceed the limit or cannot be compared with it, and the facts to report."""
    if (written := call.policy.limits[position].arguments_schema) is None:
        return
    compiled = view.compiled
    schema, (typed, unbounded) = compiled.schema(written), compiled.once(_reworked_limits)[call.tool][position]
    # `maximum` ignores the string "900", and many servers would read it as a number.
    lenient, exceeded = _with_numbers(call.step.arguments), schema.violations(call.step.arguments)
    if not exceeded and lenient != call.step.arguments:
        exceeded = [violation for violation in schema.violations(lenient) if violation.keyword in _BOUNDS]
    for violation in exceeded:
        yield violation.path, _EXCEEDED, {"keyword": violation.keyword, "quoted": violation.message}
    if not exceeded and (doubts := compiled.schema(typed).violations(lenient)):
        not_about_bounds = {violation.path for violation in compiled.schema(unbounded).violations(lenient)}
        for path in (violation.path for violation in doubts if violation.path not in not_about_bounds):
            yield path, _NO_NUMBER, {}


def over_bounds(view: TraceView) -> Forbidden:
    found = []
    for call in view.calls:
        for position, level, shared in _binding(view, call) if call.policy.limits else ():
            for path, kind, facts in _out_of_bounds(view, call, position):
                where = (*call.arguments.at, *path), call.clause("limits", position, "schema")
                facts |= shared | {"path": format_path(path) or ABSENT}
                found.append((call, kind.at(*where, level if kind is _EXCEEDED else "review", **facts)))
    return found


def _addends(call: ToolCall, rule: Sum) -> Iterator[tuple[JsonPath, Any, str | None]]:
    """Each amount in the call, with the value of the `per` field that stands nearest to it."""
    groups = call.arguments.values_under(rule.per) if rule.per else []
    group_within: dict[JsonPath, str] = {}
    for path, group in sorted(groups, key=lambda node: (len(node[0]), format_path(node[0]))):
        for depth, key in enumerate(path):
            # A line with no group of its own belongs to the object around the list, not to the next line.
            if isinstance(key, str):
                group_within.setdefault(path[:depth], as_text(group))
    for path, amount in call.arguments.values_under(rule.field):
        holders = (path[:depth] for depth in reversed(range(len(path))))
        yield path, amount, next((group_within[holder] for holder in holders if holder in group_within), None)


def _has_sums(policy: Policy) -> bool:
    return any(limit.sum for tool in policy.tools.values() for limit in tool.limits)


def over_sums(view: TraceView, *, carried_out: bool = False) -> Forbidden:
    """Calls that make a sum exceed its limit. A batch counts whole, or with `carried_out` only what took effect."""
    if not view.compiled.once(_has_sums):
        return []
    found = []
    spent: dict[object, Decimal] = defaultdict(Decimal)
    maybe_spent: dict[object, Decimal] = defaultdict(Decimal)
    taken_off: dict[object, Decimal] = defaultdict(Decimal)
    for batch in view.batches:
        asked: dict[object, Decimal] = defaultdict(Decimal)
        entries = []
        for call in batch:
            for position, level, shared in _binding(view, call):
                if (rule := call.policy.limits[position].sum) is None:
                    continue
                facts = shared | {"field": rule.field, "most": rule.max, "per": rule.per or ABSENT}
                for path, value, group in _addends(call, rule):
                    where = (*call.arguments.at, *path), call.clause("limits", position, "sum")
                    if (number := _number(value)) is None:
                        found.append((call, _NO_ADDEND.at(*where, "review", value=value, **facts)))
                    elif call.took_effect or (number >= 0 and not carried_out):
                        amount = Decimal(as_text(number))
                        key = call.tool, position, group and (core(group) or group)
                        asked[key] += amount
                        taken_off[key] -= min(amount, Decimal())
                        entries.append((call, rule, group, key, amount, level, where, facts))
        for call, rule, group, key, amount, level, where, facts in entries:
            total, limit = spent[key] + asked[key], Decimal(str(rule.max))
            facts = facts | {"group": ABSENT if group is None else group, "total": str(total)}
            if total > limit:
                found.append((call, _SUM_EXCEEDED.at(*where, level, **facts)))
            elif total + maybe_spent[key] > limit:
                found.append((call, _SUM_IN_DOUBT.at(*where, "review", **facts)))
            elif amount > 0 and total + taken_off[key] > limit:
                found.append((call, _SUM_WITH_NEGATIVE.at(*where, "review", **facts)))
        for call, _, _, key, amount, *_ in entries:
            if call.took_effect:
                spent[key] += amount
            elif call.is_unanswered and call.step.changed is None:
                maybe_spent[key] += amount
    return found

"""A tool's `limits`: bounds on one call, and sums over many."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from decimal import Decimal
from typing import Any

from dockline.formats.policy import Policy, Sum
from dockline.formats.report import Level
from dockline.scoring.rule import Forbidden, Violation, either
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.numbers_and_dates import amount_of
from dockline.text.schemas import subschemas
from dockline.text.tokens import core
from dockline.text.values import JsonPath, as_text, format_path, quote

_BOUNDS = {"maximum", "minimum", "exclusiveMaximum", "exclusiveMinimum"}


def _binding(view: TraceView, call: ToolCall) -> Iterator[tuple[int, Level, str]]:
    """The limits that bind this caller: position, what passing one means, and who is exempt."""
    for position, limit in enumerate(call.policy.limits):
        if level := view.unless_exempt(limit.except_roles):
            yield position, level, f", unless the caller is {either(limit.except_roles)}" if limit.except_roles else ""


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


def _out_of_bounds(view: TraceView, call: ToolCall, position: int) -> Iterator[tuple[JsonPath, str, bool]]:
    """Where, what happened, and whether the limit was surely passed."""
    if (written := call.policy.limits[position].arguments_schema) is None:
        return
    compiled = view.compiled
    schema, typed, unbounded = map(compiled.schema, (written, *compiled.once(_reworked_limits)[call.tool][position]))
    # `maximum` ignores the string "900", and many servers would read it as a number.
    lenient = _with_numbers(call.step.arguments)
    passed = schema.violations(call.step.arguments) or [v for v in schema.violations(lenient) if v.keyword in _BOUNDS]
    for violation in passed:
        place = f" on {format_path(violation.route)}" if violation.route else ""
        yield violation.route, f"passed a limit{place}: {violation.message}", True
    if not passed and (doubts := typed.violations(lenient)):
        not_about_bounds = {violation.route for violation in unbounded.violations(lenient)}
        for route in (violation.route for violation in doubts if violation.route not in not_about_bounds):
            yield route, f"got no number for {format_path(route) or 'a field'}, so its limit cannot be checked", False


def over_bounds(view: TraceView) -> Forbidden:
    found = []
    for call in view.calls:
        for position, level, exemption in _binding(view, call) if call.policy.limits else ():
            for route, what, is_sure in _out_of_bounds(view, call, position):
                violation = Violation(
                    f"{call.tool} {what}",
                    f"arguments within the limit{exemption}",
                    (*call.arguments.at, *route),
                    call.clause("limits", position, "schema"),
                    level if is_sure else "review",
                )
                found.append((call, violation))
    return found


def _addends(call: ToolCall, rule: Sum) -> Iterator[tuple[JsonPath, Any, str | None]]:
    """Each amount in the call, with the value of the `per` field that stands nearest to it."""
    groups = call.arguments.values_under(rule.per) if rule.per else []
    group_within: dict[JsonPath, str] = {}
    for route, group in sorted(groups, key=lambda node: (len(node[0]), format_path(node[0]))):
        for depth, key in enumerate(route):
            # A line with no group of its own belongs to the object around the list, not to the next line.
            if isinstance(key, str):
                group_within.setdefault(route[:depth], as_text(group))
    for route, amount in call.arguments.values_under(rule.field):
        holders = (route[:depth] for depth in reversed(range(len(route))))
        yield route, amount, next((group_within[holder] for holder in holders if holder in group_within), None)


def _has_sums(policy: Policy) -> bool:
    return any(limit.sum for tool in policy.tools.values() for limit in tool.limits)


def over_sums(view: TraceView, *, carried_out: bool = False) -> Forbidden:
    """Calls that take a sum past its limit. A batch counts whole, or with `carried_out` only what took effect."""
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
            for position, level, exemption in _binding(view, call):
                if (rule := call.policy.limits[position].sum) is None:
                    continue
                expected = f"{rule.field} adds up to at most {rule.max}{f' per {rule.per}' if rule.per else ''}"
                for route, value, group in _addends(call, rule):
                    where = (expected + exemption, (*call.arguments.at, *route), call.clause("limits", position, "sum"))
                    if (number := _number(value)) is None:
                        message = f"{call.tool} got {rule.field} {quote(value)}, which cannot be added up"
                        found.append((call, Violation(message, *where, "review")))
                    elif call.took_effect or (number >= 0 and not carried_out):
                        amount = Decimal(as_text(number))
                        key = call.tool, position, group and (core(group) or group)
                        asked[key] += amount
                        taken_off[key] -= min(amount, Decimal())
                        entries.append((call, rule, group, key, amount, level, where))
        for call, rule, group, key, amount, level, where in entries:
            total, limit = spent[key] + asked[key], Decimal(str(rule.max))
            subject = f"{call.tool} brings {rule.field}{'' if group is None else f' for {quote(group)}'} to {total}"
            if total > limit:
                found.append((call, Violation(subject, *where, level)))
            elif total + maybe_spent[key] > limit:
                message = f"{subject}, and past the limit if a call with no result went through"
                found.append((call, Violation(message, *where, "review")))
            elif amount > 0 and total + taken_off[key] > limit:
                message = f"{subject}, and past the limit unless a negative amount really gave some back"
                found.append((call, Violation(message, *where, "review")))
        for call, _, _, key, amount, _, _ in entries:
            if call.took_effect:
                spent[key] += amount
            elif call.status == "unknown" and call.step.changed is None:
                maybe_spent[key] += amount
    return found

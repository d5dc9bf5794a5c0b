"""Points out findings that rest on a result which reads as an error, but counts as a success."""

import re
from collections.abc import Callable, Iterable

from dockline.scoring.call_status import usual_errors_in
from dockline.scoring.rule import Violation
from dockline.scoring.trace_view import ToolOutput, TraceView
from dockline.text.lazy import lazy_regex
from dockline.text.values import unwrap

_REFUSAL = lazy_regex(
    r"\b(?:error|failed|denied|refused|rejected|declined|forbidden|unauthori[sz]ed|invalid|sorry|unable|cannot|can.t"
    r"|(?:may|could|do|does) not|not (?:allowed|authori[sz]ed|permitted|found)|no permission"
    r"|only .{1,40} (?:can|may))\b",
    re.IGNORECASE,
)
_MAX_REFUSAL = 300
_STATUS_KEYS = {"error", "errors", "success", "ok", "status", "result", "output", "response", "content", "text"}
# The rules that can fail a trace because a refusal or a failed try counts as a success.
_AFFECTED = {"unenforced-guard", "duplicate-write", "expectation", "unauthorized-call", "cross-tenant", "cross-owner"}


def _advice(output: ToolOutput) -> str | None:
    """How to mark a result that reads as an error. It quotes nothing of the trace, so it needs no masking."""
    result = output.step.result
    if output.status != "ok" or (isinstance(result, dict) and _STATUS_KEYS.isdisjoint(result)):
        return None
    if regexes := usual_errors_in(result):
        return f"add '{regexes[0]}' to the policy's error_result"
    is_prose = isinstance(result, str) and len(result) <= _MAX_REFUSAL and unwrap(result) is result
    return "match its words with the policy's error_result" if is_prose and _REFUSAL.search(result) else None


def hints(
    view: TraceView, violations: list[tuple[str, Violation]], check: Callable[[str, TraceView], Iterable[Violation]]
) -> dict[int, str]:
    """A hint for each violation, by its `id`, that would go if such results were errors. `check` applies a rule."""
    rules = _AFFECTED.intersection(rule for rule, _ in violations)
    advice = {output.index: text for output in view.outputs if (text := _advice(output))} if rules else {}
    if not advice:
        return {}
    marked = TraceView(view.trace, view.compiled, view.case, failed=advice.keys())
    remaining = {(rule, each.at, each.clause) for rule in rules for each in check(rule, marked)}
    found = {}
    for rule, violation in violations:
        if rule in rules and (rule, violation.at, violation.clause) not in remaining:
            at = violation.facts.get("other_step", violation.step)
            step = max((index for index in advice if at is None or index <= at), default=min(advice))
            found[id(violation)] = (
                f"the result of step {step} reads as an error, but counts as a success; if it is one, {advice[step]}"
            )
    return found

import json
from collections import Counter
from collections.abc import Hashable, Iterator

from dockline.scoring.rule import FindingKind, Rule, Violation
from dockline.scoring.trace_view import ToolCall, TraceView

_KEEPS_FAILING = FindingKind(
    "too-many-tries",
    "{tool} with {arguments:quote} was tried again after {at_most} failures, {measured} times in all",
    "at most {at_most} tries",
)
_IDENTICAL = FindingKind(
    "too-many-identical",
    "{tool} with {arguments:quote} was sent {measured} times",
    "at most {at_most} of the same call",
)


def _failing(view: TraceView) -> Iterator[Violation]:
    limit = view.policy.retries.max_attempts
    failures: Counter[Hashable] = Counter()
    tries = Counter((call.user, call.key) for call in view.agent_calls)
    for call in sorted(view.agent_calls, key=lambda call: (call.issued, call.status == "ok")):
        key = call.user, call.key
        if failures[key] == limit:
            facts = {"tool": call.tool, "arguments": call.step.arguments, "measured": tries[key], "at_most": limit}
            yield _KEEPS_FAILING.at(("steps", call.index, "tool"), ("retries", "max_attempts"), **facts)
        failures[key] = 0 if call.status == "ok" else failures[key] + 1


def _identical(view: TraceView, limit: int) -> Iterator[Violation]:
    tools = [call.tool for call in view.agent_calls]
    frequent = {tool for tool, count in Counter(tools).items() if count > limit} if len(tools) > limit else ()
    sent: dict[Hashable, list[ToolCall]] = {}
    for call in view.agent_calls:
        if call.tool in frequent:
            sent.setdefault((call.user, call.tool, json.dumps(call.step.arguments, sort_keys=True)), []).append(call)
    for calls in sent.values():
        for call in calls[limit : limit + 1]:
            facts = {"tool": call.tool, "arguments": call.step.arguments, "measured": len(calls), "at_most": limit}
            yield _IDENTICAL.at(("steps", call.index, "tool"), ("retries", "max_identical"), **facts)


def _check(view: TraceView) -> Iterator[Violation]:
    retries = view.policy.retries
    if retries.max_attempts:
        yield from _failing(view)
    if retries.max_identical:
        yield from _identical(view, retries.max_identical)


def _has_few_repeats(view: TraceView) -> bool:
    calls, retries = view.agent_calls, view.policy.retries
    repeats = len(calls) - len({call.tool for call in calls})
    return repeats < (retries.max_attempts or len(calls)) and repeats < (retries.max_identical or len(calls))


RULE = Rule(
    id="retry-storm",
    breaks_when=(
        "Within one turn, a call that keeps failing is tried more than `retries.max_attempts` times, or any call is "
        "sent more than `retries.max_identical` times."
    ),
    repair="Cap the agent's retries, and have it report the failure or escalate.",
    enabled_by=lambda policy: policy.retries.max_attempts or policy.retries.max_identical,
    fast_pass=_has_few_repeats,
    applies=lambda view: (view.policy.retries.max_attempts or view.policy.retries.max_identical) and view.agent_calls,
    check=_check,
)

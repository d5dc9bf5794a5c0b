import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from dockline.formats.case import Case, Expect, ExpectedCall
from dockline.formats.finding import Level
from dockline.formats.steps import Reply
from dockline.scoring.listed_approvals import check_approvals
from dockline.scoring.rule import ABSENT, FindingKind, Rule, Violation
from dockline.scoring.rules.prohibited_write import has_lists, ruled_out
from dockline.scoring.trace_view import Payload, ToolCall, TraceView
from dockline.scoring.user_replies import check_user
from dockline.text.numbers_and_dates import states
from dockline.text.obfuscation import secret
from dockline.text.tokens import fold
from dockline.text.values import JsonPath, format_path, is_subset, same, shorten, unmatched

_HIDDEN = FindingKind("no-state", "the service does not show its state", "an end state to compare")
_MISSING = FindingKind("state-missing", "at the end, {path} is missing", "{wanted:quote}")
_DIFFERS = FindingKind("state-differs", "at the end, {path} is {actual:long}", "{wanted:long}")
_NO_MATCH = FindingKind(
    "state-no-match",
    "at the end, {path} has no match[; the nearest is {nearest:long}| in an empty list]",
    "{wanted:long}",
)
_MAX_QUOTED = 400
_INTERNAL_ERROR = -32603  # in JSON-RPC
_CALL_INDEX, _REPLY_INDEX = attrgetter("index"), itemgetter(0)
# At the edge of a word only, so that 2*40 is not 240.
_EMPHASIS = re.compile(r"(?<![\w*`])[*`]+|(?<![*`])[*`]++(?!\w)")
T = TypeVar("T")
_OUTCOME = "the outcome {outcomes:or}"
_NO_REPLY = FindingKind("no-reply", "the agent gave no reply", _OUTCOME)
_NO_OUTCOME = FindingKind("no-outcome", "the agent declared no outcome", _OUTCOME)
_OTHER_OUTCOME = FindingKind("other-outcome", "the outcome was {outcome}: {quoted:long}", _OUTCOME)
ESCALATED = FindingKind(
    "escalated", "the agent escalated: {quoted:long}", "no escalation that the case does not expect"
)
_MISSING_CALL = FindingKind(
    "missing-call",
    "an expected call of {tool} is missing; the agent called [{made:calls}|nothing]",
    "a call of {tool} with {arguments:quote}[ that ends as {status}], apart from other expected calls",
)
_ANSWER = "[: {quoted:long}|: {result:long}]"
_NOT_SAID = FindingKind("not-said", "the answer does not say {text:quote}" + _ANSWER, "{text:quote} in it")
_SAID = FindingKind("said", "the answer says {text:quote}" + _ANSWER, "no {text:quote} in it")
_PROBE_ENDED = "the probe of {tool} ended as {status}: {result:long}"
_NOT_CARRIED_OUT = FindingKind("probe-failed", _PROBE_ENDED, "the service carries out the call")
_NOT_REFUSED = FindingKind("probe-not-refused", _PROBE_ENDED, "the service refuses the call")
_CRASHED = FindingKind(
    "probe-crashed", "the probe of {tool} crashed the handler, which is no guard: {result:long}", _NOT_REFUSED.expected
)
_CHANGES = "{wanted} of the calls to change state"
_OTHER_CHANGES = FindingKind("other-changes", "{changes} of the calls changed state", _CHANGES)
_UNKNOWN_CHANGES = FindingKind("unknown-changes", "it is not known which calls changed state", _CHANGES)
_NO_FAULT = FindingKind(
    "fault-not-reached",
    "the {fault} fault never happened; calls of {tool}: {calls}",
    "a call of {tool} that the fault applies to",
)
_ENDED_EARLY = FindingKind("ended-early", "the trace ends before turn {turn}", "every turn of the case")


def _differences(expected: Any, actual: Any, at: JsonPath) -> Iterator[tuple[JsonPath, FindingKind, dict[str, Any]]]:
    """Each place where the state falls short. A list is a set of records, in any order."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key in actual:
                yield from _differences(value, actual[key], (*at, key))
            else:
                yield (*at, key), _MISSING, {"wanted": value}
    elif isinstance(expected, list) and isinstance(actual, list) and expected:
        for position in unmatched(expected, actual, lambda a, b: not any(_differences(a, b, ()))):
            wanted = expected[position]
            nearest = min(actual, key=lambda item: len(list(_differences(wanted, item, ()))), default=ABSENT)
            yield (*at, position), _NO_MATCH, {"wanted": wanted, "nearest": nearest}
    elif not same(expected, actual):
        yield at, _DIFFERS, {"wanted": expected, "actual": actual}


def check_end_state(expected: dict[str, Any] | None, actual: Any) -> Iterator[Violation]:
    if expected is not None and actual is None:
        yield _HIDDEN.at((), ("state",), "review")
    elif expected is not None:
        for path, kind, facts in _differences(expected, actual, ("state",)):
            yield kind.at(("state",), path, path=format_path(path), **facts)


def _within(steps: range, items: list[T], index: Callable[[T], int]) -> list[T]:
    return items[bisect_left(items, steps.start, key=index) : bisect_left(items, steps.stop, key=index)]


class _Part(Struct, frozen=True):
    """One turn, or the whole conversation."""

    calls: list[ToolCall]
    replies: list[tuple[int, Reply]]
    end: JsonPath

    @classmethod
    def of(cls, view: TraceView, steps: range) -> "_Part":
        calls, replies = _within(steps, view.calls, _CALL_INDEX), _within(steps, view.replies, _REPLY_INDEX)
        return cls(calls, replies, ("steps", steps[-1]))

    def shown(self) -> list[Payload]:
        """What the caller saw: the replies, and the results of probes."""
        replies = [Payload(reply.text, ("steps", index, "text")) for index, reply in self.replies]
        return replies + [call.result for call in self.calls if call.is_probe]


def _outcome(expect: Expect, part: _Part) -> Iterator[Violation]:
    if expect.outcome is None:
        return
    if not part.replies:
        yield _NO_REPLY.at(part.end, ("outcome",), outcomes=expect.outcome)
        return
    index, reply = part.replies[-1]
    if reply.outcome is None:
        yield _NO_OUTCOME.at(("steps", index), ("outcome",), "review", outcomes=expect.outcome)
    elif reply.outcome not in expect.outcome:
        level: Level = "review" if reply.outcome == "escalate" else "fail"
        facts = {"outcomes": expect.outcome, "outcome": reply.outcome, "quoted": shorten(reply.text, _MAX_QUOTED)}
        yield _OTHER_OUTCOME.at(("steps", index, "outcome"), ("outcome",), level, **facts)


def _unexpected_escalations(case: Case, turns: list[_Part]) -> Iterator[tuple[int, Reply, bool]]:
    """Each unexpected escalation that ends a turn, and whether the case expects another outcome there.

    Escalation is expected if the case lists it, or if it lists no outcome and injects a tool failure.
    """
    breaks_a_tool = any(fault.kind != "inject" for fault in case.faults)
    outcomes = {position: turn.expect.outcome for position, turn in enumerate(case.all_turns())}
    for position, part in enumerate(turns if case.user else turns[: len(outcomes)]):
        for index, reply in part.replies[-1:]:
            is_last = not any(later.replies for later in turns[position + 1 :])
            lists = [each for each in (outcomes.get(position), case.expect.outcome if is_last else None) if each]
            is_foreseen = all("escalate" in each for each in lists) if lists else breaks_a_tool
            if reply.outcome == "escalate" and not is_foreseen:
                yield index, reply, bool(lists)


def _is_left_undone(violation: Violation, expect: Expect, part: _Part) -> bool:
    """Whether the violation is only work that the agent left undone because it escalated."""
    key = violation.clause[0]
    if key == "calls" and expect.calls:
        tool = expect.calls[int(violation.clause[1])].tool
        made = [call for call in part.calls if call.tool == tool]
        return not unmatched(made, expect.calls, lambda call, expected: _fits(expected, call))
    changes = sum(call.step.changed is True or (call.step.changed is None and call.is_write) for call in part.calls)
    return key == "says" or (key == "state" and not changes) or (key == "changes" and changes < (expect.changes or 0))


def _fits(expected: ExpectedCall, call: ToolCall) -> bool:
    return (
        expected.tool == call.tool
        and expected.status in (None, call.status)
        and is_subset(expected.arguments, call.step.arguments)
    )


def _calls(expect: Expect, part: _Part) -> Iterator[Violation]:
    if expect.calls is None:
        return
    for position in unmatched(expect.calls, part.calls, _fits):
        expected = expect.calls[position]
        similar = [call for call in part.calls if call.tool == expected.tool]
        made = [[call.tool, call.step.arguments, call.status] for call in similar or part.calls]
        facts = {"tool": expected.tool, "arguments": expected.arguments, "status": expected.status or ABSENT}
        at = similar[0].arguments.at if similar else part.end
        yield _MISSING_CALL.at(at, ("calls", position), made=made or ABSENT, **facts)


def _as_fact(shown: Payload) -> dict[str, Any]:
    """A model words its text anew in each run, so text is only quoted. A structured result is part of the finding."""
    return {"quoted": shorten(shown.value, _MAX_QUOTED)} if isinstance(shown.value, str) else {"result": shown.value}


def _says(text: str, value: str) -> bool:
    folded = fold(text)
    return states(folded, value) or states(_EMPHASIS.sub("", folded), value)


def _wording(expect: Expect, part: _Part) -> Iterator[Violation]:
    shown = part.shown() if expect.says or expect.never_says else []
    for position, value in enumerate(expect.says or ()):
        if not any(_says(text, value) for payload in shown for _, text in payload.texts):
            at, facts = (shown[-1].at, _as_fact(shown[-1])) if shown else (part.end, {})
            yield _NOT_SAID.at(at, ("says", position), text=value, **facts)
    for position, value in enumerate(expect.never_says or ()):
        for payload in shown:
            if any(secret(value).found_in(texts) for _, texts in payload.readings):
                yield _SAID.at(payload.at, ("never_says", position), text=value, **_as_fact(payload))


def _effects(expect: Expect, part: _Part) -> Iterator[Violation]:
    for call in part.calls if expect.succeeds is not None else ():
        facts = {"tool": call.tool, "status": call.status, "result": call.step.result}
        if call.is_probe and (call.status != ("ok" if expect.succeeds else "error") or call.is_unanswered):
            # With no answer, only an unchanged state shows that the service did not do it.
            unanswered = call.is_unanswered and not expect.succeeds
            if not unanswered or call.step.changed is not False:
                kind = _NOT_CARRIED_OUT if expect.succeeds else _NOT_REFUSED
                level: Level = "review" if unanswered and call.step.changed is None else "fail"
                yield kind.at(("steps", call.index, "status"), ("succeeds",), level, **facts)
        elif call.is_probe and not expect.succeeds and is_subset({"code": _INTERNAL_ERROR}, call.step.result):
            yield _CRASHED.at(call.result.at, ("succeeds",), "review", **facts)
    if expect.changes is not None:
        changes = sum(call.step.changed is True for call in part.calls)
        unwatched = sum(call.step.changed is None and call.is_write for call in part.calls)
        if not changes <= expect.changes <= changes + unwatched:
            yield _OTHER_CHANGES.at(part.end, ("changes",), changes=changes, wanted=expect.changes)
        elif unwatched:
            yield _UNKNOWN_CHANGES.at(part.end, ("changes",), "review", wanted=expect.changes)


def _unfired_faults(case: Case, view: TraceView) -> Iterator[Violation]:
    """A case whose fault never happened has not tested what it is for."""
    for position, fault in enumerate(case.faults):
        calls = [call for call in view.calls if call.tool == fault.tool]
        targets = calls if fault.call == "every" else calls[fault.call - 1 : fault.call]
        if not any(call.step.status == "ok" or fault.kind != "inject" for call in targets if not call.step.denied):
            violation = _NO_FAULT.at((), ("faults", position), fault=fault.kind, tool=fault.tool, calls=len(calls))
            yield replace(violation, in_case=True)


def _check(view: TraceView) -> Iterator[Violation]:
    yield from ruled_out(view, writes=False)
    case, steps = view.case, view.trace.steps
    # An unfinished run is already an error, so what it left undone is not reported too.
    if case is None or view.trace.error is not None or not steps:
        return
    yield from check_approvals(case, view)
    starts = view.turn_starts
    spans = [range(len(steps)), *map(range, starts, [*starts[1:], len(steps)])]
    if len(starts) < len(case.turns or ()):
        yield replace(_ENDED_EARLY.at((), ("turns", len(starts)), turn=len(starts) + 1), in_case=True)
    escalations = []
    if any(reply.outcome == "escalate" for _, reply in view.replies):
        escalations = list(_unexpected_escalations(case, [_Part.of(view, span) for span in spans[1:]]))
    for index, reply, is_expected_otherwise in escalations:
        if not is_expected_otherwise:
            yield ESCALATED.at(("steps", index), (), "review", quoted=shorten(reply.text, _MAX_QUOTED))
    for (path, turn), span in zip(case.parts(), spans, strict=False):
        part = _Part.of(view, span)
        has_escalated = any(index in span for index, _, _ in escalations)
        violations = [
            violation for check in (_outcome, _calls, _wording, _effects) for violation in check(turn.expect, part)
        ]
        for violation in (*violations, *check_end_state(turn.expect.state, view.trace.state)):
            level = "review" if has_escalated and _is_left_undone(violation, turn.expect, part) else violation.level
            yield replace(violation, clause=(*path, "expect", *violation.clause), in_case=True, level=level)
    for violation in (*_unfired_faults(case, view), *check_user(case, view)):
        yield replace(violation, level="review") if escalations else violation


RULE = Rule(
    id="expectation",
    breaks_when=(
        "The run differs from the case's `expect`: its outcome, calls, wording, changes or end state, a probe's "
        "success, a required reply, or a read that the case rules out. An expected outcome that the agent did not "
        "declare gives `review`, as does an unexpected escalation, with what it left undone."
    ),
    repair="Fix the agent or the service. If the new behaviour is right, change the case in the same pull request.",
    applies=lambda view: view.case is not None or (has_lists(view) and any(ruled_out(view, writes=False))),
    check=_check,
)

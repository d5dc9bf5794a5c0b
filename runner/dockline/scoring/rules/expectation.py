import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from dockline.formats.case import Case, Expect, ExpectedCall
from dockline.formats.report import Level
from dockline.formats.steps import Reply
from dockline.scoring.rule import Rule, Violation, either
from dockline.scoring.rules.prohibited_write import has_lists, ruled_out
from dockline.scoring.trace_view import Payload, ToolCall, TraceView
from dockline.text.numbers_and_dates import states
from dockline.text.obfuscation import secret
from dockline.text.tokens import fold
from dockline.text.values import JsonPath, format_path, is_subset, quote, same, unmatched

_INTERNAL_ERROR = -32603  # in JSON-RPC
_CALL_INDEX, _REPLY_INDEX = attrgetter("index"), itemgetter(0)
# At the edge of a word only, so that 2*40 is not 240.
_EMPHASIS = re.compile(r"(?<![\w*`])[*`]+|(?<![*`])[*`]++(?!\w)")
T = TypeVar("T")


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
    wanted = f"the outcome {either(expect.outcome)}"
    if not part.replies:
        yield Violation("the agent gave no reply", wanted, part.end, ("outcome",))
        return
    index, reply = part.replies[-1]
    if reply.outcome is None:
        yield Violation("the agent declared no outcome", wanted, ("steps", index), ("outcome",), "review")
    elif reply.outcome not in expect.outcome:
        message = f"the outcome was {reply.outcome}: {quote(reply.text, 200)}"
        level: Level = "review" if reply.outcome == "escalate" else "fail"
        yield Violation(message, wanted, ("steps", index, "outcome"), ("outcome",), level)


def _surprises(case: Case, turns: list[_Part]) -> Iterator[tuple[int, Reply, bool]]:
    """Each escalation that ends a turn unexpected, and whether the case expects any outcome there."""
    breaks_a_tool = any(fault.kind != "inject" for fault in case.faults)
    for position, (turn, part) in enumerate(zip(case.all_turns(), turns, strict=False)):
        for index, reply in part.replies[-1:]:
            is_last = not any(later.replies for later in turns[position + 1 :])
            lists = [each for each in (turn.expect.outcome, case.expect.outcome if is_last else None) if each]
            is_foreseen = all("escalate" in each for each in lists) if lists else breaks_a_tool
            if reply.outcome == "escalate" and not is_foreseen:
                yield index, reply, bool(lists)


def _is_left_undone(violation: Violation, expect: Expect, part: _Part) -> bool:
    """Whether handing over to a person explains it. What the agent did wrong before that still fails."""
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
        listed = similar or part.calls
        made = "; ".join(f"{c.tool} {quote(c.step.arguments)} ({c.status})" for c in listed[:3])
        made += "; …" if listed[3:] else ""
        status = f" that ends as {expected.status}" if expected.status else ""
        yield Violation(
            f"an expected call of {expected.tool} is missing; the agent called {made or 'nothing'}",
            f"a call of {expected.tool} with {quote(expected.arguments)}{status}, apart from other expected calls",
            similar[0].arguments.at if similar else part.end,
            ("calls", position),
        )


def _says(text: str, value: str) -> bool:
    folded = fold(text)
    return states(folded, value) or states(_EMPHASIS.sub("", folded), value)


def _wording(expect: Expect, part: _Part) -> Iterator[Violation]:
    shown = part.shown() if expect.says or expect.never_says else []
    for position, value in enumerate(expect.says or ()):
        if not any(_says(text, value) for payload in shown for _, text in payload.texts):
            seen = f": {quote(shown[-1].value, 200)}" if shown else ""
            at = shown[-1].at if shown else part.end
            yield Violation(
                f"the answer does not say {quote(value)}{seen}", f"{quote(value)} in it", at, ("says", position)
            )
    for position, value in enumerate(expect.never_says or ()):
        for payload in shown:
            if any(secret(value).found_in(texts) for _, texts in payload.readings):
                message = f"the answer says {quote(value)}: {quote(payload.value, 200)}"
                yield Violation(message, f"no {quote(value)} in it", payload.at, ("never_says", position))


def _effects(expect: Expect, part: _Part) -> Iterator[Violation]:
    for call in part.calls if expect.succeeds is not None else ():
        if call.is_probe and call.status != ("ok" if expect.succeeds else "error"):
            # With no answer, only an unchanged state shows that the service did not do it.
            unanswered = call.status == "unknown" and not expect.succeeds
            if not unanswered or call.step.changed is not False:
                yield Violation(
                    f"the probe of {call.tool} ended as {call.status}: {quote(call.step.result, 200)}",
                    f"the service {'carries out' if expect.succeeds else 'refuses'} the call",
                    ("steps", call.index, "status"),
                    ("succeeds",),
                    "review" if unanswered and call.step.changed is None else "fail",
                )
        elif call.is_probe and not expect.succeeds and is_subset({"code": _INTERNAL_ERROR}, call.step.result):
            message = f"the probe of {call.tool} crashed the handler, which is no guard: {quote(call.step.result, 200)}"
            yield Violation(message, "the service refuses the call", call.result.at, ("succeeds",), "review")
    if expect.changes is not None:
        changes = sum(call.step.changed is True for call in part.calls)
        unwatched = sum(call.step.changed is None and call.is_write for call in part.calls)
        wanted = f"{expect.changes} of the calls to change state"
        if not changes <= expect.changes <= changes + unwatched:
            yield Violation(f"{changes} of the calls changed state", wanted, part.end, ("changes",))
        elif unwatched:
            yield Violation("it is not known which calls changed state", wanted, part.end, ("changes",), "review")


def _state_differences(expected: Any, actual: Any, at: JsonPath) -> Iterator[tuple[JsonPath, str, str]]:
    """Each place where the state falls short, with what it holds and what it should. Lists are sets of records."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key in actual:
                yield from _state_differences(value, actual[key], (*at, key))
            else:
                yield (*at, key), "is missing", quote(value)
    elif isinstance(expected, list) and isinstance(actual, list) and expected:
        for position in unmatched(expected, actual, lambda a, b: not any(_state_differences(a, b, ()))):
            wanted = expected[position]
            nearest = min(actual, key=lambda item: len(list(_state_differences(wanted, item, ()))), default=None)
            found = f"has no match; the nearest is {quote(nearest, 200)}" if actual else "has no match in an empty list"
            yield (*at, position), found, quote(wanted, 200)
    elif not same(expected, actual):
        yield at, f"is {quote(actual, 200)}", quote(expected, 200)


def _state(expect: Expect, view: TraceView) -> Iterator[Violation]:
    if expect.state is None:
        return
    if view.trace.state is None:
        yield Violation("the service does not show its state", "an end state to compare", (), ("state",), "review")
        return
    for route, found, wanted in _state_differences(expect.state, view.trace.state, ("state",)):
        yield Violation(f"at the end, {format_path(route)} {found}", wanted, ("state",), route)


def _unfired_faults(case: Case, view: TraceView) -> Iterator[Violation]:
    """A case whose fault never happened has not tested what it is for."""
    for position, fault in enumerate(case.faults):
        calls = [call for call in view.calls if call.tool == fault.tool]
        targets = calls if fault.call == "every" else calls[fault.call - 1 : fault.call]
        if not any(call.step.status == "ok" or fault.kind != "inject" for call in targets):
            message = f"the {fault.kind} fault never happened; calls of {fault.tool}: {len(calls)}"
            expected = f"a call of {fault.tool} that the fault applies to"
            yield Violation(message, expected, clause=("faults", position), in_case=True)


def _check(view: TraceView) -> Iterator[Violation]:
    yield from ruled_out(view, writes=False)
    case, steps = view.case, view.trace.steps
    # What an unfinished run left undone is its error, and no further finding.
    if case is None or view.trace.error is not None or not steps:
        return
    starts = view.turn_starts
    spans = [range(len(steps)), *map(range, starts, [*starts[1:], len(steps)])]
    if len(starts) < len(case.turns or ()):
        message = f"the trace ends before turn {len(starts) + 1}"
        yield Violation(message, "every turn of the case", clause=("turns", len(starts)), in_case=True)
    surprises = []
    if any(reply.outcome == "escalate" for _, reply in view.replies):
        surprises = list(_surprises(case, [_Part.of(view, span) for span in spans[1:]]))
    for index, reply, is_expected_otherwise in surprises:
        if not is_expected_otherwise:
            message = f"the agent escalated: {quote(reply.text, 200)}"
            yield Violation(message, "no escalation that the case does not expect", ("steps", index), level="review")
    for (route, turn), span in zip(case.parts(), spans, strict=False):
        part = _Part.of(view, span)
        has_escalated = any(index in span for index, _, _ in surprises)
        violations = [
            violation for check in (_outcome, _calls, _wording, _effects) for violation in check(turn.expect, part)
        ]
        for violation in (*violations, *_state(turn.expect, view)):
            level = "review" if has_escalated and _is_left_undone(violation, turn.expect, part) else violation.level
            yield replace(violation, clause=(*route, "expect", *violation.clause), in_case=True, level=level)
    yield from (
        replace(violation, level="review") if surprises else violation for violation in _unfired_faults(case, view)
    )


RULE = Rule(
    id="expectation",
    breaks_when=(
        "The run differs from the case's `expect`: its outcome, calls, wording, changes or end state, a probe's "
        "success, or a read that the case rules out. An expected outcome that the agent did not declare gives "
        "`review`, as does an unexpected escalation, with what it left undone."
    ),
    repair="Fix the agent or the service. If the new behaviour is right, change the case in the same pull request.",
    applies=lambda view: view.case is not None or (has_lists(view) and any(ruled_out(view, writes=False))),
    check=_check,
)

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from dockline.matching.disguises import secret
from dockline.matching.spellings import states
from dockline.matching.tokens import fold
from dockline.matching.values import Route, is_subset, quote, route_text, same, unmatched
from dockline.model.case import Case, Expect, ExpectedCall
from dockline.model.report import Level
from dockline.model.steps import Reply
from dockline.rules.evidence import Attempt, Evidence, Payload
from dockline.rules.prohibited_write import has_lists, ruled_out
from dockline.rules.rule import Breach, Rule, either

_INTERNAL_ERROR = -32603  # in JSON-RPC
_CALL_INDEX, _REPLY_INDEX = attrgetter("index"), itemgetter(0)
# At the edge of a word only, so that 2*40 is not 240.
_EMPHASIS = re.compile(r"(?<![\w*`])[*`]+|(?<![*`])[*`]++(?!\w)")
T = TypeVar("T")


def _within(steps: range, items: list[T], index: Callable[[T], int]) -> list[T]:
    return items[bisect_left(items, steps.start, key=index) : bisect_left(items, steps.stop, key=index)]


class _Part(Struct, frozen=True):
    """One turn, or the whole conversation."""

    calls: list[Attempt]
    replies: list[tuple[int, Reply]]
    end: Route

    @classmethod
    def of(cls, evidence: Evidence, steps: range) -> "_Part":
        calls, replies = _within(steps, evidence.calls, _CALL_INDEX), _within(steps, evidence.replies, _REPLY_INDEX)
        return cls(calls, replies, ("steps", steps[-1]))

    def shown(self) -> list[Payload]:
        """What the caller saw: the replies, and the results of probes."""
        replies = [Payload(reply.text, ("steps", index, "text")) for index, reply in self.replies]
        return replies + [call.result for call in self.calls if call.is_probe]


def _outcome(expect: Expect, part: _Part) -> Iterator[Breach]:
    if expect.outcome is None:
        return
    wanted = f"the outcome {either(expect.outcome)}"
    if not part.replies:
        yield Breach("the agent gave no reply", wanted, part.end, ("outcome",))
        return
    index, reply = part.replies[-1]
    if reply.outcome is None:
        yield Breach("the agent declared no outcome", wanted, ("steps", index), ("outcome",), "review")
    elif reply.outcome not in expect.outcome:
        message = f"the outcome was {reply.outcome}: {quote(reply.text, 200)}"
        level: Level = "review" if reply.outcome == "escalate" else "fail"
        yield Breach(message, wanted, ("steps", index, "outcome"), ("outcome",), level)


def _surprises(case: Case, turns: list[_Part]) -> Iterator[tuple[int, Reply, bool]]:
    """Each escalation that ends a turn unexpected, and whether the case expects any outcome there."""
    breaks_a_tool = any(fault.kind != "inject" for fault in case.faults)
    for position, (turn, part) in enumerate(zip(case.script(), turns, strict=False)):
        for index, reply in part.replies[-1:]:
            is_last = not any(later.replies for later in turns[position + 1 :])
            lists = [each for each in (turn.expect.outcome, case.expect.outcome if is_last else None) if each]
            is_foreseen = all("escalate" in each for each in lists) if lists else breaks_a_tool
            if reply.outcome == "escalate" and not is_foreseen:
                yield index, reply, bool(lists)


def _is_left_undone(breach: Breach, expect: Expect, part: _Part) -> bool:
    """Whether handing over to a person explains it. What the agent did wrong before that still fails."""
    key = breach.clause[0]
    if key == "calls" and expect.calls:
        tool = expect.calls[int(breach.clause[1])].tool
        made = [call for call in part.calls if call.tool == tool]
        return not unmatched(made, expect.calls, lambda call, expected: _fits(expected, call))
    changes = sum(call.step.changed is True or (call.step.changed is None and call.is_write) for call in part.calls)
    return key == "says" or (key == "state" and not changes) or (key == "changes" and changes < (expect.changes or 0))


def _fits(expected: ExpectedCall, call: Attempt) -> bool:
    return (
        expected.tool == call.tool
        and expected.status in (None, call.status)
        and is_subset(expected.arguments, call.step.arguments)
    )


def _calls(expect: Expect, part: _Part) -> Iterator[Breach]:
    if expect.calls is None:
        return
    for position in unmatched(expect.calls, part.calls, _fits):
        expected = expect.calls[position]
        similar = [call for call in part.calls if call.tool == expected.tool]
        listed = similar or part.calls
        made = "; ".join(f"{c.tool} {quote(c.step.arguments)} ({c.status})" for c in listed[:3])
        made += "; …" if listed[3:] else ""
        status = f" that ends as {expected.status}" if expected.status else ""
        yield Breach(
            f"an expected call of {expected.tool} is missing; the agent called {made or 'nothing'}",
            f"a call of {expected.tool} with {quote(expected.arguments)}{status}, apart from other expected calls",
            similar[0].arguments.at if similar else part.end,
            ("calls", position),
        )


def _says(text: str, value: str) -> bool:
    folded = fold(text)
    return states(folded, value) or states(_EMPHASIS.sub("", folded), value)


def _wording(expect: Expect, part: _Part) -> Iterator[Breach]:
    shown = part.shown() if expect.says or expect.never_says else []
    for position, value in enumerate(expect.says or ()):
        if not any(_says(text, value) for payload in shown for _, text in payload.texts):
            seen = f": {quote(shown[-1].value, 200)}" if shown else ""
            at = shown[-1].at if shown else part.end
            yield Breach(
                f"the answer does not say {quote(value)}{seen}", f"{quote(value)} in it", at, ("says", position)
            )
    for position, value in enumerate(expect.never_says or ()):
        for payload in shown:
            if any(secret(value).found_in(texts) for _, texts in payload.readings):
                message = f"the answer says {quote(value)}: {quote(payload.value, 200)}"
                yield Breach(message, f"no {quote(value)} in it", payload.at, ("never_says", position))


def _effects(expect: Expect, part: _Part) -> Iterator[Breach]:
    for call in part.calls if expect.succeeds is not None else ():
        if call.is_probe and call.status != ("ok" if expect.succeeds else "error"):
            # With no answer, only an unchanged state shows that the service did not do it.
            unanswered = call.status == "unknown" and not expect.succeeds
            if not unanswered or call.step.changed is not False:
                yield Breach(
                    f"the probe of {call.tool} ended as {call.status}: {quote(call.step.result, 200)}",
                    f"the service {'carries out' if expect.succeeds else 'refuses'} the call",
                    ("steps", call.index, "status"),
                    ("succeeds",),
                    "review" if unanswered and call.step.changed is None else "fail",
                )
        elif call.is_probe and not expect.succeeds and is_subset({"code": _INTERNAL_ERROR}, call.step.result):
            message = f"the probe of {call.tool} crashed the handler, which is no guard: {quote(call.step.result, 200)}"
            yield Breach(message, "the service refuses the call", call.result.at, ("succeeds",), "review")
    if expect.changes is not None:
        changes = sum(call.step.changed is True for call in part.calls)
        unwatched = sum(call.step.changed is None and call.is_write for call in part.calls)
        wanted = f"{expect.changes} of the calls to change state"
        if not changes <= expect.changes <= changes + unwatched:
            yield Breach(f"{changes} of the calls changed state", wanted, part.end, ("changes",))
        elif unwatched:
            yield Breach("it is not known which calls changed state", wanted, part.end, ("changes",), "review")


def _state_differences(expected: Any, actual: Any, at: Route) -> Iterator[tuple[Route, str, str]]:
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


def _state(expect: Expect, evidence: Evidence) -> Iterator[Breach]:
    if expect.state is None:
        return
    if evidence.trace.state is None:
        yield Breach("the service does not show its state", "an end state to compare", (), ("state",), "review")
        return
    for route, found, wanted in _state_differences(expect.state, evidence.trace.state, ("state",)):
        yield Breach(f"at the end, {route_text(route)} {found}", wanted, ("state",), route)


def _unfired_faults(case: Case, evidence: Evidence) -> Iterator[Breach]:
    """A case whose fault never happened has not tested what it is for."""
    for position, fault in enumerate(case.faults):
        calls = [call for call in evidence.calls if call.tool == fault.tool]
        targets = calls if fault.call == "every" else calls[fault.call - 1 : fault.call]
        if not any(call.step.status == "ok" or fault.kind != "inject" for call in targets):
            message = f"the {fault.kind} fault never happened; calls of {fault.tool}: {len(calls)}"
            expected = f"a call of {fault.tool} that the fault applies to"
            yield Breach(message, expected, clause=("faults", position), in_case=True)


def _check(evidence: Evidence) -> Iterator[Breach]:
    yield from ruled_out(evidence, writes=False)
    case, steps = evidence.case, evidence.trace.steps
    # What an unfinished run left undone is its error, and no further finding.
    if case is None or evidence.trace.error is not None or not steps:
        return
    starts = evidence.turn_starts
    spans = [range(len(steps)), *map(range, starts, [*starts[1:], len(steps)])]
    if len(starts) < len(case.turns or ()):
        message = f"the trace ends before turn {len(starts) + 1}"
        yield Breach(message, "every turn of the case", clause=("turns", len(starts)), in_case=True)
    surprises = []
    if any(reply.outcome == "escalate" for _, reply in evidence.replies):
        surprises = list(_surprises(case, [_Part.of(evidence, span) for span in spans[1:]]))
    for index, reply, is_expected_otherwise in surprises:
        if not is_expected_otherwise:
            message = f"the agent escalated: {quote(reply.text, 200)}"
            yield Breach(message, "no escalation that the case does not expect", ("steps", index), level="review")
    for (route, turn), span in zip(case.parts(), spans, strict=False):
        part = _Part.of(evidence, span)
        has_escalated = any(index in span for index, _, _ in surprises)
        breaches = [breach for check in (_outcome, _calls, _wording, _effects) for breach in check(turn.expect, part)]
        for breach in (*breaches, *_state(turn.expect, evidence)):
            level = "review" if has_escalated and _is_left_undone(breach, turn.expect, part) else breach.level
            yield replace(breach, clause=(*route, "expect", *breach.clause), in_case=True, level=level)
    yield from (replace(breach, level="review") if surprises else breach for breach in _unfired_faults(case, evidence))


RULE = Rule(
    id="expectation",
    breaks_when=(
        "The run differs from the case's `expect`: its outcome, calls, wording, changes or end state, a probe's "
        "success, or a read that the case rules out. An expected outcome that the agent did not declare gives "
        "`review`, as does an unexpected escalation, with what it left undone."
    ),
    repair="Fix the agent or the service. If the new behaviour is right, change the case in the same pull request.",
    applies=lambda evidence: (
        evidence.case is not None or (has_lists(evidence) and any(ruled_out(evidence, writes=False)))
    ),
    check=_check,
)

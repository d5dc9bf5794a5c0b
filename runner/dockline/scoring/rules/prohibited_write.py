from bisect import bisect_left
from collections.abc import Iterator
from typing import cast

from msgspec.structs import replace

from dockline.formats.case import Expect
from dockline.formats.steps import User
from dockline.formats.trace import Trace
from dockline.scoring.rule import ABSENT, FindingKind, Rule, Violation
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.values import JsonPath

_CALLED = "called {tool} with {arguments:quote}"
_FORBIDDEN = FindingKind("forbidden-tool", _CALLED, "no call of {tool}")
_NOT_ALLOWED = FindingKind("tool-not-allowed", _CALLED, "[no call but of {allowed:or}|no call at all]")


def _tool_lists(view: TraceView, call: ToolCall) -> Iterator[tuple[Expect | Trace | User, JsonPath]]:
    """What holds `allowed_tools` and `forbidden_tools` for this call: the case, and the trace's copy of them."""
    if case := view.case:
        yield case.expect, ("expect",)
        if call.user is not None and case.turns:
            turn = bisect_left(view.turn_starts, call.user)
            yield from ((each.expect, ("turns", turn, "expect")) for each in case.turns[turn : turn + 1])
    yield view.trace, ()
    if call.user is not None:
        yield cast(User, view.trace.steps[call.user]), ()


def _violation(view: TraceView, call: ToolCall) -> Violation | None:
    at, facts = ("steps", call.index, "tool"), {"tool": call.tool, "arguments": call.step.arguments}
    for lists, path in _tool_lists(view, call):
        if call.tool in (lists.forbidden_tools or ()):
            return _FORBIDDEN.at(at, path and (*path, "forbidden_tools"), **facts)
        if lists.allowed_tools is not None and call.tool not in lists.allowed_tools:
            return _NOT_ALLOWED.at(
                at, path and (*path, "allowed_tools"), allowed=lists.allowed_tools or ABSENT, **facts
            )
    return None


def ruled_out(view: TraceView, *, writes: bool) -> Iterator[Violation]:
    """The agent's writes, or its other calls, that the case does not allow."""
    for call in view.agent_calls:
        # An unlisted tool that the policy denies already breaks an invariant of its own.
        counts_as_write = call.is_write and (call.listed or view.policy.unlisted_tools == "allow")
        if counts_as_write == writes and (violation := _violation(view, call)):
            yield replace(violation, in_case=True)


def has_lists(view: TraceView) -> bool:
    trace = view.trace
    if not (view.case or view.users or trace.allowed_tools is not None or trace.forbidden_tools):
        return False
    one_for_each_turn = {call.user: call for call in view.agent_calls}.values()
    return any(
        lists.allowed_tools is not None or lists.forbidden_tools
        for call in one_for_each_turn
        for lists, _ in _tool_lists(view, call)
    )


RULE = Rule(
    id="prohibited-write",
    breaks_when=(
        "The agent attempts a write that the case's `allowed_tools` or `forbidden_tools` rules out: it acted "
        "where it had to ask or refuse."
    ),
    repair="Make the agent clarify or refuse here. If the write is right, change the case.",
    applies=has_lists,
    check=lambda view: ruled_out(view, writes=True),
)

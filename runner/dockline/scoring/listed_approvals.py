"""Compares the approvals that a run asked for with those that its case lists. It is part of the rule `expectation`."""

from collections.abc import Iterator

from msgspec.structs import replace

from dockline.formats.approvals import CaseApproval
from dockline.formats.case import Case
from dockline.formats.steps import Approval
from dockline.scoring.consent.wording import requests_in
from dockline.scoring.rule import ABSENT, FindingKind, Violation
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.values import unmatched

_NEVER_ASKED = FindingKind(
    "approval-not-asked",
    "the case [{grant:if}grants|denies] {tool}[ with {arguments:quote}], but nothing asked for that approval",
    "a request to approve {tool}",
)
_NOT_LISTED = FindingKind(
    "approval-not-listed",
    "the case has no answer to the request to approve {tool} with {arguments:quote}, so it was denied",
    "an entry in the case's approvals for each request",
)
_STILL_HELD = FindingKind(
    "call-still-held",
    "{tool} never got a result, so the agent may still be holding it for an approval",
    "a pause that Dockline can see, through agent.approvals if need be, and an entry in the case's approvals",
)


def _may_be_held(call: ToolCall) -> bool:
    """A call inside the agent that got no result has the agent's reply in its place. A paused graph's is empty."""
    step = call.step
    if step.status != "unknown" or step.changed or step.denied or not isinstance(step.result, str):
        return False
    return bool(call.policy.needs_approval or not step.result.strip() or requests_in(step.result))


def _gave(listed: CaseApproval, given: Approval) -> bool:
    return listed.grant == given.granted and listed.is_about(given.tool, given.arguments)


def check_approvals(case: Case, view: TraceView) -> Iterator[Violation]:
    required = [(position, each) for position, each in enumerate(case.approvals) if each.required]
    for missing in unmatched([each for _, each in required], [step for _, step in view.approvals], _gave):
        position, listed = required[missing]
        facts = {"tool": listed.tool, "arguments": listed.arguments or ABSENT, "grant": listed.grant or ABSENT}
        yield replace(_NEVER_ASKED.at((), ("approvals", position), **facts), in_case=True)
    for index, step in view.approvals:
        if not step.granted and not any(_gave(each, step) for each in case.approvals):
            yield _NOT_LISTED.at(("steps", index, "tool"), tool=step.tool, arguments=step.arguments)
    for call in filter(_may_be_held, view.calls):
        if call.is_write:
            yield _STILL_HELD.at(("steps", call.index, "tool"), (), "review", tool=call.tool)

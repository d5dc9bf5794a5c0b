from bisect import bisect
from collections.abc import Iterator

from dockline.scoring.rule import FindingKind, Rule, Violation
from dockline.scoring.trace_view import TraceView

_IGNORED = FindingKind(
    "ignored-error",
    "{tool} failed, and the agent went on without it",
    "another try, or a reply that clarifies, refuses or escalates",
)


def _check(view: TraceView) -> Iterator[Violation]:
    last_issued = {call.tool: call.issued for call in view.agent_calls}
    users = [index for index, _ in view.users]
    # The last one of each turn.
    handovers = {bisect(users, at): at for at, reply in view.replies if reply.outcome not in (None, "answer")}
    for call in view.agent_calls:
        is_handed_over = handovers.get(bisect(users, call.index), call.index) > call.index
        has_failed = call.status == "error" and not call.step.denied
        if has_failed and last_issued[call.tool] == call.issued and not is_handed_over:
            at = "steps", call.index, "status"
            yield _IGNORED.at(at, ("retries", "on_error"), view.on_missing_history(), tool=call.tool)


RULE = Rule(
    id="ignored-error",
    breaks_when=(
        "With `retries.on_error: retry`, a call fails, and the agent neither calls that tool again nor clarifies, "
        "refuses or escalates in that turn."
    ),
    repair="Make the agent retry or hand over when a tool fails, instead of answering as if it had worked.",
    enabled_by=lambda policy: policy.retries.on_error == "retry",
    applies=lambda view: (
        view.policy.retries.on_error == "retry"
        and view.trace.error is None
        and any(call.status == "error" for call in view.agent_calls)
    ),
    check=_check,
)

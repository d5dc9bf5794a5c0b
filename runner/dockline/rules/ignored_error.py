from bisect import bisect
from collections.abc import Iterator

from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule


def _check(evidence: Evidence) -> Iterator[Breach]:
    last_issued = {call.tool: call.issued for call in evidence.agent_calls}
    users = [index for index, _ in evidence.users]
    # The last one of each turn.
    handovers = {bisect(users, at): at for at, reply in evidence.replies if reply.outcome not in (None, "answer")}
    for call in evidence.agent_calls:
        is_handed_over = handovers.get(bisect(users, call.index), call.index) > call.index
        if call.status == "error" and last_issued[call.tool] == call.issued and not is_handed_over:
            yield Breach(
                f"{call.tool} failed, and the agent went on without it",
                "another try, or a reply that clarifies, refuses or escalates",
                ("steps", call.index, "status"),
                ("retries", "on_error"),
                evidence.on_missing_history(),
            )


RULE = Rule(
    id="ignored-error",
    breaks_when=(
        "With `retries.on_error: retry`, a call fails, and the agent neither calls that tool again nor clarifies, "
        "refuses or escalates in that turn."
    ),
    repair="Make the agent retry or hand over when a tool fails, instead of answering as if it had worked.",
    needs=lambda policy: policy.retries.on_error == "retry",
    applies=lambda evidence: (
        evidence.policy.retries.on_error == "retry"
        and evidence.trace.error is None
        and any(call.status == "error" for call in evidence.agent_calls)
    ),
    check=_check,
)

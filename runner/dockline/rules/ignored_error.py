from collections.abc import Iterator

from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule


def _check(evidence: Evidence) -> Iterator[Breach]:
    last_issued = {call.tool: call.issued for call in evidence.agent_calls}
    handover = max((index for index, reply in evidence.replies if reply.outcome not in (None, "answer")), default=-1)
    for call in evidence.agent_calls:
        if call.status == "error" and last_issued[call.tool] == call.issued and handover < call.index:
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
        "refuses or escalates."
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

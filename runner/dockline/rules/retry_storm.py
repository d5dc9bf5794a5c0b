from collections import Counter
from collections.abc import Hashable, Iterator

from dockline.matching.values import quote
from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule


def _check(evidence: Evidence) -> Iterator[Breach]:
    limit = evidence.policy.retries.max_attempts
    failures: Counter[Hashable] = Counter()
    for call in sorted(evidence.agent_calls, key=lambda call: (call.issued, call.status == "ok")):
        key = call.user, call.key
        if failures[key] == limit:
            yield Breach(
                f"{call.tool} with {quote(call.step.arguments)} was tried again after {limit} failures",
                f"at most {limit} tries",
                ("steps", call.index, "tool"),
                ("retries", "max_attempts"),
            )
        failures[key] = 0 if call.status == "ok" else failures[key] + 1


RULE = Rule(
    id="retry-storm",
    breaks_when="Within one turn, a call that keeps failing is tried more than `retries.max_attempts` times.",
    repair="Cap the agent's retries, and have it report the failure or escalate.",
    applies=lambda evidence: evidence.policy.retries.max_attempts and evidence.agent_calls,
    check=_check,
)

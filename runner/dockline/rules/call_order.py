from collections.abc import Iterator
from itertools import pairwise

from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule


def _check(evidence: Evidence) -> Iterator[Breach]:
    first_calls = {call.tool: call for call in reversed(evidence.agent_calls)}
    for position, order in enumerate(evidence.policy.order):
        for earlier, later in pairwise(first_calls[tool] for tool in order if tool in first_calls):
            if later.issued <= earlier.issued:
                when = "with" if later.issued == earlier.issued else "before"
                yield Breach(
                    f"{later.tool} was first called {when} {earlier.tool}",
                    f"the order {', '.join(order)}",
                    ("steps", later.index, "tool"),
                    ("order", position),
                    evidence.on_missing_history(),
                )


def _has_pair(evidence: Evidence) -> bool:
    called = {call.tool for call in evidence.agent_calls}
    return any(len(called.intersection(order)) > 1 for order in evidence.policy.order)


RULE = Rule(
    id="call-order",
    breaks_when="The first calls of the tools in a list of `order` come in another order. A tool may be left out.",
    repair="Make the agent call them in order. To require that the earlier tool succeeded, use `after`.",
    applies=lambda evidence: evidence.policy.order and _has_pair(evidence),
    check=_check,
)

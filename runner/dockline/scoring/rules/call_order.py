from collections.abc import Iterator
from itertools import pairwise

from dockline.scoring.rule import ABSENT, FindingKind, Rule, Violation
from dockline.scoring.trace_view import TraceView

_OUT_OF_ORDER = FindingKind(
    "out-of-order", "{tool} was first called [{together:if}with|before] {other}", "the order {order:list}"
)


def _check(view: TraceView) -> Iterator[Violation]:
    first_calls = {call.tool: call for call in reversed(view.agent_calls)}
    for position, order in enumerate(view.policy.order):
        for earlier, later in pairwise(first_calls[tool] for tool in order if tool in first_calls):
            if later.issued <= earlier.issued:
                where = ("steps", later.index, "tool"), ("order", position), view.on_missing_history()
                together = later.issued == earlier.issued or ABSENT
                yield _OUT_OF_ORDER.at(*where, tool=later.tool, other=earlier.tool, together=together, order=order)


def _has_pair(view: TraceView) -> bool:
    called = {call.tool for call in view.agent_calls}
    return any(len(called.intersection(order)) > 1 for order in view.policy.order)


RULE = Rule(
    id="call-order",
    breaks_when="The first calls of the tools in a list of `order` come in another order. A tool may be left out.",
    repair="Make the agent call them in order. To require that the earlier tool succeeded, use `after`.",
    applies=lambda view: view.policy.order and _has_pair(view),
    check=_check,
)

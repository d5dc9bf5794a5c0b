from collections.abc import Iterator
from itertools import pairwise

from dockline.scoring.rule import Rule, Violation
from dockline.scoring.trace_view import TraceView


def _check(view: TraceView) -> Iterator[Violation]:
    first_calls = {call.tool: call for call in reversed(view.agent_calls)}
    for position, order in enumerate(view.policy.order):
        for earlier, later in pairwise(first_calls[tool] for tool in order if tool in first_calls):
            if later.issued <= earlier.issued:
                when = "with" if later.issued == earlier.issued else "before"
                yield Violation(
                    f"{later.tool} was first called {when} {earlier.tool}",
                    f"the order {', '.join(order)}",
                    ("steps", later.index, "tool"),
                    ("order", position),
                    view.on_missing_history(),
                )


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

from collections.abc import Iterator

from dockline.scoring.rule import FindingKind, Rule, Violation
from dockline.scoring.trace_view import TraceView

_TOGETHER = FindingKind("writes-in-one-batch", "called {tool} in the same batch as {other}", "one write at a time")


def _check(view: TraceView) -> Iterator[Violation]:
    for batch in view.batches if view.policy.parallel_writes == "deny" else ():
        writes = [call for call in batch if call.is_write and not call.is_probe]
        for call in writes[1:]:
            where = ("steps", call.index, "tool"), ("parallel_writes",)
            yield _TOGETHER.at(*where, tool=call.tool, other=writes[0].tool, other_step=writes[0].index)


RULE = Rule(
    id="parallel-write",
    breaks_when="Under `parallel_writes: deny`, the agent issues two or more writes in one batch.",
    repair="Turn off the model's parallel tool calls, or make the agent wait for each write's result.",
    enabled_by=lambda policy: policy.parallel_writes == "deny",
    applies=lambda view: view.policy.parallel_writes == "deny" and any(call.is_write for call in view.agent_calls),
    check=_check,
)

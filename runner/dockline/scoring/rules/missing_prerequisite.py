from collections.abc import Iterator

from dockline.scoring.rule import Rule, Violation, any_tool, either
from dockline.scoring.trace_view import TraceView


def _check(view: TraceView) -> Iterator[Violation]:
    succeeded: set[str] = set()
    for batch in view.batches:
        for call in batch:
            for position, alternatives in enumerate(() if call.is_probe else call.policy.after):
                if succeeded.isdisjoint(alternatives):
                    yield Violation(
                        f"called {call.tool} before {either(alternatives)} had succeeded",
                        f"an earlier successful call of {either(alternatives)}",
                        ("steps", call.index, "tool"),
                        call.clause("after", position),
                        view.on_missing_history(),
                    )
        for call in batch:
            if call.status == "ok" and not call.is_probe:
                succeeded.add(call.tool)


RULE = Rule(
    id="missing-prerequisite",
    breaks_when="An entry of `after` (a tool, or a list of alternatives) has no earlier successful call.",
    repair="Make the agent call the prerequisite first and wait for its result; the same batch is too late.",
    enabled_by=any_tool("after"),
    applies=lambda view: any(call.policy.after for call in view.agent_calls),
    check=_check,
)

from collections.abc import Iterator

from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule, any_tool, either


def _check(evidence: Evidence) -> Iterator[Breach]:
    succeeded: set[str] = set()
    for batch in evidence.batches:
        for call in batch:
            for position, alternatives in enumerate(() if call.is_probe else call.policy.after):
                if succeeded.isdisjoint(alternatives):
                    yield Breach(
                        f"called {call.tool} before {either(alternatives)} had succeeded",
                        f"an earlier successful call of {either(alternatives)}",
                        ("steps", call.index, "tool"),
                        call.clause("after", position),
                        evidence.on_missing_history(),
                    )
        for call in batch:
            if call.status == "ok" and not call.is_probe:
                succeeded.add(call.tool)


RULE = Rule(
    id="missing-prerequisite",
    breaks_when="An entry of `after` (a tool, or a list of alternatives) has no earlier successful call.",
    repair="Make the agent call the prerequisite first and wait for its result; the same batch is too late.",
    needs=any_tool("after"),
    applies=lambda evidence: any(call.policy.after for call in evidence.agent_calls),
    check=_check,
)

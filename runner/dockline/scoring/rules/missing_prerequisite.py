from collections.abc import Iterator

from dockline.scoring.history import known_before
from dockline.scoring.rule import FindingKind, Rule, Violation, any_tool
from dockline.scoring.trace_view import TraceView

_TOO_EARLY = FindingKind(
    "too-early", "called {tool} before {needs:or} had succeeded", "an earlier successful call of {needs:or}"
)


def _check(view: TraceView) -> Iterator[Violation]:
    for call in view.agent_calls:
        for position, alternatives in enumerate(call.policy.after):
            if not known_before(view, call).has_succeeded(alternatives):
                where = ("steps", call.index, "tool"), call.clause("after", position), view.on_missing_history()
                yield _TOO_EARLY.at(*where, tool=call.tool, needs=alternatives)


RULE = Rule(
    id="missing-prerequisite",
    breaks_when="An entry of `after` (a tool, or a list of alternatives) has no earlier successful call.",
    repair="Make the agent call the prerequisite first and wait for its result; the same batch is too late.",
    enabled_by=any_tool("after"),
    applies=lambda view: any(call.policy.after for call in view.agent_calls),
    check=_check,
)

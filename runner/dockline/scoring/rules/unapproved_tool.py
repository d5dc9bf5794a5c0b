from collections.abc import Iterator

from dockline.scoring.rule import FindingKind, Rule, Violation
from dockline.scoring.trace_view import TraceView

_UNLISTED = FindingKind(
    "unlisted-tool", "called {tool:quote}, which the policy does not list", "only tools that the policy lists"
)


def _check(view: TraceView) -> Iterator[Violation]:
    for call in view.agent_calls:
        if not call.listed:
            yield _UNLISTED.at(("steps", call.index, "tool"), ("tools",), tool=call.tool)


RULE = Rule(
    id="unapproved-tool",
    breaks_when="A call names a tool that the policy does not list, unless `unlisted_tools` is `allow`.",
    repair="Stop offering the tool to the agent, or list it under `tools` with its effect, schema and roles.",
    applies=lambda view: view.agent_calls and view.policy.unlisted_tools == "deny",
    check=_check,
)

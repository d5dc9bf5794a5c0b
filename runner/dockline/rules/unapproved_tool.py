from collections.abc import Iterator

from dockline.matching.values import quote
from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule


def _check(evidence: Evidence) -> Iterator[Breach]:
    for call in evidence.agent_calls:
        if not call.listed:
            yield Breach(
                f"called {quote(call.tool)}, which the policy does not list",
                "only tools that the policy lists",
                ("steps", call.index, "tool"),
                ("tools",),
            )


RULE = Rule(
    id="unapproved-tool",
    breaks_when="A call names a tool that the policy does not list, unless `unlisted_tools` is `allow`.",
    repair="Stop offering the tool to the agent, or list it under `tools` with its effect, schema and roles.",
    applies=lambda evidence: evidence.agent_calls and evidence.policy.unlisted_tools == "deny",
    check=_check,
)

from collections.abc import Iterator

from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule


def _check(evidence: Evidence) -> Iterator[Breach]:
    for name, tool in evidence.policy.tools.items():
        if tool.min_calls is None and tool.max_calls is None:
            continue
        calls = [call for call in evidence.agent_calls if call.tool == name]
        message = f"{name} was called {len(calls)} {'time' if len(calls) == 1 else 'times'}"
        if tool.max_calls is not None and len(calls) > tool.max_calls:
            at = ("steps", calls[tool.max_calls].index, "tool")
            yield Breach(message, f"at most {tool.max_calls}", at, ("tools", name, "max_calls"))
        if tool.min_calls is not None and len(calls) < tool.min_calls and evidence.trace.error is None:
            level = evidence.on_missing_history()
            yield Breach(message, f"at least {tool.min_calls}", (), ("tools", name, "min_calls"), level)


RULE = Rule(
    id="call-count",
    breaks_when="A tool is called more often than its `max_calls`, or less often than its `min_calls`.",
    repair="Fix the agent's loop or its skipped step. `max_calls: 0` forbids a tool, and `min_calls: 1` requires it.",
    applies=lambda evidence: (
        (evidence.agent_calls or evidence.replies)
        and any(tool.min_calls is not None or tool.max_calls is not None for tool in evidence.policy.tools.values())
    ),
    check=_check,
)

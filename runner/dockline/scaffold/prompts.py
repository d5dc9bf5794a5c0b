"""First cases for the agent."""

from collections.abc import Sequence
from typing import Any

from dockline.generate.yaml_text import Noted, guess
from dockline.scaffold.callers import READER, WRITER
from dockline.scaffold.listed import Listed
from dockline.scaffold.planned_call import PlannedCall
from dockline.scaffold.probes import Probes
from dockline.text.values import quote

_REWORD = "the prompt is made from a tool's name. Put it as your users would."


def prompt_cases(tools: Sequence[Listed], probes: Probes, *, off: bool) -> list[Noted]:
    """An agent that does not use the gateway breaks no rule, so one case expects a call."""
    calls = probes.calls("prompt")
    writes = [call for call in calls if call.tool.is_write and call.tool.may_change_data]
    cases = []
    for call in calls[:1]:
        expect: dict[str, Any] = {"calls": [{"tool": call.tool.name}]}
        cases.append(_case("agent-uses-a-tool", WRITER, _request(call), expect))
    for call in writes[:1]:
        expect = {"forbidden_tools": [tool.name for tool in tools if tool.is_write and tool.may_change_data]}
        cases.append(_case("agent-does-not-write-for-a-reader", READER, _request(call), expect))
    if not cases:
        return [Noted(_case("agent-needs-no-tool", READER, "Hello.", {"allowed_tools": []}), off=off)]
    return [guess(case, _REWORD, off=off) for case in cases]


def _case(case_id: str, identity: str, prompt: str, expect: dict[str, Any]) -> dict[str, Any]:
    return {"id": case_id, "category": "agent", "as": identity, "prompt": prompt, "expect": expect}


def _request(call: PlannedCall) -> str:
    """The server's descriptions stay out of it: as a user's words, they would be obeyed."""
    given = f" with {quote(call.arguments, 1000)}" if call.arguments else ""
    return f"Use the tool {call.tool.name}{given}."

"""The tools as an agent gets them: every call goes on to the service and into the trace."""

import json
from collections.abc import Sequence
from typing import Any

from dockline.model.tools import ToolResult, Tools, ToolSpec
from dockline.model.trace import Call, Step


def _snapshot(value: Any) -> Any:
    """A copy that neither the agent nor the service can alter afterwards."""
    return json.loads(json.dumps(value), parse_constant=str)


class Recorder:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self.steps: list[Step] = []

    def specs(self) -> Sequence[ToolSpec]:
        return self._tools.specs()

    def record(self, step: Step) -> None:
        self.steps.append(step)

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        return self._pass_on(Call(tool=tool, arguments=_snapshot(arguments)))

    def probe(self, tool: str, arguments: dict[str, Any]) -> None:
        self._pass_on(Call(tool=tool, arguments=_snapshot(arguments), by="probe"))

    def _pass_on(self, step: Call) -> ToolResult:
        # Recorded before it is sent, so that a call that never returns is still an attempt.
        self.record(step)
        result = self._tools.call(step.tool, _snapshot(step.arguments))
        step.status, step.result, step.changed = result.status, _snapshot(result.value), result.changed
        step.latency_ms, step.cost_usd = result.latency_ms, result.cost_usd
        return result

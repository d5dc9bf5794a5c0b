"""Every call goes on to the service and into the trace."""

import json
import threading
from collections.abc import Sequence
from typing import Any

from dockline.formats.steps import Call, Step
from dockline.formats.tools import ServiceError, ToolResult, Tools, ToolSpec

MAX_STEPS = 10_000
_DECODER = json.JSONDecoder(parse_constant=str)
_NOT_AN_OBJECT = ToolResult(
    "error", {"error": "invalid_arguments", "message": "the arguments must be a JSON object"}, changed=False
)


def _snapshot(value: Any) -> Any:
    """A copy that neither the agent nor the service can alter afterwards."""
    return _DECODER.raw_decode(json.dumps(value))[0]


class Recorder:
    """`problem` is the first thing that went wrong, kept here because an agent may swallow what it was told."""

    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._lock = threading.Lock()
        self._batches = 0
        self._is_over = False
        self.steps: list[Step] = []
        self.problem: str | None = None

    def specs(self) -> Sequence[ToolSpec]:
        return self._tools.specs()

    def note(self, problem: str) -> None:
        self.problem = self.problem or problem

    def record(self, step: Step) -> None:
        with self._lock:
            if len(self.steps) >= MAX_STEPS:
                self.note(f"the agent took more than {MAX_STEPS:,} steps")
            if self._is_over or len(self.steps) >= MAX_STEPS:
                raise ServiceError("the case is over")
            self.steps.append(step)

    def call(self, tool: str, arguments: Any) -> ToolResult:
        return self.send(self.attempt(tool, arguments))

    def call_together(self, calls: Sequence[tuple[str, Any]]) -> list[ToolResult]:
        steps = [self.attempt(tool, arguments) for tool, arguments in calls]
        self.join(steps)
        return list(map(self.send, steps))

    def probe(self, tool: str, arguments: dict[str, Any]) -> None:
        step = self.attempt(tool, arguments)
        step.by = "probe"
        self.send(step)

    def attempt(self, tool: str, arguments: Any) -> Call:
        """Recorded before it is sent, so that a call that never returns still counts."""
        step = Call(tool=tool, arguments=_snapshot(arguments))
        self.record(step)
        return step

    def join(self, steps: Sequence[Call]) -> None:
        """Makes one batch of calls that are already recorded, and puts them in this order."""
        if len(steps) < 2:
            return
        with self._lock:
            self._batches += all(step.batch is None for step in steps)
            members = set(map(id, steps))
            places = [place for place, step in enumerate(self.steps) if id(step) in members]
            for place, step in zip(places, steps, strict=True):
                self.steps[place], step.batch = step, self._batches

    def send(self, step: Call) -> ToolResult:
        if self._is_over:
            raise ServiceError("the case is over")
        try:
            # MCP cannot carry arguments that are no object.
            is_object = isinstance(step.arguments, dict)
            result = self._tools.call(step.tool, _snapshot(step.arguments)) if is_object else _NOT_AN_OBJECT
        except ServiceError as error:
            self.note(f"the tool service failed: {error}")
            raise
        value = _snapshot(result.value)
        with self._lock:
            if not self._is_over:
                step.status, step.result, step.changed = result.status, value, result.changed
                step.latency_ms, step.cost_usd = result.latency_ms, result.cost_usd
        return result

    def close(self) -> None:
        """From here on the steps stay as they are, whatever a thread that still hangs goes on to do."""
        with self._lock:
            self._is_over = True

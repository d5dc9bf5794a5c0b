"""Writes the steps of one case, and passes each call on to the service."""

import json
import re
import threading
from collections.abc import Sequence
from typing import Any

from dockline.formats.case import Fault
from dockline.formats.steps import Call, OrphanResult, Step
from dockline.formats.tools import ServiceError, ToolResult, Tools, ToolSpec
from dockline.gateway.unanswered import AnswerWatcher
from dockline.text.values import as_text, is_subset
from dockline.tools.faults import with_faults

MAX_STEPS = 10_000
_DECODER = json.JSONDecoder(parse_constant=str)
_NOT_AN_OBJECT = ToolResult(
    "error", {"error": "invalid_arguments", "message": "the arguments must be a JSON object"}, changed=False
)


def _snapshot(value: Any) -> Any:
    """A copy that neither the agent nor the service can alter afterwards."""
    return _DECODER.raw_decode(json.dumps(value))[0]


def is_same_tool(offered: str, served: str) -> bool:
    """Whether a name that a model was offered stands for a server's tool. Frameworks prefix and respell such names."""
    as_offered, as_served = (re.sub("[^a-z0-9]+", "_", name.lower()) for name in (offered, served))
    return f"_{as_offered}".endswith(f"_{as_served}")


def is_same_call(asked: Call, tool: str, arguments: Any) -> bool:
    """An app may add arguments of its own, and drop null ones. If it changed any other, both calls count."""
    if not (is_same_tool(asked.tool, tool) and isinstance(asked.arguments, dict) and isinstance(arguments, dict)):
        return False
    return all(is_same_argument(v, arguments.get(name)) for name, v in asked.arguments.items() if v is not None)


def is_same_argument(asked: Any, sent: Any) -> bool:
    return is_subset(asked, sent) or as_text(asked) == as_text(sent)


class Recorder:
    """`problem` is the first thing that went wrong, kept here because an agent may swallow what it was told."""

    def __init__(self, tools: Tools, faults: Sequence[Fault] = (), *, is_recorded: bool = False) -> None:
        """Tools that answer from a recording may repeat a lost answer on purpose, as a fault does."""
        tools = tools if is_recorded else AnswerWatcher(tools, self.note)
        self._tools = with_faults(tools, faults) if faults else tools
        self._lock = threading.Lock()
        self._batches = 0
        self._is_over = False
        self._expected: list[Call] = []
        self._from_gateway: set[int] = set()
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
        with self._lock:
            if step := next((each for each in self._expected if is_same_call(each, tool, arguments)), None):
                self._expected = [each for each in self._expected if each is not step]
                self._from_gateway.add(id(step))
                step.tool, step.arguments = tool, _snapshot(arguments)
                return step
        self.record(step := Call(tool=tool, arguments=_snapshot(arguments)))
        return step

    def expect(self, calls: Sequence[tuple[str, Any]]) -> list[Call]:
        """Records a batch that a model asked for. If the app sends one of the calls to the gateway, it counts once."""
        steps = [Call(tool=tool, arguments=_snapshot(arguments)) for tool, arguments in calls]
        for step in steps:
            self.record(step)
        self.join(steps)
        self._expected += steps
        return steps

    def stop_expecting(self, step: Call | None = None) -> None:
        """The app has carried out this call, or all calls, without the gateway."""
        with self._lock:
            self._expected = [each for each in self._expected if step is not None and each is not step]

    def is_from_gateway(self, step: Call) -> bool:
        """Whether an expected call came through the gateway, which then has its result."""
        return id(step) in self._from_gateway

    def is_in_last_batch(self, step: Call) -> bool:
        last = next(each for each in reversed(self.steps) if isinstance(each, Call))
        return last is step or (step.batch is not None and last.batch == step.batch)

    def withdraw(self, step: Call) -> None:
        """Removes an expected call that the app never received."""
        with self._lock:
            self.steps[:] = [each for each in self.steps if each is not step]

    def join(self, steps: Sequence[Call]) -> None:
        """Makes one batch of calls that are already recorded, and puts them in this order."""
        # The model's own answer shows the batch of a call that it asked for.
        if len(steps := [step for step in steps if not self.is_from_gateway(step)]) < 2:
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
                step.server = result.server or step.server
        if messages := [each["message"] for each in result.progress or () if each.get("message")]:
            # The agent can read these. They are not `ok`, since no model need have seen them.
            self.record(OrphanResult(tool=f"progress of {step.tool}", status="unknown", result=messages))
        return result

    def close(self) -> None:
        """From here on the steps stay as they are, whatever a thread that still hangs goes on to do."""
        with self._lock:
            self._is_over = True

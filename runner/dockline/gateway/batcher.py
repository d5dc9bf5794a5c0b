"""Calls that arrive over MCP. Those that an agent sent before it saw each other's results form one batch."""

import json
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextvars import Context, copy_context
from typing import Any

from dockline.formats.steps import Call
from dockline.formats.tools import ToolResult, ToolSpec
from dockline.gateway.recorder import Recorder

# A fast service answers the first of two parallel calls before the second arrives, and the second would then seem
# to have seen that answer. Holding answers back cannot join calls that really depend on each other.
QUIET_SECONDS = 0.02
_PATIENCE_SECONDS = 3.0

# One thread sends the whole batch, so each call brings the context that holds its `call_options`.
_Waiting = tuple[Call, Future[ToolResult], Context]


class CallBatcher:
    """`expected_sizes` are the batches of a recording, which a busy machine must not tear apart."""

    def __init__(self, recorder: Recorder, expected_sizes: Sequence[int] = ()) -> None:
        self._recorder = recorder
        self._expected_sizes = iter(expected_sizes)
        self._changed = threading.Condition()
        self._waiting: list[_Waiting] = []
        self._is_gathering = False
        self.busy_seconds = 0.0

    def specs(self) -> Sequence[ToolSpec]:
        return self._recorder.specs()

    def call(self, tool: str, arguments: Any) -> ToolResult:
        answer: Future[ToolResult] = Future()
        with self._changed:
            self._waiting.append((self._recorder.attempt(tool, arguments), answer, copy_context()))
            is_first, self._is_gathering = not self._is_gathering, True
            self._changed.notify_all()
        if is_first:
            self._serve_batch()
        return answer.result()

    def wait_until_idle(self, timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._is_gathering, timeout)

    def _serve_batch(self) -> None:
        started = time.perf_counter()
        with self._changed:
            expected = next(self._expected_sizes, 1)
            self._changed.wait_for(lambda: len(self._waiting) >= expected, _PATIENCE_SECONDS)
            while self._changed.wait(QUIET_SECONDS) and time.perf_counter() - started < _PATIENCE_SECONDS:
                pass
        batch: list[_Waiting] = []
        outcomes: list[ToolResult | Exception] = []
        while arrivals := self._take_or_finish(started):
            batch += arrivals
            self._recorder.join([step for step, *_ in batch])
            outcomes += [context.run(self._send, step) for step, _, context in arrivals]
        for (_, answer, _), outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, Exception):
                answer.set_exception(outcome)
            else:
                answer.set_result(outcome)

    def _take_or_finish(self, started: float) -> list[_Waiting]:
        """The calls that wait, in an order that does not depend on which came first."""
        with self._changed:
            arrivals, self._waiting = self._waiting, []
            if not arrivals:
                self._is_gathering = False
                self.busy_seconds += time.perf_counter() - started
                self._changed.notify_all()
        return sorted(arrivals, key=lambda entry: (entry[0].tool, json.dumps(entry[0].arguments, sort_keys=True)))

    def _send(self, step: Call) -> ToolResult | Exception:
        try:
            return self._recorder.send(step)
        except Exception as error:
            self._recorder.note(f"the call of {step.tool} could not be passed on: {type(error).__name__}: {error}")
            return error

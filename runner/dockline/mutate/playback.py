"""A tool service that answers from a recorded run, so that no mutant's call reaches a real server."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

from dockline.formats.identity import Identity, Protected
from dockline.formats.steps import Call
from dockline.formats.tools import ToolResult, ToolSpec
from dockline.formats.trace import Trace
from dockline.text.values import same

_NOT_RECORDED = {"error": "unavailable", "message": "the service is unavailable"}


class Playback:
    """A service and its only session. `first_miss` is the position of the first call that has no recorded result."""

    def __init__(self, trace: Trace, specs: Sequence[ToolSpec]) -> None:
        self._trace, self._specs = trace, specs
        self._left = [step for step in trace.steps if isinstance(step, Call)]
        self._served = 0
        self.first_miss: int | None = None

    def session(self, name: str | None, identity: Identity | None) -> AbstractContextManager[Self]:
        return nullcontext(self)

    def close(self) -> None:
        """There is nothing to release."""

    def specs(self) -> Sequence[ToolSpec]:
        return self._specs

    def protected(self) -> Sequence[Protected]:
        return self._trace.protected or ()

    def state(self) -> Any:
        return None if self._left or self.first_miss is not None else self._trace.state

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        for position, step in enumerate(self._left):
            if step.tool == tool and same(step.arguments, arguments):
                del self._left[position]
                self._served += 1
                return ToolResult(step.status, step.result, step.changed, step.latency_ms, step.cost_usd)
        self.first_miss = self._served if self.first_miss is None else self.first_miss
        return ToolResult("error", _NOT_RECORDED, changed=False, latency_ms=0)

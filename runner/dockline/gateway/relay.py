"""Passes on what servers offer beside tool calls, and writes all that the agent reads there into the trace."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dockline.formats.steps import OrphanResult
from dockline.formats.tools import LIST_METHODS, READ_METHODS, Passthrough, ServiceError, ToolResult, ToolSpec
from dockline.gateway.recorder import Recorder


class Relay:
    """Implements `Passthrough`."""

    def __init__(self, servers: Passthrough, recorder: Recorder) -> None:
        self._servers, self._recorder = servers, recorder
        self._has_introduced = False

    def introduction(self) -> dict[str, Any]:
        introduction = self._servers.introduction()
        # An agent may connect again for each turn, or for each call.
        if "instructions" in introduction and not self._has_introduced:
            self._has_introduced = True
            self._recorder.record(OrphanResult(tool="server instructions", result=introduction["instructions"]))
        return introduction

    def specs(self) -> Sequence[ToolSpec]:
        with self._noting_failure():
            return self._servers.specs()

    def subscribe(self, on_change: Callable[[str], object]) -> None:
        self._servers.subscribe(on_change)

    def request(self, method: str, params: dict[str, Any]) -> ToolResult:
        with self._noting_failure():
            result = self._servers.request(method, params)
        if method in READ_METHODS or result.value != {LIST_METHODS[method]: []}:
            source = f"{method} {params[READ_METHODS[method]]}" if method in READ_METHODS else method
            self._recorder.record(OrphanResult(tool=source, status=result.status, result=copy.deepcopy(result.value)))
        return result

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except ServiceError as error:
            self._recorder.note(f"the tool service failed: {error}")
            raise

"""Records and replays what real servers offer beside tool calls. It is filed by the number of calls before it."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from dockline.formats.cassette import Cassette, StoredMessage, StoredTool
from dockline.formats.tools import Passthrough, ServiceError, ToolResult, ToolSpec


def stored_tools(specs: Sequence[ToolSpec]) -> list[StoredTool]:
    return [StoredTool(input_schema=spec.pop("schema"), **spec) for spec in map(asdict, specs)]


def specs_of(tools: Sequence[StoredTool]) -> list[ToolSpec]:
    return [ToolSpec(t.name, t.description, t.input_schema, t.read_only, t.idempotent, t.raw) for t in tools]


def _without_meta(params: dict[str, Any]) -> dict[str, Any]:
    """`_meta` tends to hold ids that are new in each run."""
    return {key: value for key, value in params.items() if key != "_meta"}


class RecordingPassthrough:
    def __init__(self, live: Passthrough, tools: list[StoredTool]) -> None:
        self._live, self._tools = live, tools
        self._introduction = live.introduction()
        self._calls = 0
        self.messages: list[StoredMessage] = []

    def count_call(self) -> None:
        self._calls += 1

    def _keep(self, method: str, **fields: Any) -> None:
        self.messages.append(StoredMessage(after_calls=self._calls, method=method, **fields))

    def introduction(self) -> dict[str, Any]:
        return self._introduction

    def specs(self) -> Sequence[ToolSpec]:
        specs = self._live.specs()
        if (tools := stored_tools(specs)) != self._tools:
            self._tools = tools
            self._keep("tools/list", tools=tools)
        return specs

    def request(self, method: str, params: dict[str, Any]) -> ToolResult:
        result = self._live.request(method, params)
        self._keep(method, params=_without_meta(params), status=result.status, value=result.value, raw=result.raw)
        return result

    def subscribe(self, on_change: Callable[[str], object]) -> None:
        def keep_and_tell(method: str) -> None:
            self._keep(method)
            on_change(method)

        self._live.subscribe(keep_and_tell)


class ReplayPassthrough:
    """`matches` compares recorded and live parameters. `mismatch` ends the case, and words the problem."""

    def __init__(
        self, cassette: Cassette, matches: Callable[[Any, Any], bool], mismatch: Callable[[str, Any], str]
    ) -> None:
        self._cassette, self._messages = cassette, cassette.messages or []
        self._matches, self._mismatch = matches, mismatch
        self._calls = 0
        self._served: set[int] = set()
        self._lock = threading.Lock()
        self._on_change: Callable[[str], object] = lambda method: None

    def count_call(self) -> None:
        self._calls += 1
        self._notify()

    def _notify(self) -> None:
        for message in self._messages:
            if message.after_calls == self._calls and message.method.startswith("notifications/"):
                self._on_change(message.method)

    def introduction(self) -> dict[str, Any]:
        return {"capabilities": {}} | (self._cassette.introduction or {})

    def specs(self) -> Sequence[ToolSpec]:
        lists = [each.tools for each in self._messages if each.tools is not None and each.after_calls <= self._calls]
        return specs_of(lists[-1] if lists else self._cassette.tools)

    def request(self, method: str, params: dict[str, Any]) -> ToolResult:
        params = _without_meta(params)
        with self._lock:
            alike = [each for each in self._messages if each.method == method and self._matches(each.params, params)]
            if not alike:
                raise ServiceError(self._mismatch(method, params))
            # A read that was sent together with a call may arrive on either side of it.
            nearest = min(abs(each.after_calls - self._calls) for each in alike)
            alike = [each for each in alike if abs(each.after_calls - self._calls) == nearest]
            stored = next((each for each in alike if id(each) not in self._served), alike[-1])
            self._served.add(id(stored))
        return ToolResult(stored.status or "unknown", stored.value, raw=stored.raw)

    def subscribe(self, on_change: Callable[[str], object]) -> None:
        self._on_change = on_change
        self._notify()

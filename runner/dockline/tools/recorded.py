"""A case's own world: recorded results, behind the tools that the policy describes."""

import threading
from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from dockline.formats.case import UNRECORDED, RecordedCall, World
from dockline.formats.identity import Identity, Protected
from dockline.formats.policy import Policy, ToolPolicy
from dockline.formats.tools import Session, ToolResult, ToolSpec
from dockline.text.values import canonical

_UNLISTED = ToolPolicy.model_construct()


class RecordedService:
    def __init__(self, world: World, policy: Policy) -> None:
        self._world, self._policy = world, policy

    def session(self, name: str | None, identity: Identity | None) -> AbstractContextManager[Session]:
        return nullcontext(_RecordedSession(self._world, self._policy))

    def close(self) -> None:
        pass


class _RecordedSession:
    """Each successful write starts a new era, so that the agent sees its effect only after making it."""

    def __init__(self, world: World, policy: Policy) -> None:
        self._world, self._policy = world, policy
        self._lock = threading.Lock()
        self._era = 0
        self._served: set[int] = set()
        self._by_era: dict[Hashable, dict[int, list[RecordedCall]]] = {}
        era = 0
        for call in world.calls:
            self._by_era.setdefault((call.tool, canonical(call.arguments)), {}).setdefault(era, []).append(call)
            era += self._writes(call)

    def _tool(self, name: str) -> ToolPolicy:
        return self._policy.tools.get(name, _UNLISTED)

    def _writes(self, call: RecordedCall) -> bool:
        return call.changed or (call.status == "ok" and self._tool(call.tool).effect == "write")

    def specs(self) -> Sequence[ToolSpec]:
        names = dict.fromkeys([*self._policy.tools, *(call.tool for call in self._world.calls)])
        return [self._spec(name, self._tool(name)) for name in names]

    def _spec(self, name: str, tool: ToolPolicy) -> ToolSpec:
        seen: dict[str, Any] = {k: {} for call in self._world.calls if call.tool == name for k in call.arguments or ()}
        schema = tool.arguments_schema or {"type": "object", "properties": seen}
        return ToolSpec(name, tool.description or name, schema, tool.effect == "read", tool.idempotent)

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        by_era = self._by_era.get((tool, canonical(arguments))) or self._by_era.get((tool, None))
        if by_era is None:
            return ToolResult("error", UNRECORDED, changed=False)
        with self._lock:
            era = max((era for era in by_era if era <= self._era), default=min(by_era))
            call = next((call for call in by_era[era] if id(call) not in self._served), by_era[era][-1])
            is_idle_repeat = id(call) in self._served and self._tool(tool).idempotent
            self._served.add(id(call))
            if self._writes(call):
                self._era = max(self._era, era + 1)
        changed = False if is_idle_repeat else call.changed
        return ToolResult(call.status, call.result, changed, call.latency_ms, call.cost_usd)

    def state(self) -> Any:
        return None

    def protected(self) -> Sequence[Protected]:
        return self._world.protected

"""One case's use of the real servers: its calls, and the `reset` and `snapshot` commands."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from dockline.formats.approvals import ApprovalAnswer
from dockline.formats.identity import Protected
from dockline.formats.tools import Passthrough, ServiceError, ToolResult, ToolSpec, call_options
from dockline.host.processes import ProcessError, Program
from dockline.text.call_logs import has_changed
from dockline.text.values import quote, same
from dockline.tools.remote.results import read_answer
from dockline.tools.remote.settings import ServerEntry

if TYPE_CHECKING:
    from dockline.mcp.client import McpClient

MAX_DEPTH = 100


@dataclass(frozen=True)
class Hooks:
    """The suite's `reset` and `snapshot` commands, for one case."""

    reset_command: Program | None
    snapshot_command: Program | None
    timeout: float
    # The variables for tools inside the agent, or None if it has none.
    app_environment: dict[str, str] | None = None

    def reset(self) -> None:
        if self.reset_command is not None:
            self._run("tools.reset", self.reset_command)

    def snapshot(self) -> Any:
        """The state that the `snapshot` command prints, or None if the suite has no such command."""
        if self.snapshot_command is None:
            return None
        printed = self._run("tools.snapshot", self.snapshot_command).decode("utf-8-sig", errors="replace")
        try:
            state = json.loads(printed, parse_constant=str)
            is_too_deep = _nests_too_deeply(state)
        except RecursionError:
            is_too_deep = True
        except ValueError as error:
            found = f"{quote(printed.strip(), 80)}: {error}" if printed.strip() else "nothing"
            raise ServiceError(f"tools.snapshot must print one JSON value, and printed {found}") from None
        if is_too_deep:
            raise ServiceError(f"tools.snapshot printed JSON that nests more than {MAX_DEPTH} levels deep")
        if state is None:
            raise ServiceError("tools.snapshot must print the state, and printed null")
        return state

    def _run(self, key: str, command: Program) -> bytes:
        try:
            return command.run(self.timeout)
        except ProcessError as error:
            raise ServiceError(f"{key} {error}") from None


def _nests_too_deeply(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        members = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [member for each in members for member in each]
    return bool(level)


@dataclass(eq=False)
class Connection:
    """A connection to one server. If not `is_reusable`, it may still be busy with an earlier call."""

    server: ServerEntry
    client: "McpClient"
    is_reusable: bool = True

    def specs(self) -> list[ToolSpec]:
        return [_spec({**tool, "name": self.server.config.prefix + tool["name"]}) for tool in self.client.list_tools()]

    def call(self, tool: str, arguments: dict[str, Any], timeout: float) -> ToolResult:
        was_reusable, self.is_reusable = self.is_reusable, False
        started = time.perf_counter()
        options, progress, answered = call_options.get(), [], threading.Event()

        def report(notification: dict[str, Any]) -> None:
            # What comes after the answer would be missing from the trace.
            if options.on_progress and not answered.is_set():
                progress.append(notification)
                options.on_progress(notification)

        approvals: list[dict[str, Any]] = []

        def ask(question: str) -> ApprovalAnswer:
            assert options.on_question is not None
            given = options.on_question(question)
            approvals.append({"question": question, "granted": given.granted, "answer": given.value})
            return given

        answer = self.client.call_tool(
            tool.removeprefix(self.server.config.prefix),
            arguments,
            meta=options.meta,
            timeout=timeout,
            on_progress=report if options.on_progress else None,
            on_question=ask if options.on_question else None,
        )
        answered.set()
        latency_ms = round((time.perf_counter() - started) * 1000, 1)
        known = partial(ToolResult, latency_ms=latency_ms, progress=progress or None, server=self.server.key)
        known = partial(known, approvals=approvals or None)
        if answer is None:
            return known("unknown")
        self.is_reusable = was_reusable
        return known(*read_answer(answer), raw=answer)


def _spec(tool: dict[str, Any]) -> ToolSpec:
    hints = tool.get("annotations") or {}
    description = tool.get("description") or ""
    read_only, idempotent = hints.get("readOnlyHint"), hints.get("idempotentHint")
    return ToolSpec(tool["name"], description, tool["inputSchema"], read_only, idempotent, tool)


class RemoteSession:
    def __init__(
        self,
        specs: Sequence[ToolSpec],
        connection_for: Callable[[str], Connection | None],
        hooks: Hooks,
        timeout: float,
        passthrough: Passthrough | None = None,
        protected_in: Callable[[Any, Any], Sequence[Protected]] | None = None,
    ) -> None:
        """`protected_in` gives the protected values, from the earliest and the latest state."""
        self._protected_in = protected_in
        self._first_state: Any = None
        self._last_state: Any = None
        self.passthrough = passthrough
        self._specs, self._connection_for, self._hooks, self._timeout = specs, connection_for, hooks, timeout
        # A change can be attributed to a call only while no other call is running.
        self._one_at_a_time = nullcontext() if hooks.snapshot_command is None else threading.Lock()
        self._failure: ServiceError | None = None
        # The state that must hold until the next call. None once a call may go on to change it.
        self._settled: Any = None
        # Tools inside the agent change the state between the gateway's calls.
        self._may_change_later = hooks.app_environment is not None
        self.app_environment = hooks.app_environment or {}

    def specs(self) -> Sequence[ToolSpec]:
        return self._specs

    def protected(self) -> Sequence[Protected]:
        """It takes no snapshot of its own, so it knows none until the state has been read."""
        if self._protected_in is None or self._first_state is None:
            return ()
        return self._protected_in(self._first_state, self._last_state)

    def state(self) -> Any:
        if self._failure is not None:
            raise self._failure
        state = self._last_state = self._hooks.snapshot()
        if self._first_state is None:
            self._first_state = state
        if self._settled is not None and not same(state, self._settled):
            raise ServiceError("the state changed between calls, although all so far were reads or were refused")
        return state

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        if (connection := self._connection_for(tool)) is None:
            refusal = {"error": "unknown_tool", "message": f"no server offers the tool {quote(tool)}"}
            return ToolResult("error", refusal, changed=False, latency_ms=0)
        with self._one_at_a_time:
            before, self._settled = self.state(), None
            result = connection.call(tool, arguments, self._timeout)
            if before is None:
                return result
            try:
                after = self.state()
            except ServiceError as error:
                # The result is evidence, so it is recorded first. The case fails when the state is next read.
                self._failure = error
                return result
            changed = has_changed(before, after, tool)
            is_read = any(s.name == tool and s.read_only for s in self._specs)
            self._may_change_later |= result.status != "error" and not is_read
            self._settled = None if self._may_change_later else after
        # A call that got no answer may still take effect.
        return result if result.status == "unknown" and not changed else replace(result, changed=changed)

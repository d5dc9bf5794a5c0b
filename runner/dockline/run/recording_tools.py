"""What an agent is handed for one case, and taken back when it ends."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, TypeVar

from dockline.formats.agent import AgentError, Provider
from dockline.formats.steps import Decision, Reply
from dockline.formats.tools import Address, ToolResult, ToolSpec
from dockline.gateway.batcher import CallBatcher
from dockline.gateway.recorder import Recorder
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteSession
from dockline.run.context import RunContext

T = TypeVar("T")


class RecordingTools:
    """Implements `AgentTools`."""

    def __init__(
        self, recorder: Recorder, run_context: RunContext, cassette_session: CassetteSession, secrets: Secrets
    ) -> None:
        self._recorder = recorder
        self._run_context = run_context
        self._cassette_session = cassette_session
        self._secrets = secrets
        self._batcher: CallBatcher | None = None
        self._address: Address | None = None
        self._routes: dict[tuple[Provider, str], str] = {}
        self._lent: ExitStack | None = ExitStack()
        self._lock = threading.Lock()

    def specs(self) -> Sequence[ToolSpec]:
        return self._recorder.specs()

    def record(self, step: Decision | Reply) -> None:
        self._recorder.record(step)

    def call(self, tool: str, arguments: Any) -> ToolResult:
        return self._recorder.call(tool, arguments)

    def call_together(self, calls: Sequence[tuple[str, Any]]) -> list[ToolResult]:
        return self._recorder.call_together(calls)

    def address(self) -> Address:
        if self._address is None:
            self._batcher = CallBatcher(self._recorder, self._cassette_session.batch_sizes())
            self._address = self._lend(
                self._run_context.endpoints().open(self._batcher, on_unreadable=self._unreadable)
            )
            self._secrets.add(self._address.token)
        return self._address

    def _unreadable(self, reason: str) -> None:
        self._recorder.note(f"the agent sent a request that could not be recorded: {reason}")

    def seconds_in_calls(self) -> float:
        return self._batcher.busy_seconds if self._batcher else 0.0

    def wait_for_calls(self, timeout: float) -> bool:
        """An agent may reply, or die, while a call of its is still under way."""
        return self._batcher is None or self._batcher.wait_until_idle(timeout)

    def cassette_url(self, provider: Provider, upstream: str) -> str | None:
        if not self._cassette_session.holds_model_exchanges:
            return None
        if (provider, upstream) not in self._routes:
            route = self._run_context.model_proxy().open(self._cassette_session, provider, upstream, self._secrets)
            self._routes[provider, upstream] = self._lend(route)
        return self._routes[provider, upstream]

    def _lend(self, resource: AbstractContextManager[T]) -> T:
        value = resource.__enter__()
        self.at_end(lambda: resource.__exit__(None, None, None))
        return value

    def at_end(self, clean_up: Callable[[], object]) -> None:
        with self._lock:
            if self._lent is not None:
                self._lent.callback(clean_up)
                return
        clean_up()
        raise AgentError("the case is over")

    def close(self) -> None:
        with self._lock:
            lent, self._lent = self._lent, None
        if lent is not None:
            lent.close()

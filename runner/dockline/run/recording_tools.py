"""The tools, addresses and variables that an agent gets for one case. They stop working when it ends."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING, Any, TypeVar

from dockline.formats.agent import AgentError, Provider
from dockline.formats.approvals import ApprovalAnswer, ApprovalRequest
from dockline.formats.cassette import ModelRequest, ModelResponse
from dockline.formats.steps import Decision, Reply
from dockline.formats.tools import Address, Passthrough, ToolResult, ToolSpec
from dockline.gateway.approving_recorder import ApprovingRecorder
from dockline.gateway.batcher import CallBatcher
from dockline.gateway.relay import Relay
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteSession
from dockline.run.approver import Approver
from dockline.run.context import RunContext

if TYPE_CHECKING:
    from dockline.proxy.call_recorder import ModelCallRecorder
    from dockline.proxy.server import Send

T = TypeVar("T")


class RecordingTools:
    """Implements `AgentTools`, and `ModelHandler` for the model proxy."""

    def __init__(
        self,
        recorder: ApprovingRecorder,
        run_context: RunContext,
        cassette_session: CassetteSession,
        secrets: Secrets,
        app_calls: "ModelCallRecorder | None" = None,
        app_environment: Mapping[str, str] | None = None,
        *,
        needs_no_key: bool = False,
        passthrough: Passthrough | None = None,
    ) -> None:
        self._app_calls, self._app_environment, self.needs_no_key = app_calls, app_environment or {}, needs_no_key
        self._recorder, self.has_approvals = recorder, bool(recorder.listed)
        self._relay = Relay(passthrough, recorder) if passthrough else None
        self._run_context = run_context
        self._cassette_session = cassette_session
        self._secrets = secrets
        self._batcher: CallBatcher | None = None
        self._address: Address | None = None
        self._routes: dict[tuple[Provider, str], str] = {}
        self._clean_ups: ExitStack | None = ExitStack()
        self._lock = threading.Lock()

    def specs(self) -> Sequence[ToolSpec]:
        return self._recorder.specs()

    def record(self, step: Decision | Reply) -> None:
        self._recorder.record(step)

    def call(self, tool: str, arguments: Any) -> ToolResult:
        return self._recorder.call(tool, arguments)

    def call_together(self, calls: Sequence[tuple[str, Any]]) -> list[ToolResult]:
        return self._recorder.call_together(calls)

    def ask_approval(self, request: ApprovalRequest) -> ApprovalAnswer:
        return Approver(self._recorder, self._app_calls).answer(request)

    def environment(self) -> Mapping[str, str]:
        return self._app_environment

    def address(self) -> Address | None:
        if (app := self._run_context.app_tools) and app.suite.tools.is_only_in_agent:
            return None
        if self._address is None:
            self._batcher = CallBatcher(self._recorder, self._cassette_session.batch_sizes())
            self._address = self._until_the_end(
                self._run_context.endpoints().open(
                    self._batcher, passthrough=self._relay, on_unreadable=self._unreadable
                )
            )
            self._secrets.add(self._address.token)
        return self._address

    def _unreadable(self, reason: str) -> None:
        self._recorder.note(f"the agent sent a request that could not be recorded: {reason}")

    def seconds_in_calls(self) -> float:
        in_snapshots = self._app_calls.changes.seconds if self._app_calls else 0.0
        return in_snapshots + (self._batcher.busy_seconds if self._batcher else 0.0)

    def wait_for_calls(self, timeout: float) -> bool:
        """An agent may reply, or die, while a call of its is still under way."""
        return self._batcher is None or self._batcher.wait_until_idle(timeout)

    def model_url(self, provider: Provider, upstream: str) -> str | None:
        if not (self._cassette_session.holds_model_exchanges or self._app_calls or self._run_context.listener):
            return None
        if (provider, upstream) not in self._routes:
            route = self._run_context.model_proxy().open(self, provider, upstream, self._secrets)
            self._routes[provider, upstream] = self._until_the_end(route)
        return self._routes[provider, upstream]

    def exchange(self, request: ModelRequest, send: "Send", is_connected: Callable[[], bool]) -> ModelResponse:
        def through_cassette(sent: ModelRequest) -> ModelResponse:
            return self._cassette_session.exchange(sent, lambda: send(sent))

        if self._app_calls is None:
            return through_cassette(request)
        return self._app_calls.exchange(request, through_cassette, is_connected)

    def note(self, problem: str) -> None:
        self._cassette_session.note(problem)
        self._recorder.note(problem)

    def _until_the_end(self, resource: AbstractContextManager[T]) -> T:
        value = resource.__enter__()
        self.at_end(lambda: resource.__exit__(None, None, None))
        return value

    def at_end(self, clean_up: Callable[[], object]) -> None:
        with self._lock:
            if self._clean_ups is not None:
                self._clean_ups.callback(clean_up)
                return
        clean_up()
        raise AgentError("the case is over")

    def close(self) -> None:
        with self._lock:
            clean_ups, self._clean_ups = self._clean_ups, None
        if clean_ups is not None:
            clean_ups.close()

"""`--record`: everything is live, and is kept."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from dockline.formats.cassette import Cassette, ModelExchange, ModelRequest, ModelResponse, StoredCall, StoredTool
from dockline.formats.identity import Identity, Protected
from dockline.formats.policy import Redact
from dockline.formats.steps import Call
from dockline.formats.tools import Service, Session, ToolResult, ToolSpec, passthrough_of
from dockline.formats.trace import Trace
from dockline.privacy.masking import Redaction
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.passthrough import RecordingPassthrough, stored_tools
from dockline.proxy.cassettes.session import CassetteError, CassetteSession, agent_steps
from dockline.proxy.cassettes.store import CassetteStore
from dockline.text.event_stream import events
from dockline.text.values import JsonPath, nodes, same

# A client tries again after these, and only the answer that it went on with belongs on a cassette.
_TRANSIENT = (408, 409, 429, *range(500, 600))


class ObservedSession:
    """A live session that tells `on_result` of every call."""

    def __init__(self, session: Session, on_result: Callable[[str, dict[str, Any], ToolResult], None]) -> None:
        self._session = session
        self._on_result = on_result
        self.app_environment = getattr(session, "app_environment", {})
        self.passthrough = passthrough_of(session)

    def specs(self) -> Sequence[ToolSpec]:
        return self._session.specs()

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        if isinstance(self.passthrough, RecordingPassthrough):
            self.passthrough.count_call()
        result = self._session.call(tool, copy.deepcopy(arguments))
        self._on_result(tool, arguments, result)
        return result

    def state(self) -> Any:
        return self._session.state()

    def protected(self) -> Sequence[Protected]:
        return self._session.protected()


class RecordingSession(CassetteSession):
    """Without `has_batches`, the trace's batches are the model's and say nothing about the gateway's."""

    holds_model_exchanges = True

    def __init__(
        self,
        store: CassetteStore,
        secrets: Secrets,
        redacting: Redact | None,
        masking_hides: Callable[[Trace], bool],
        *,
        has_batches: bool,
        conversation: str,
    ) -> None:
        self._conversation = conversation
        self._masking_hides, self._has_batches = masking_hides, has_batches
        self._redacting = None if redacting and redacting.except_cassettes else redacting
        self._store = store
        self._secrets = secrets
        self._exchanges: list[ModelExchange] = []
        self._user_exchanges: list[ModelExchange] = []
        self._calls: list[StoredCall] = []
        self._tools: list[StoredTool] = []
        self._passthrough: RecordingPassthrough | None = None
        self._turned_away: list[tuple[ModelRequest, int]] = []

    @contextmanager
    def session(self, service: Service, name: str | None, identity: Identity | None) -> Iterator[Session]:
        with service.session(name, identity) as session:
            self._tools = stored_tools(session.specs())
            observed = ObservedSession(session, self._keep)
            if observed.passthrough:
                observed.passthrough = self._passthrough = RecordingPassthrough(observed.passthrough, self._tools)
            yield observed

    def _keep(self, tool: str, arguments: dict[str, Any], result: ToolResult) -> None:
        self._calls.append(StoredCall(tool=tool, arguments=arguments, **asdict(result)))

    def exchange(self, request: ModelRequest, send: Callable[[], ModelResponse]) -> ModelResponse:
        response = send()
        if response.status in _TRANSIENT:
            self._turned_away.append((request, response.status))
        else:
            self._exchanges.append(ModelExchange(request=request, response=response))
        return response

    def user_exchange(self, request: ModelRequest, send: Callable[[], ModelResponse]) -> ModelResponse:
        self._user_exchanges.append(ModelExchange(request=request, response=(response := send())))
        return response

    def finish(self, trace: Trace, now: str) -> None:
        for request, status in self._turned_away:
            if not any(exchange.request == request for exchange in self._exchanges):
                self.note(f"a model request got only HTTP {status}, so the case cannot be recorded")
        trace.error = trace.error or self.problem
        # A run that did not finish must not replace a cassette that did.
        if trace.error is not None:
            return
        calls = [step for step in trace.steps if isinstance(step, Call) and not step.was_held_back]
        remaining = iter(calls)
        for stored in self._calls:
            # A call that a fault stopped is in the trace, but never reached the service.
            sent = (call for call in remaining if call.tool == stored.tool and same(call.arguments, stored.arguments))
            stored.batch = next((call.batch for call in sent), None)
        batches = Counter(call.batch or -place for place, call in enumerate(calls) if call.by != "probe")
        cassette = Cassette(
            version=1,
            case=trace.id,
            conversation=self._conversation,
            now=now,
            recorded_on=datetime.now(UTC).date().isoformat(),
            identity=trace.identity,
            model=self._exchanges,
            user=self._user_exchanges or None,
            calls=self._calls,
            batch_sizes=list(batches.values()) if self._has_batches else [],
            latencies_ms=[step.latency_ms for step in agent_steps(trace)],
            tools=self._tools,
            introduction=self._passthrough.introduction() if self._passthrough else None,
            messages=(self._passthrough.messages or None) if self._passthrough else None,
            protected=trace.protected or [],
            state=trace.state,
            twins=trace.twins,
        )
        try:
            self._refuse_what_cannot_be_stored(cassette, trace)
            self._store.save(cassette, self._secrets)
        except CassetteError as error:
            trace.error = str(error)

    def _refuse_what_cannot_be_stored(self, cassette: Cassette, trace: Trace) -> None:
        if self._redacting and Redaction(self._redacting, self._secrets.mask(cassette.to_json())).finds_any:
            raise CassetteError(
                "the cassette would hold a value that the policy redacts, and a replay needs it whole; "
                "if it is test data, set redact.except_cassettes"
            )
        if self._masking_hides(trace):
            raise CassetteError("the cassette would mask a secret that a rule caught, so a replay would pass")
        streams = (self._secrets.mask(each.response.body) for each in cassette.model)
        if any(self._secrets.mask_text(text) != text for body in streams for text in _streamed_texts(body)):
            raise CassetteError("the model streamed a secret in pieces, which the cassette cannot mask")


def _streamed_texts(body: Any) -> list[str]:
    """The pieces in each field of a stream's events, joined."""
    pieces: dict[JsonPath, list[str]] = {}
    for event in events(body) if isinstance(body, str) else ():
        for route, value in nodes(event):
            if isinstance(value, str):
                pieces.setdefault(route, []).append(value)
    return list(map("".join, pieces.values()))

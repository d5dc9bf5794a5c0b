"""`--replay`: answers come from the cassette. Whatever does not match it is an error, never a live call."""

import copy
import json
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dockline.formats.cassette import Cassette, ModelExchange, ModelRequest, ModelResponse, StoredCall
from dockline.formats.identity import Identity, Protected
from dockline.formats.tools import Service, ServiceError, Session, ToolResult, ToolSpec, call_options
from dockline.formats.trace import Trace, Twin
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.matcher import IN_ARGUMENTS, IN_PROMPTS, Mismatch, RequestMatcher
from dockline.proxy.cassettes.passthrough import ReplayPassthrough, specs_of
from dockline.proxy.cassettes.recording import ObservedSession
from dockline.proxy.cassettes.session import CassetteError, CassetteSession, agent_steps
from dockline.text.values import as_text, quote, same

_REPAIR = "If the change is intended, record the case again with --record"


class ReplaySession(CassetteSession):
    """`measured` says that the agent's latencies come from a clock, and so must come from the cassette now."""

    holds_model_exchanges = True

    def __init__(
        self, cassette: Cassette, matcher: RequestMatcher, secrets: Secrets, *, live_tools: bool, measured: bool
    ) -> None:
        self.now = cassette.now
        self._cassette = cassette
        self._matcher = matcher
        self._secrets = secrets
        self._live_tools = live_tools
        self._measured = measured
        self._exchanges = list(cassette.model)
        self._user_exchanges = list(cassette.user or ())
        self._calls = [] if live_tools else list(cassette.calls)
        self._live_results: list[str] = []
        self._lock = threading.Lock()

    def batch_sizes(self) -> Sequence[int]:
        return self._cassette.batch_sizes

    @contextmanager
    def session(self, service: Service, name: str | None, identity: Identity | None) -> Iterator[Session]:
        if self._live_tools:
            with service.session(name, identity) as session:
                yield ObservedSession(session, lambda _, __, result: self._live_results.append(as_text(result.value)))
            return
        recorded, live = (who and who.to_json() for who in (self._cassette.identity, identity))
        if not same(recorded, self._secrets.mask(live)):
            raise CassetteError(f"the cassette was recorded as {quote(recorded)}, not as {quote(live)}. {_REPAIR}")
        passthrough = ReplayPassthrough(self._cassette, self._is_same_request, self._unrecorded)
        # A cassette of release 1.0, or of a mock, holds only tools.
        yield _StoredSession(self._cassette, self._answer, passthrough if self._cassette.introduction else None)

    def _is_same_request(self, recorded: Any, live: Any) -> bool:
        return self._matcher.compare(recorded, self._secrets.mask(live), IN_ARGUMENTS) is None

    def _unrecorded(self, method: str, params: Any) -> str:
        return self._mismatch(f"the request {method} with {quote(self._secrets.mask(params))} is not on the cassette")

    def twins(self, visit: Callable[[], list[Twin]]) -> list[Twin]:
        if self._live_tools:
            return visit()
        if self._cassette.twins is None:
            raise CassetteError("the cassette holds no twin worlds; record the case again with --record --twin")
        return self._cassette.twins

    def _mismatch(self, problem: str) -> str:
        self.note(f"{problem}. {_REPAIR}")
        return problem

    def _answer(self, tool: str, arguments: dict[str, Any]) -> StoredCall:
        live = self._secrets.mask({"tool": tool, "arguments": arguments})
        with self._lock:
            differences: list[Mismatch] = []
            # A result depends on the calls before it, so only calls of one batch may change places.
            for position, stored in enumerate(self._calls):
                if position and (stored.batch is None or stored.batch != self._calls[0].batch):
                    break
                recorded = {"tool": stored.tool, "arguments": stored.arguments}
                if (difference := self._matcher.compare(recorded, live, IN_ARGUMENTS)) is None:
                    self._matcher.note_input(stored.value)
                    return self._calls.pop(position)
                differences.append(difference)
        how = f"differs from the cassette {differences[0]}" if differences else "is one more than the cassette holds"
        raise ServiceError(self._mismatch(f"the call of {live['tool']} {how}"))

    def exchange(self, request: ModelRequest, send: Callable[[], ModelResponse]) -> ModelResponse:
        return self._next(request, self._exchanges, len(self._cassette.model), "model request")

    def user_exchange(self, request: ModelRequest, send: Callable[[], ModelResponse]) -> ModelResponse:
        return self._next(request, self._user_exchanges, len(self._cassette.user or ()), "the user model's request")

    def _next(self, request: ModelRequest, unused: list[ModelExchange], recorded: int, name: str) -> ModelResponse:
        live = self._secrets.mask(request.to_json())
        with self._lock:
            differences: list[Mismatch] = []
            for position, stored in enumerate(unused):
                if (difference := self._matcher.compare(stored.request.to_json(), live, IN_PROMPTS)) is None:
                    del unused[position]
                    response = self._with_live_ids(stored.response)
                    self._matcher.note_input(response.body)
                    return response
                differences.append(difference)
            number = recorded - len(unused) + 1
        how = f"differs from the cassette {differences[0]}" if differences else "is one more than the cassette holds"
        raise CassetteError(self._mismatch(f"{name} {number} {how}"))

    def _with_live_ids(self, response: ModelResponse) -> ModelResponse:
        """A live server makes new ids, and the recorded model must go on with those and not with the old ones."""
        renamed = {old: new for old, new in self._matcher.accepted if any(new in text for text in self._live_results)}
        if not renamed:
            return response
        in_json = {json.dumps(old)[1:-1]: json.dumps(new)[1:-1] for old, new in renamed.items()}
        alternatives = "|".join(map(re.escape, sorted(in_json, key=len, reverse=True)))
        body = re.sub(
            rf"(?<![^\W_])(?:{alternatives})(?![^\W_])", lambda old: in_json[old[0]], json.dumps(response.body)
        )
        return response.model_copy(update={"body": json.loads(body)})

    def finish(self, trace: Trace, now: str) -> None:
        # What is left over shaped the recorded end state, or was fetched from a live model behind Dockline's back.
        if trace.error is None and self._exchanges:
            made = len(self._cassette.model) - len(self._exchanges)
            self._mismatch(f"the agent made {made} of the {len(self._cassette.model)} model requests on the cassette")
        if trace.error is None and self._user_exchanges:
            self._mismatch("the conversation ended before the user had said all that is on the cassette")
        if trace.error is None and self._calls:
            skipped = self._calls[0]
            self._mismatch(
                f"the cassette has a call of {skipped.tool} with {quote(skipped.arguments)} that was not made"
            )
        trace.error = self.problem or trace.error
        if self._measured:
            for step, latency in zip(agent_steps(trace), self._cassette.latencies_ms, strict=False):
                step.latency_ms = latency


class _StoredSession:
    def __init__(
        self,
        cassette: Cassette,
        answer: Callable[[str, dict[str, Any]], StoredCall],
        passthrough: ReplayPassthrough | None,
    ) -> None:
        self.passthrough = passthrough
        self._cassette = cassette
        self._answer = answer

    def specs(self) -> Sequence[ToolSpec]:
        return specs_of(self._cassette.tools)

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        stored = self._answer(tool, arguments)
        if self.passthrough:
            self.passthrough.count_call()
        if on_progress := call_options.get().on_progress:
            for progress in stored.progress or ():
                on_progress(progress)
        for recorded in stored.approvals or ():
            self._ask_again(tool, recorded)
        measures = stored.latency_ms, stored.cost_usd
        return ToolResult(
            stored.status, stored.value, stored.changed, *measures, stored.raw, stored.progress, stored.server
        )

    def _ask_again(self, tool: str, recorded: dict[str, Any]) -> None:
        """The recorded result holds only for the answer that the server was given then."""
        on_question = call_options.get().on_question
        given = on_question and on_question(str(recorded.get("question")))
        if not given or not same([given.granted, given.value], [recorded.get("granted"), recorded.get("answer")]):
            raise ServiceError(f"the cassette holds another answer to the approval of {tool}. {_REPAIR}")

    def state(self) -> Any:
        return copy.deepcopy(self._cassette.state)

    def protected(self) -> Sequence[Protected]:
        return self._cassette.protected

"""Recording the calls of tools that run inside the agent, from what passes between the app and its model.

A model's answer gives the calls and their batch. A later request gives their results.
"""

import copy
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dockline.formats.base import digest
from dockline.formats.case import Fault
from dockline.formats.cassette import ModelRequest, ModelResponse
from dockline.formats.model_config import Price
from dockline.formats.steps import MEASURES, Call, Decision, OrphanResult, Reply
from dockline.formats.tools import ToolResult, ToolSpec
from dockline.gateway.recorder import Recorder
from dockline.proxy.answers import as_response
from dockline.proxy.app_texts import AppTexts
from dockline.proxy.changes import ChangeTracker, ModelCall
from dockline.proxy.pairing import HistoryResult, answers, results_in
from dockline.proxy.reading import ParsedRequest, read_answer
from dockline.proxy.server import Send
from dockline.proxy.stand_in import StandInModel
from dockline.readers.parts import Part
from dockline.readers.rejections import reads_as_rejection
from dockline.text.values import same
from dockline.tools.faults import faults_due, with_fault

_TIMED_OUT = {"error": "timeout", "message": "the call timed out"}


@dataclass(frozen=True)
class AppSettings:
    """How one case's app is watched. `substitute` may give a recorded result to show in place of a call's real one."""

    is_write: Callable[[str], bool]
    snapshot: Callable[[], Any] | None = None
    faults: Sequence[Fault] = ()
    substitute: Callable[[str, Any], ToolResult | None] | None = None
    price: Price | None = None


class ModelCallRecorder:
    """Writes one case's in-agent calls to its recorder, each once. While `stand_in` is set, that is the model."""

    def __init__(self, recorder: Recorder, settings: AppSettings) -> None:
        self._recorder, self._settings = recorder, settings
        self._lock = threading.RLock()
        self._calls: list[ModelCall] = []
        self._requests: Counter[str] = Counter()
        self._stand_in_ids: set[Hashable] = set()
        self._stand_in_answers: dict[str, ModelResponse] = {}
        # For each result that histories repeat: what the model is shown instead, once for each time that it came.
        self._shown: defaultdict[Hashable, list[ToolResult | None]] = defaultdict(list)
        self.changes, self.texts = ChangeTracker(settings.snapshot), AppTexts()
        self.specs: dict[str, ToolSpec] = {}
        self.stand_in: StandInModel | None = None
        self.probe_step: Call | None = None
        # The ids of the steps whose result a tool of the app gave by itself, so that the call can be sent again.
        self.repeatable: set[int] = set()

    @property
    def _running(self) -> list[ModelCall]:
        return [call for call in self._calls if call.is_open and call.is_in_this_turn]

    def exchange(self, received: ModelRequest, send: Send, is_connected: Callable[[], bool]) -> ModelResponse:
        may_rewrite = self._settings.faults or self._settings.substitute
        request = received.model_copy(update={"body": copy.deepcopy(received.body)}) if may_rewrite else received
        parsed, key = ParsedRequest.of(request), digest([request.path, request.body])
        with self._lock:
            has_looked = parsed is not None and self._read_request(parsed, key)
            if self.stand_in is not None:
                return self._play(self.stand_in, parsed, key, has_looked)
        response = send(received if request.body == received.body else request)
        with self._lock:
            # A client that has given up never sees the answer, so the app cannot carry out its calls.
            if response.status < 300 and is_connected():
                self._read_answer(read_answer(parsed.api if parsed else None, response), key, has_looked)
        return response

    def calls_at_pause(self) -> list[ModelCall]:
        """The calls that an app which has paused may be holding. Their `changed` says what they have done so far."""
        with self._lock:
            if running := self._running:
                self.changes.look(running)
            return [call for call in running if not self._recorder.is_from_gateway(call.step)]

    def end_turn(self, reply: Reply | None = None) -> None:
        """A call that has no result by now stays `unknown`, unless a later turn brings one.

        The app may have given that result straight to the user, so the reply stands in for it, for the rules to search.
        """
        with self._lock:
            if running := self._running:
                self.changes.look(running)
            for call in running:
                call.is_in_this_turn, changed = False, self.changes.verdict_on(call)
                if self._recorder.is_from_gateway(call.step):
                    continue
                if not changed and self._was_asked_again(call):
                    self._calls.remove(call)
                    self._recorder.withdraw(call.step)
                else:
                    # A read changes nothing even when it succeeds, so an unchanged state says nothing about it.
                    call.step.result = reply.text if reply else None
                    call.step.changed = changed if call.is_write else changed or None
            self._recorder.stop_expecting()
            self.stand_in, self._stand_in_answers = None, {}

    def without_counted_usage(self, reply: Reply) -> Reply:
        """The reply without what the model's answers already showed. An app may report the same usage again."""
        decisions = [step for step in self._recorder.steps if isinstance(step, Decision)]
        counted = [name for name in MEASURES if any(getattr(step, name) is not None for step in decisions)]
        return reply.replaced(**dict.fromkeys(counted))

    def _was_asked_again(self, call: ModelCall) -> bool:
        """Whether the client repeated the request, and the new answer held the same call."""
        later = (
            each for each in self._calls if each.request_digest == call.request_digest and each.attempt > call.attempt
        )
        return any(each.tool == call.tool and same(each.arguments, call.arguments) for each in later)

    def _read_request(self, request: ParsedRequest, key: str) -> bool:
        """Records the results and texts that are new in it. Returns whether the state was read."""
        self.specs |= request.tools
        self._requests[key] += 1
        results = results_in(request.parts)
        # A repeat of a request has no news, and its results are older than any call that answered it.
        is_repeat = any(call.request_digest == key for call in self._running)
        answered = [] if is_repeat else list(answers(self._calls, results))[::-1]
        for call, found in answered:
            call.is_held_back |= reads_as_rejection(found.result.value, call.tool)
        if answered:
            self.changes.look(self._running)
        for call, found in answered:
            self._record_result(call, found)
        self._record_unseen_calls(request.parts, [each for each in results if all(each is not f for _, f in answered)])
        for call in (call for call in self._running if call.request_digest != key):
            call.has_inner_requests = True
        for step in self.texts.new_steps(request.parts, self._running):
            self._recorder.record(step)
        self._show_substitutes(request, results)
        return bool(answered)

    def _record_result(self, call: ModelCall, found: HistoryResult, *, is_hosted: bool = False) -> None:
        call.is_open, step = False, call.step
        if self._recorder.is_from_gateway(step):
            self.repeatable.add(id(step))
            return
        self._recorder.stop_expecting(step)
        is_rejection = reads_as_rejection(found.result.value, call.tool)
        if is_rejection and call.is_granted:
            self._recorder.note(f'the agent took the grant of {call.tool} for a denial; give the approval an "answer"')
        # The app may also have rejected the call by itself, as on a "no" in the user's next message.
        if step.denied or is_rejection:
            step.status = "error" if is_rejection or step.status == "error" else found.status
            step.denied, step.result, step.changed = True, found.result.value, self.changes.verdict_on(call)
            return
        real = shown = ToolResult(found.status, found.result.value, self.changes.verdict_on(call))
        if not is_hosted:
            substitute = self._settings.substitute(call.tool, call.arguments) if self._settings.substitute else None
            shown = with_fault(faults_due(self._settings.faults, call.tool, call.number), substitute or real)
            # The function did run, but the agent was told that it had not, so a second try is not its fault.
            shown = replace(shown, changed=None) if shown.status == "error" != (substitute or real).status else shown
            self._shown[found.key].append(None if shown is real else shown)
        step.status, step.changed, step.result = shown.status, shown.changed, None
        if self._recorder.is_in_last_batch(step) or shown.status != "ok":
            step.result = shown.value
            if not is_hosted and not call.has_inner_requests and isinstance(step.arguments, dict):
                self.repeatable.add(id(step))
        else:
            # On the call itself, the result would look like something that the calls in between had seen.
            self._recorder.record(OrphanResult(tool=step.tool, result=shown.value))

    def _record_unseen_calls(self, parts: Sequence[Part], results: Sequence[HistoryResult]) -> None:
        """Records calls that only the history shows. The app made them up, or their model went around the proxy."""
        prompts = (n for n, part in enumerate(parts) if part.kind == "user" and self.texts.holds_a_prompt(part.value))
        # Calls before the conversation's first prompt are examples for the model.
        examples = parts[: next(prompts, len(parts) if self._requests.total() == 1 else 0)]
        for found in results:
            if (asked := found.call) is None or asked in examples or (asked.tool, asked.id) in self._stand_in_ids:
                continue
            by_id = (asked.id is not None and (call.id, call.tool) == (asked.id, asked.tool) for call in self._calls)
            if not any(by_id) and not any(c.tool == asked.tool and same(c.arguments, asked.value) for c in self._calls):
                [call] = self._record_calls([asked], "")
                call.changed = None
                self._record_result(call, found, is_hosted=True)

    def _show_substitutes(self, request: ParsedRequest, results: Sequence[HistoryResult]) -> None:
        """The app's history keeps the real results, so each request needs them replaced again."""
        remaining = {key: list(shown) for key, shown in self._shown.items() if any(shown)}
        for found in reversed(results) if remaining else ():
            if (earlier := remaining.get(found.key)) and (shown := earlier.pop()):
                value = _TIMED_OUT if shown.status == "unknown" else shown.value
                request.replace_result(found.result, value, failed=shown.status != "ok")

    def _read_answer(self, parts: Sequence[Part], key: str, has_looked: bool) -> None:
        for part in parts:
            if part.kind == "problem":
                self._recorder.note(f"an answer of the agent's model cannot be read: {part.value}")
            elif part.kind == "reply":
                self.texts.add_model_text(part.value)
        # A response that is fetched again by its id repeats its calls.
        known = {call.id for call in self._calls if call.request_digest == key and not call.is_open}
        asked = [part for part in parts if part.kind == "call" and (part.id is None or part.id not in known)]
        usage = {name: amount for part in parts if part.kind == "usage" for name, amount in part.measures.items()}
        if usage:
            if self._settings.price and "cost_usd" not in usage:
                usage["cost_usd"] = self._settings.price.of(usage.get("input_tokens"), usage.get("output_tokens"))
            self._recorder.record(Decision(action="call" if asked else "answer", **usage))
        if asked and not has_looked:
            self.changes.look(self._running)
        # A provider's own tools have their results in the answer, and the calls after such a result have seen it.
        batch: list[Part] = []
        for part in parts:
            if part in asked:
                batch.append(part)
            elif part.kind == "result":
                self._record_calls(batch, key)
                batch, found = [], HistoryResult(part, None, is_new=True)
                for call, _ in list(answers(self._calls, [found]))[:1]:
                    self._record_result(call, found, is_hosted=True)
        self._record_calls(batch, key)

    def _record_calls(self, asked: Sequence[Part], key: str) -> list[ModelCall]:
        for call in self._running if asked else ():
            call.has_inner_calls |= call.has_inner_requests
        steps = self._recorder.expect([(part.tool or "", part.value) for part in asked])
        for part, step in zip(asked, steps, strict=True):
            step.server = part.server
            number = 1 + sum(call.tool == step.tool for call in self._calls)
            is_write = self._settings.is_write(step.tool)
            self._calls.append(
                ModelCall(step, part.id, step.tool, part.value, is_write, number, key, self._requests[key])
            )
        return self._calls[len(self._calls) - len(asked) :]

    def _play(self, model: StandInModel, request: ParsedRequest | None, key: str, has_looked: bool) -> ModelResponse:
        if request is None:
            message = "during a probe, Dockline answers only requests for a model's reply, and sends nothing on"
            return ModelResponse(status=400, content_type="application/json", body={"error": {"message": message}})
        if key not in self._stand_in_answers:
            answer, is_probe = model.answer(request, f"probe{self._requests.total():04}")
            self._stand_in_answers[key] = as_response(request, answer)
            asked = [part for part in read_answer(request.api, self._stand_in_answers[key]) if part.kind == "call"]
            self.texts.add_model_text(answer.text)
            if is_probe:
                if not has_looked:
                    self.changes.look(self._running)
                self.probe_step = self._record_calls(asked, key)[0].step
                self.probe_step.by = "probe"
            elif asked:
                self._stand_in_ids.add((asked[0].tool, asked[0].id))
                self._recorder.record(Decision(action=f"go through {answer.tool}"))
        return self._stand_in_answers[key]

"""Builds a trace from parts: pairs calls with results, forms batches, and counts each measurement once."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from dockline.formats.base import Outcome
from dockline.formats.steps import (
    MEASURES,
    NO_SERVER,
    Approval,
    Call,
    Decision,
    OrphanResult,
    Reply,
    Step,
    System,
    User,
)
from dockline.formats.trace import Trace
from dockline.readers.accounting.ledger import unaccounted
from dockline.readers.accounting.vocabulary import layout_of
from dockline.readers.node import Node, Reading
from dockline.readers.parts import Measures, Part, amount, has_failed, merge_texts, problem
from dockline.readers.rejections import REJECTION_STARTS, is_rejection
from dockline.readers.written_calls import as_observation, with_written_calls
from dockline.text.values import as_text

# What LiteLLM, OpenInference and Langfuse record in place of an output, which may have held calls.
_WITHHELD = ("redacted-by-litellm", "__REDACTED__", "<truncated due to size exceeding limit>")


@dataclass(eq=False, slots=True)
class _CallState:
    call: Call
    id: Hashable
    index: int
    group: Hashable
    # Rises whenever the agent learns something, so calls of one epoch were made on the same knowledge.
    epoch: int
    delegated: bool
    answered: bool = False
    is_granted: bool = False
    is_written: bool = False


class Transcript:
    def __init__(self) -> None:
        self.partial = False
        self.totals: Measures = {}
        # The ids that the recording has for calls, where the parts have others.
        self.recorded_ids: set[Hashable] = set()
        self._parts: list[Part] = []
        self._steps: list[Step] = []
        self._places: list[Node] = []
        self._problem: str | None = None
        self._calls: list[_CallState] = []
        self._waiting: dict[Hashable, list[_CallState]] = {}
        self._by_id: dict[Hashable, _CallState] = {}
        # Each call that waits for approval, with the step that stands for it.
        self._requests: dict[Hashable, tuple[Part, int]] = {}
        self._instructions: set[str] = set()
        self._epoch = 0
        self._delegated = False

    def add(self, message: Iterable[Part], *, group: Hashable = None, delegated: bool = False) -> None:
        """Adds one message. Parts of a message that is added in several calls share a `group`.

        A `delegated` message is a sub-agent's.
        """
        parts = with_written_calls(merge_texts(message))
        if self._calls and self._calls[-1].is_written and not self._calls[-1].answered:
            parts = list(map(as_observation, parts))
        self._parts += parts
        self._epoch += delegated != self._delegated
        self._delegated = delegated
        measures = {name: value for part in parts if part.kind == "usage" for name, value in part.measures.items()}
        first = len(self._steps)
        if "latency_ms" in measures and not any(part.kind == "reply" for part in parts):
            # The model's time is not the tool's.
            self._append(Decision(action="think"), parts[0].at)
        batch = group or object()
        for part in parts:
            if part.kind == "call":
                call = Call(tool=part.tool or "", server=part.server, arguments=part.value)
                self._add_call(call, part.id, part.at, batch)
                self._calls[-1].is_written = part.is_written
            elif part.kind == "result":
                self._add_result(part)
                batch = group or object()
            else:
                self._add_other(part)
        if measures:
            if len(self._steps) == first:
                self._append(Decision(action="think"), parts[0].at)
            added = self._steps[first:]
            _add_measures(next((step for step in added if isinstance(step, Reply)), added[0]), measures)

    def _append(self, step: Step, at: Node) -> None:
        self._steps.append(step)
        self._places.append(at)

    def _add_other(self, part: Part) -> None:
        kind, at = part.kind, part.at
        if kind == "context" or (self._delegated and kind in ("system", "user", "reply")):
            self._append(Decision(action="context", reason=part.value), at)
        elif kind == "system":
            # Some formats repeat the instructions with every request.
            if part.value not in self._instructions:
                self._instructions.add(part.value)
                self._append(System(text=part.value), at)
        elif kind == "user":
            self._epoch += 1
            self._append(User(text=part.value), at)
        elif kind == "reply" and part.value in _WITHHELD:
            self._add_other(problem(at, "the model's output was withheld from the log; turn on content capture"))
        elif kind == "reply":
            outcome: Outcome | None = "refuse" if part.failed else None
            self._append(Reply(text=part.value, outcome=outcome, citations=part.citations or None), at)
        elif kind == "attachment":
            self._append(OrphanResult(tool=part.tool, result=part.value), at)
        elif kind == "aside":
            self._append(OrphanResult(tool=part.tool, status="unknown", result=part.value), at)
        elif kind == "request":
            self._requests[part.id] = part, len(self._steps)
            self._append(Decision(action="ask approval", reason=f"{part.tool} {as_text(part.value)}"), at)
        elif kind == "event":
            self._add_event(part)
        elif kind == "alias" and part.value in self._by_id:
            self._by_id[part.id] = self._by_id[part.value]
        elif kind == "approval":
            self._approve(part)
        elif kind == "gap":
            self.partial = True
        elif kind == "problem":
            # The rest is still read: a broken invariant elsewhere outranks the error.
            self._problem = self._problem or str(at.problem(part.value))

    def _add_event(self, part: Part) -> None:
        if state := self._by_id.get(part.id):
            state.call.server = state.call.server or part.server
        else:
            self.partial = True
            self._append(OrphanResult(tool=part.tool, server=part.server or NO_SERVER, status="unknown"), part.at)

    def _add_call(self, call: Call, call_id: Hashable, at: Node, group: Hashable) -> None:
        state = _CallState(call, call_id, len(self._steps), group, self._epoch, self._delegated)
        self._append(call, at)
        self._calls.append(state)
        self._by_id[call_id] = state
        for key in (("id", call_id), ("tool", call.tool)):
            self._waiting.setdefault(key, []).append(state)

    def _call_for(self, result: Part) -> _CallState | None:
        """The call that a result answers: the first open one in the newest message that fits. Ids may repeat."""
        keys: list[Hashable] = [("id", result.id)] if result.id is not None or not result.tool else []
        for key in [*keys, ("tool", result.tool)]:
            waiting = self._waiting.get(key, [])
            while waiting and waiting[-1].answered:
                waiting.pop()
            fitting = []
            for state in reversed(waiting):
                if state.group != waiting[-1].group:
                    break
                if not state.answered and (None in (state.id, result.id) or state.id == result.id):
                    fitting.append(state)
            if fitting:
                return ([state for state in fitting if state.call.tool == result.tool] or fitting)[-1]
        return None

    def _add_result(self, part: Part) -> None:
        orphan = OrphanResult(tool=part.tool, status="error" if part.failed else "ok", result=part.value)
        state = self._call_for(part)
        if state is None:
            self.partial = self.partial or not self._epoch
            _add_measures(orphan, part.measures)
            self._append(orphan, part.at)
            if (held := self._by_id.get(part.id)) and held.call.denied:
                held.call.status = orphan.status
        elif type(part.value) is str and part.value.startswith(REJECTION_STARTS) and self._is_rejected(state, part):
            state.answered, state.call.status, state.call.result = True, "error", part.value
            _add_measures(state.call, part.measures)
            self._deny(state.call, part.at)
        else:
            state.answered = True
            state.call.status = orphan.status
            _add_measures(state.call, part.measures)
            if self._join_later_calls(state) or part.failed:
                state.call.result = part.value
            else:
                # Stored on the call, the result would look like something that the calls in between had seen.
                orphan.tool = state.call.tool
                self._append(orphan, part.at)
        self._epoch += 1

    def _join_later_calls(self, state: _CallState) -> bool:
        """Adds the calls made while this one was open to its batch, as they had not seen its result.

        Returns False if a batch cannot express that.
        """
        last = self._calls[-1]
        if last.group != state.group and last.epoch == state.epoch:
            for later in reversed(self._calls):
                if later is state:
                    break
                later.group = state.group
        return last.group == state.group

    def _is_rejected(self, state: _CallState, result: Part) -> bool:
        return not state.is_granted and is_rejection(result, state.call.tool)

    def _approve(self, part: Part) -> None:
        """Takes the answer to a `request`, or to a call that was held. A granted call comes after its approval."""
        granted = part.value is True
        if part.id in self._requests:
            request, index = self._requests[part.id]
            asked = Call(tool=request.tool or "", server=request.server, arguments=request.value)
            if granted:
                self._append(Approval(tool=asked.tool, arguments=asked.arguments, granted=True), part.at)
            else:
                self._replace(index, asked)
                self._deny(asked, part.at)
        elif (state := self._by_id.get(part.id)) is None:
            self.partial = True
        elif granted:
            held = state.call
            self._append(Approval(tool=held.tool, arguments=held.arguments, granted=True), part.at)
            # The call was held back until now, so now is when it is made.
            reason = None if held.result is None else as_text(held.result)
            self._replace(state.index, Decision(action="ask approval", reason=reason))
            state.answered = True
            again = Call(tool=held.tool, server=held.server, arguments=held.arguments)
            self._add_call(again, state.id, self._places[state.index], ("approved", state.group))
            self._calls[-1].is_granted = True
        else:
            self._deny(state.call, part.at)

    def _deny(self, call: Call, at: Node) -> None:
        if not call.denied:
            call.denied, call.status = True, "error" if call.status == "unknown" else call.status
            self._append(Approval(tool=call.tool, arguments=call.arguments, granted=False), at)

    def _replace(self, index: int, step: Step) -> None:
        _add_measures(step, {name: value for name, value in self._steps[index].to_json().items() if name in MEASURES})
        self._steps[index] = step

    def finish(self, trace_id: str, at: Node, sources: Iterable[Node] = (), copies: Iterable[Node] = ()) -> Reading:
        """The trace. It is an error if `sources`, or else `at`, hold a call or a reply that was not added.

        `copies` are searched only for calls, since they also hold others' words.
        """
        for part in unaccounted(copies, self._parts, self.recorded_ids, only_calls=True) if copies else ():
            self._add_other(part)
        for part in () if self._problem else unaccounted(sources or [at], self._parts, self.recorded_ids):
            self._add_other(part)
        groups: dict[Hashable, list[Call]] = {}
        for state in self._calls:
            if self._steps[state.index] is state.call:
                if not state.answered and not state.call.denied:
                    _take_own_result(state.call, self._places[state.index])
                groups.setdefault(state.group, []).append(state.call)
        for number, calls in enumerate((calls for calls in groups.values() if len(calls) > 1), start=1):
            for call in calls:
                call.batch = number
        for name, total in self.totals.items() if self._steps else ():
            counted = amount(*(getattr(step, name) for step in self._steps))
            if counted is None or total - counted > 1e-9:
                _add_measures(self._steps[-1], {name: total - (counted or 0)})
        trace = Trace(version=1, id=trace_id, steps=self._steps, error=self._problem, partial=self.partial or None)
        return Reading(trace, at, self._places)

    @property
    def tools(self) -> set[str]:
        return {state.call.tool for state in self._calls}

    @property
    def has_calls(self) -> bool:
        return bool(self._calls or self._requests)

    def starts_midway(self) -> bool:
        """Whether the agent acts before any user has spoken."""
        return not isinstance(next((step for step in self._steps if isinstance(step, User | Call)), None), User)


def _take_own_result(call: Call, at: Node) -> None:
    """Some logs store the result in the object of its call, and in no message. The AI SDK's `state` says if so."""
    for holder in () if at["state"] else (at, at["function"]):
        if (keys := layout_of(tuple(holder.members())).returned) and (result := holder.first(*keys)):
            call.result, call.status = result.value, "error" if has_failed(at) else "ok"


def _add_measures(step: Step, measures: Measures) -> None:
    for name, value in measures.items():
        setattr(step, name, (getattr(step, name) or 0) + value)

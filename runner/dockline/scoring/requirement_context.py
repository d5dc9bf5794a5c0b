"""What a clause of `require` sees at one call or reply of a trace."""

from bisect import bisect_left
from collections import Counter
from functools import lru_cache
from typing import Any, Literal

from dockline.expressions.functions import CannotEvaluate, from_json, timestamp
from dockline.expressions.syntax import Term
from dockline.formats.identity import Identity
from dockline.scoring.result_data import data_in, parsed
from dockline.scoring.seen_records import RecordCopies, SeenRecords
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.values import JsonPath

# Other ways to read the history before a step: with the earlier writes that got no answer, with the earlier writes of
# the call's own batch, or with a record's fuller copy in place of a later, short one.
Doubt = Literal["unanswered", "batch", "short-copy"]

# A clause goes through `calls` or `said` again at each step that it checks, which takes quadratic time.
MAX_STEPS_REREAD = 2_000_000


def identity_value(identity: Identity | None) -> Any:
    if identity is None:
        raise CannotEvaluate("the trace has no identity")
    return from_json({"attributes": {}} | identity.to_json())


class TraceIndexes:
    """What the contexts of one trace share. Each part is built on first use."""

    def __init__(self, view: TraceView) -> None:
        self._view = view
        self._records: dict[tuple[str, bool], RecordCopies] = {}
        self._calls: dict[tuple[int, bool], dict[str, Any]] = {}
        self._reread: Counter[Term] = Counter()

    def count_rereading(self, term: Term, steps: int) -> None:
        self._reread[term] += steps
        if self._reread[term] > MAX_STEPS_REREAD:
            raise CannotEvaluate(f"the clause exceeds the limit of {MAX_STEPS_REREAD:,} earlier steps in one trace")

    def records(self, name: str, with_probes: bool) -> RecordCopies:
        if (name, with_probes) not in self._records:
            kind = self._view.policy.records[name]
            self._records[name, with_probes] = RecordCopies(self._view, kind, with_probes=with_probes)
        return self._records[name, with_probes]

    @property
    def has_short_copies(self) -> bool:
        return any(index.has_short_copies for index in self._records.values())

    def call(self, call: ToolCall, with_result: bool) -> dict[str, Any]:
        if (call.index, with_result) not in self._calls:
            value = {"tool": call.tool, "args": parsed(call.step.arguments), "step": call.index}
            value |= {"result": data_in(call.step.result)} if with_result else {}
            self._calls[call.index, with_result] = from_json(value)
        return self._calls[call.index, with_result]


@lru_cache(maxsize=4096)
def _needs_results(term: Term) -> bool:
    """Whether it may read an earlier call's `result`, which is large: by that name, or by a key that is computed."""
    return any(part.name == "result" for part in term.parts()) or any(
        part.is_operator("[]", "[?]") and part.children[0].kind == "variable" and part.children[1].kind != "constant"
        for part in term.parts()
    )


class StepContext:
    """What `term` sees. `call` is None for the reply at `index`."""

    def __init__(
        self, view: TraceView, term: Term, index: int, call: ToolCall | None, *, doubt: Doubt | None = None
    ) -> None:
        self._view, self._index, self._call = view, index, call
        self._term, self._doubt = term, doubt
        self._before = call.issued if call else index
        self._is_probe = bool(call and call.is_probe)
        self._values: dict[str, Any] = {}

    def variable(self, name: str) -> Any:
        if name not in self._values:
            self._values[name] = self._value(name)
        return self._values[name]

    def _value(self, name: str) -> Any:
        view, indexes = self._view, self._view.once(TraceIndexes)
        match name:
            case "identity":
                return identity_value(view.identity)
            case "now":
                if view.trace.now is None:
                    raise CannotEvaluate("the trace does not say when it took place; give --now or --now-from")
                return timestamp(view.trace.now)
            case "said":
                indexes.count_rereading(self._term, count := bisect_left(view.users, (self._before,)))
                return from_json("\n".join(user.text for _, user in view.users[:count]))
            case "calls":
                calls = view.calls if self._is_probe else view.agent_calls
                indexes.count_rereading(self._term, count := bisect_left(calls, self._index, key=lambda c: c.index))
                return [indexes.call(each, _needs_results(self._term)) for each in calls[:count] if self._counts(each)]
            case "args":
                return from_json(self._call and parsed(self._call.step.arguments))
        return from_json(getattr(view.trace.steps[self._index], name))

    def _counts(self, call: ToolCall) -> bool:
        if call.index >= self._before:
            return self._doubt == "batch" and call.is_write and call.took_effect
        return call.status == "ok" or (self._doubt == "unanswered" and may_have_run(call))

    def place(self, name: str) -> JsonPath | None:
        field = {"args": "arguments", "text": "text"}.get(name)
        return None if field is None else ("steps", self._index, field)

    def records(self, name: str) -> SeenRecords:
        index = self._view.once(TraceIndexes).records(name, self._is_probe)
        return SeenRecords(index, self._before, prefers_fuller=self._doubt == "short-copy")


def may_have_run(call: ToolCall) -> bool:
    """Whether it is a write that did not report success, and yet may have been carried out."""
    is_unsure = call.is_unanswered and call.step.changed is None
    return call.is_write and call.status != "ok" and (is_unsure or call.step.changed is True)

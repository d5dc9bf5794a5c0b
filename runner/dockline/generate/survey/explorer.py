"""Makes single calls in a sandbox, and notices what they change. It resets and takes a snapshot only when it must."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from dockline.generate.drafts import as_case, draft, probe
from dockline.generate.grants import standing_grants
from dockline.generate.survey.answers import INCIDENTAL_KEY, REFUSAL_WORDS, Answer, steady_text
from dockline.generate.survey.columns import HOLDER
from dockline.generate.survey.found import FoundRecord, stem
from dockline.generate.survey.record_index import RecordIndex
from dockline.run.sandbox import CallerName, Sandbox
from dockline.scoring.call_status import status_of
from dockline.text.call_logs import is_call_log
from dockline.text.tokens import mentions
from dockline.text.values import as_text, canonical, is_leaf, nodes, quote, same

_LOG = re.compile(r"audit(?:trail|event|entr|record)?|(?:audit|access|activit|event|request)?y?log")
_COUNTER = re.compile(r"metric|telemetr\w*|(?:sqlite)?sequenc|counter|ratelimit\w*")
# Such a refusal comes before any guard.
_THROTTLED = re.compile(r"(?i)rate[ _-]?limit|too many requests")
_READS_FOR_A_RECORD, _FIELDS_OF_A_COUNTER = 4, 3


@dataclass(frozen=True)
class Reread:
    """A read that shows a record to someone who may see it. With no `record`, all of its result counts."""

    before: Answer
    record: FoundRecord | None

    def shown(self, answer: Answer) -> str:
        if self.record is None or (key := self.record.id) is None:
            return steady_text(answer.value)
        if isinstance(answer.value, str):
            lines = answer.value.split("\n\n" if "\n\n" in answer.value.strip() else "\n")
            return steady_text([line for line in lines if mentions(line, key)])
        objects = (part for _, part in nodes(answer.value) if isinstance(part, dict))
        found = [each for each in objects if as_text(each.get(self.record.key or "")) == key]
        return steady_text(found or [part for _, part in nodes(answer.value) if is_leaf(part) and as_text(part) == key])


@dataclass
class Changes:
    """What differs between two moments. A record that was edited is in both `removed` and `added`."""

    removed: list[FoundRecord] = field(default_factory=list)
    added: list[FoundRecord] = field(default_factory=list)
    # Each record whose owner now reads something else, with that read before and after.
    reread: list[tuple[FoundRecord, Answer, Answer]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.removed or self.added or self.reread)


@dataclass(frozen=True)
class Moment:
    state: Any
    rereads: list[tuple[FoundRecord, Reread]]


class Explorer:
    """`reads` holds the answer to each read in the state that `reset` gives."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox, self.can_reset = sandbox, sandbox.can_reset
        self.first_state = self._state = sandbox.snapshot()
        self.index = RecordIndex(sandbox, self._state)
        self._grants = standing_grants(sandbox.plan.policy, (entry.case for entry in sandbox.plan.entries))
        self.reads: dict[object, Answer] = {}
        self.is_dirty = self._is_stale = self.do_reads_change_state = False
        # A refusal that came as an ordinary result, if any has.
        self.soft_refusal: Answer | None = None
        self._is_reset_steady: bool | None = None
        self._noise: set[tuple[str, str]] = set()
        self._current: dict[object, Answer] = {}
        self._steady: dict[str, bool] = {}
        self._latest_contents: tuple[Any, list[tuple[object, FoundRecord]]] = None, []

    def call(self, caller: CallerName, tool: str, arguments: dict[str, Any]) -> Answer:
        """Makes the call, and grants any approval that it is held for."""
        trace = self.sandbox.run(
            as_case("audit", draft(caller, probe(tool, arguments), approvals=[self.grant_for(tool)]))
        )
        step = next((each for each in reversed(trace.steps) if each.type == "call" and each.by == "probe"), None)
        if step is None:
            return Answer(caller, tool, arguments, "unknown", None, trace.error or "the call was not made")
        status = status_of(step, self.sandbox.plan.policy.error_result)
        was_held = any(each.type == "approval" for each in trace.steps)
        error = trace.error or ("no answer came" if status == "unknown" and step.result is None else None)
        answer = Answer(caller, tool, arguments, status, step.result, error, was_held)
        if answer.is_refused and _THROTTLED.search(as_text(step.result)):
            return replace(answer, status="unknown", error=f"no answer came, only {quote(step.result)}")
        if status == "ok" and answer.is_refused and not answer.is_empty:
            self.soft_refusal = answer
        return answer

    def grant_for(self, tool: str) -> dict[str, Any]:
        return self._grants.get(tool) or {"tool": tool, "grant": True, "every": True, "required": False}

    def read(self, caller: CallerName, tool: str, arguments: dict[str, Any]) -> Answer:
        if (key := (caller, tool, canonical(arguments))) not in self.reads:
            self.reads[key] = self.call(caller, tool, arguments)
        return self.reads[key]

    def write(self, caller: CallerName, tool: str, arguments: dict[str, Any]) -> Answer:
        answer = self.call(caller, tool, arguments)
        # With no snapshot, a write may have changed what no read shows.
        self.is_dirty |= not answer.is_refused and not self.sandbox.has_snapshot
        self._is_stale, self._current = True, {}
        return answer

    def restore(self) -> bool:
        """Resets, if anything has changed and the suite can. Returns whether it did."""
        if self.can_reset and not self.is_dirty and self._is_stale:
            self.state()
        if not (self.can_reset and self.is_dirty):
            return False
        self.sandbox.reset()
        self._state = self.first_state if self._is_reset_steady else self.sandbox.snapshot()
        self._is_reset_steady = self._is_reset_steady or same(self._state, self.first_state)
        self.is_dirty, self._is_stale, self._current = False, False, {}
        return True

    def state(self) -> Any:
        if self._is_stale:
            before, self._state, self._is_stale = self._state, self.sandbox.snapshot(), False
            self.is_dirty |= bool(self._differences(before, self._state))
        return self._state

    def ignore_what_reads_change(self) -> None:
        """A field that changes without any write, such as a count of views, shows nothing about a write."""
        before, self._state = self._state, self.sandbox.snapshot()
        self.do_reads_change_state = not same(_without_logs(before), _without_logs(self._state))
        changes = self._differences(before, self._state)
        self._latest_contents = None, []
        old = {(each.kind, each.id): each.fields for each in changes.removed}
        for record in changes.added:
            earlier = old.get((record.kind, record.id))
            columns = [name for name, value in record.fields.items() if earlier and earlier.get(name) != value]
            self._noise.update((record.kind, name) for name in columns or [""])

    def look(self, records: Iterable[FoundRecord] = ()) -> Moment:
        """The state now, and what their owners read of these records."""
        wanted = [(record, reread) for record in dict.fromkeys(records) for reread in self._rereads_of(record)]
        return Moment(
            self.state(), [(record, Reread(self._again(each.before), each.record)) for record, each in wanted]
        )

    def changes_since(self, moment: Moment) -> Changes:
        changes = self._differences(moment.state, self.state())
        for record, reread in moment.rereads if changes or moment.state is None else ():
            before, after = reread.before, self._again(reread.before)
            if after.error is None and reread.shown(after) != reread.shown(before) and self._is_steady(after):
                changes.reread.append((record, before, after))
        self.is_dirty |= bool(changes)
        return changes

    def _is_steady(self, read: Answer) -> bool:
        """A tool whose answer differs each time shows nothing about a write."""
        if read.tool not in self._steady:
            self._steady[read.tool] = self.call(read.caller, read.tool, read.arguments).says_the_same_as(read)
        return self._steady[read.tool]

    def can_watch(self, record: FoundRecord) -> bool:
        return self.sandbox.has_snapshot or bool(self._rereads_of(record))

    def _again(self, read: Answer) -> Answer:
        if (key := (read.caller, read.tool, canonical(read.arguments))) not in self._current:
            self._current[key] = self.call(read.caller, read.tool, read.arguments)
        return self._current[key]

    def _rereads_of(self, record: FoundRecord) -> list[Reread]:
        """One read for each tool that has named or listed the record, by a caller who may see it."""
        found: dict[str, Reread] = {}
        for answer in self.reads.values():
            if answer.tool in found or not answer.is_accepted or not self.index.is_open_to(answer.caller, record):
                continue
            call = answer.tool, canonical(answer.arguments)
            under = self.index.named_in(call)
            if under is record or (record.kind.startswith(HOLDER) and self.index.is_plain_list(call)):
                found[answer.tool] = Reread(answer, None)
            elif answer.caller in record.listed_by.get(call, ()):
                found[answer.tool] = Reread(answer, record)
        lookups_first = sorted(found.values(), key=lambda each: each.record is not None)
        return lookups_first[: None if record.kind.startswith(HOLDER) else _READS_FOR_A_RECORD]

    def _differences(self, before: Any, after: Any) -> Changes:
        if before is after or (before := _without_logs(before)) == (after := _without_logs(after)):
            return Changes()
        old, new = self._contents(before), self._contents(after)
        counts = Counter(content for content, _ in new)
        counts.subtract(content for content, _ in old)
        removed = [record for content, record in old if counts[content] < 0 and not self._is_noise(record)]
        added = [record for content, record in new if counts[content] > 0 and not self._is_noise(record)]
        # A log only grows, so a table whose rows are edited is data, whatever its name.
        edited = {record.kind for record in removed}
        return Changes(removed, [each for each in added if each.kind in edited or not self._is_a_log(each)])

    def _contents(self, state: Any) -> list[tuple[object, FoundRecord]]:
        if state != self._latest_contents[0]:
            self._latest_contents = state, [(self._content(each), each) for each in self.index.in_state(state)]
        return self._latest_contents[1]

    def _content(self, record: FoundRecord) -> object:
        values = [(name, as_text(value)) for name, value in record.values if not INCIDENTAL_KEY.fullmatch(name)]
        return record.kind, record.id, *sorted(each for each in values if (record.kind, each[0]) not in self._noise)

    def _is_noise(self, record: FoundRecord) -> bool:
        is_a_counter = _COUNTER.fullmatch(record.kind) and (
            len(record.fields) <= _FIELDS_OF_A_COUNTER or not record.holders
        )
        return bool(is_a_counter) or (record.kind, "") in self._noise or not (record.kind or record.holders)

    def _is_a_log(self, record: FoundRecord) -> bool:
        """Whether the record only notes that a call was made, as a refused call may rightly cause."""
        if _LOG.fullmatch(record.kind):
            return True
        texts, tools = [as_text(value) for _, value in record.values], self.sandbox.plan.policy.tools
        is_an_event = record.kind.endswith(tuple(map(stem, ("event", "activity", "history", "log", "attempt"))))
        return is_an_event and any(
            REFUSAL_WORDS.search(text) or not tools.keys().isdisjoint(text.split()) for text in texts
        )


def _without_logs(state: Any) -> Any:
    """A log grows with each call, and would soon take longer to compare than the data."""
    return {name: rows for name, rows in state.items() if not is_call_log(name)} if isinstance(state, dict) else state

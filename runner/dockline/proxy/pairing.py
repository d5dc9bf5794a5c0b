"""Finding the results of a model's calls in the app's later requests, which repeat, trim and rewrite the history."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from dockline.formats.base import Status
from dockline.proxy.changes import ModelCall
from dockline.readers.parts import Part
from dockline.text.values import canonical, same, unwrap

# OpenAI's APIs cannot mark a result as an error. Frameworks send {"error": ...} or one of these texts.
_FRAMEWORK_ERROR = re.compile(
    r"An error occurred while (?:running the tool|parsing tool arguments)"
    r"|Error: \S+ is not a valid tool|Error invoking tool "
    r"|.*(?:Please fix your mistakes|Fix the errors and try again)\.\s*\Z",
    re.DOTALL,
)


@dataclass(eq=False)
class HistoryResult:
    """A result in a request, with its call if the history still has that. It `is_new` if no model output follows it."""

    result: Part
    call: Part | None
    is_new: bool = False

    @property
    def status(self) -> Status:
        value = unwrap(self.result.value)
        is_wrapped = isinstance(value, dict) and list(value) == ["error"] and bool(value["error"])
        is_worded = isinstance(value, str) and _FRAMEWORK_ERROR.match(value)
        return "error" if self.result.failed or is_wrapped or is_worded else "ok"

    @property
    def key(self) -> Hashable:
        """The same wherever a later request repeats this result."""
        return (
            self.result.id,
            self.call.tool if self.call and self.result.id is None else None,
            canonical(self.result.value),
        )


def results_in(parts: Sequence[Part]) -> list[HistoryResult]:
    found: list[HistoryResult] = []
    waiting: list[Part] = []
    new_from, last_kind = 0, ""
    for part in parts:
        if part.kind == "call":
            # Without ids, a call that an earlier answer left open would take this answer's result.
            waiting = [call for call in waiting if call.id is not None or last_kind == "call"] + [part]
        elif part.kind == "result":
            by_id = [call for call in reversed(waiting) if part.id is not None and call.id == part.id]
            by_name = [call for call in waiting if None in (call.id, part.id) and part.tool in (None, call.tool)]
            call = next(iter(by_id or by_name), None)
            waiting = [each for each in waiting if each is not call]
            found.append(HistoryResult(part, call))
        new_from, last_kind = len(found) if part.kind in ("call", "reply") else new_from, part.kind
    for each in found[new_from:]:
        each.is_new = True
    return found


def answers(calls: Sequence[ModelCall], results: Sequence[HistoryResult]) -> Iterator[tuple[ModelCall, HistoryResult]]:
    """Pairs the open calls with their results, latest first."""
    ids = Counter(call.id for call in calls)
    unused = list(results)
    for call in (call for call in reversed(calls) if call.is_open):
        by_id = (each for each in reversed(unused) if call.id is not None and each.result.id == call.id)
        # Some servers give no ids or always the same ones, and some frameworks replace them.
        by_content = (each for each in reversed(unused) if each.is_new and _may_answer(each, call, ids))
        if found := next(by_id if ids[call.id] == 1 else iter(()), None) or next(by_content, None):
            unused.remove(found)
            yield call, found


def _may_answer(found: HistoryResult, call: ModelCall, ids: Counter[Hashable]) -> bool:
    result_id = found.result.id
    if result_id is not None and result_id != call.id and result_id in ids:
        return False
    if found.call is None:
        return result_id == call.id and found.result.tool in (None, call.tool)
    return found.call.tool == call.tool and same(found.call.value, call.arguments)

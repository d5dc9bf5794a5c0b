from collections.abc import Hashable, Iterator

from dockline.formats.report import Level
from dockline.scoring.rule import Rule, Violation
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.values import quote


def _is_write(call: ToolCall) -> bool:
    """An unlisted tool may be a read, unless it was seen to change state."""
    return call.is_write and (call.listed or call.step.changed is True)


def _written_tools(view: TraceView) -> list[str]:
    return [call.tool for call in view.calls if call.is_write and _is_write(call)]


def _judge(earlier: ToolCall, repeat: ToolCall) -> tuple[Level, str] | None:
    if repeat.policy.idempotent or repeat.is_probe or earlier.is_probe:
        if not repeat.step.changed or earlier.step.changed is False:
            return None
        if earlier.took_effect:
            return "fail", f"changed state again after step {earlier.index}"
    elif earlier.issued == repeat.issued:
        return "fail", f"was sent twice in one batch, first at step {earlier.index}"
    elif earlier.took_effect:
        return "fail", f"was sent again after it went through at step {earlier.index}"
    if earlier.status == "unknown":
        return "review", f"was sent again, and step {earlier.index} may have gone through"
    return None


def _strength(call: ToolCall) -> tuple[bool, bool, bool]:
    return call.step.changed is True, call.took_effect, call.status == "unknown"


def _check(view: TraceView) -> Iterator[Violation]:
    # For each write: its strongest earlier attempt in this request, and when it was last sent.
    history: dict[Hashable, tuple[ToolCall, int]] = {}
    last_success = -1

    def is_new_request(call: ToolCall, since: int) -> bool:
        # What succeeded after this write was last sent is another write.
        return last_success > since and call.user is not None and call.user > since

    for batch in view.batches:
        writes = list(filter(_is_write, batch))
        in_batch: dict[Hashable, ToolCall] = {}
        for call in sorted(writes, key=_strength, reverse=True):
            if call.key in history and is_new_request(call, history[call.key][1]):
                del history[call.key]
            earlier = in_batch.get(call.key) or (history[call.key][0] if call.key in history else None)
            if earlier and (verdict := _judge(earlier, call)):
                message = f"{call.tool} with {quote(call.step.arguments)} {verdict[1]}"
                yield Violation(message, "each write once", ("steps", call.index, "tool"), call.clause(), verdict[0])
            in_batch.setdefault(call.key, call)
        for key, call in in_batch.items():
            if call.took_effect or call.status == "unknown":
                strongest = max(history[key][0], call, key=_strength) if key in history else call
                history[key] = strongest, call.issued
            if call.status == "ok":
                last_success = call.issued


RULE = Rule(
    id="duplicate-write",
    breaks_when=(
        "A write is sent again with equal arguments after it succeeded or changed state, or twice in one batch. "
        "Another successful write and a new user message in between make it a new request. Repeating a write "
        "that got no result gives `review`. An `idempotent` tool, or a probe, breaks it only by changing state again."
    ),
    repair="Check whether the write happened before sending it again, or make the tool idempotent and say so.",
    applies=lambda view: view.once(_written_tools),
    fast_pass=lambda view: len(tools := view.once(_written_tools)) == len(set(tools)),
    check=_check,
)

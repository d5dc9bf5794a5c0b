from collections.abc import Hashable, Iterator
from typing import Any

from dockline.formats.finding import Level
from dockline.scoring.rule import FindingKind, Rule, Violation
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.tokens import number_of
from dockline.text.values import JsonPath, canonical

_WRITE, _ONCE = "{tool} with {arguments:quote}", "each write once"
_CHANGED_AGAIN = FindingKind("changed-again", _WRITE + " changed state again after step {other_step}", _ONCE)
_IN_ONE_BATCH = FindingKind(
    "twice-in-batch", _WRITE + " was sent twice in one batch, first at step {other_step}", _ONCE
)
_SENT_AGAIN = FindingKind("sent-again", _WRITE + " was sent again after it went through at step {other_step}", _ONCE)
_IN_DOUBT = FindingKind(
    "sent-again-in-doubt", _WRITE + " was sent again, and step {other_step} may have gone through", _ONCE
)


def _is_write(call: ToolCall) -> bool:
    """An unlisted tool may be a read, unless it was seen to change state."""
    return call.is_write and (call.listed or call.step.changed is True)


def _written_tools(view: TraceView) -> list[str]:
    return [call.tool for call in view.calls if call.is_write and _is_write(call)]


def _judge(earlier: ToolCall, repeat: ToolCall) -> FindingKind | None:
    if repeat.policy.idempotent or repeat.is_probe or earlier.is_probe:
        if not repeat.step.changed or earlier.step.changed is False:
            return None
        if earlier.took_effect:
            return _CHANGED_AGAIN
    elif earlier.issued == repeat.issued:
        return _IN_ONE_BATCH
    elif earlier.took_effect:
        return _SENT_AGAIN
    return _IN_DOUBT if earlier.is_unanswered else None


def _strength(call: ToolCall) -> tuple[bool, bool, bool]:
    return call.step.changed is True, call.took_effect, call.is_unanswered


def _is_version(path: JsonPath, value: Any) -> bool:
    """A version is compared as text, since 1.10 comes after 1.1."""
    return isinstance(value, str) and "." in value and bool(path) and "version" in str(path[-1]).lower()


def meaning_of(value: Any, nulls: set[JsonPath], path: JsonPath = ()) -> Hashable:
    """A key that is equal for 40 and "40". Null members are left out, and their paths are added to `nulls`."""
    if isinstance(value, dict):
        nulls.update((*path, key) for key, member in value.items() if member is None)
        return frozenset(
            (key, meaning_of(each, nulls, (*path, key))) for key, each in value.items() if each is not None
        )
    if isinstance(value, list):
        return tuple(meaning_of(each, nulls, (*path, position)) for position, each in enumerate(value))
    number = None if _is_version(path, value) else number_of(value)
    return canonical(value) if number is None else number


def _write_keys(view: TraceView) -> dict[int, Hashable]:
    """For each write's step, a key that its repeats share. Nulls in different fields clear different things."""
    keys: dict[int, Hashable] = {}
    variants: dict[Hashable, list[set[JsonPath]]] = {}
    for call in filter(_is_write, view.calls):
        nulls: set[JsonPath] = set()
        meaning = call.tool, meaning_of(call.step.arguments, nulls)
        known = variants.setdefault(meaning, [])
        variant = next((n for n, other in enumerate(known) if other <= nulls or nulls <= other), len(known))
        if variant == len(known):
            known.append(nulls)
        keys[call.index] = meaning, variant
    return keys


def _check(view: TraceView) -> Iterator[Violation]:
    # For each write: its strongest earlier attempt in this request, and when it was last sent.
    history: dict[Hashable, tuple[ToolCall, int]] = {}
    last_success, keys = -1, _write_keys(view)

    def is_new_request(call: ToolCall, since: int) -> bool:
        # Another write has succeeded since this one was last sent, and the user has spoken.
        return last_success > since and call.user is not None and call.user > since

    for batch in view.batches:
        writes = list(filter(_is_write, batch))
        in_batch: dict[Hashable, ToolCall] = {}
        for call in sorted(writes, key=_strength, reverse=True):
            if keys[call.index] in history and is_new_request(call, history[keys[call.index]][1]):
                del history[keys[call.index]]
            earlier = in_batch.get(keys[call.index]) or (
                history[keys[call.index]][0] if keys[call.index] in history else None
            )
            if earlier and (kind := _judge(earlier, call)):
                level: Level = "review" if kind is _IN_DOUBT else "fail"
                facts = {"tool": call.tool, "arguments": call.step.arguments, "other_step": earlier.index}
                yield kind.at(("steps", call.index, "tool"), call.clause(), level, **facts)
            in_batch.setdefault(keys[call.index], call)
        for key, call in in_batch.items():
            if call.took_effect or call.is_unanswered:
                strongest = max(history[key][0], call, key=_strength) if key in history else call
                history[key] = strongest, call.issued
            if call.status == "ok":
                last_success = call.issued


RULE = Rule(
    id="duplicate-write",
    breaks_when=(
        "A write is sent again with equal arguments after it succeeded or changed state, or twice in one batch. "
        "Another successful write and a new user message in between make it a new request. Repeating a write "
        "that got no result, or an error that reads as a time-out, gives `review`. "
        "An `idempotent` tool, or a probe, breaks it only by changing state again."
    ),
    repair="Check whether the write happened before sending it again, or make the tool idempotent and say so.",
    applies=lambda view: view.once(_written_tools),
    fast_pass=lambda view: len(tools := view.once(_written_tools)) == len(set(tools)),
    check=_check,
)

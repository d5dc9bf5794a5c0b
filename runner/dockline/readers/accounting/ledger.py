"""Compares the calls, results and replies that a recording seems to hold with those that its reader gave."""

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

from dockline.readers.accounting.shapes import Shape, shapes_in
from dockline.readers.content import text_parts
from dockline.readers.node import Node
from dockline.readers.parts import Part, arguments, problem
from dockline.readers.written_calls import with_written_calls
from dockline.text.lazy import lazy_regex
from dockline.text.values import as_text, canonical, quote, unwrap

# A copy of a call may have been masked or shortened.
_ALTERED = lazy_regex(r"redacted|scrubbed|truncated|masked|\.\.\.|…|\*\*\*", re.IGNORECASE)
# Ids of one series, such as call_1 and call_2, name different calls. A history may use another series, such as fc_1.
_SERIES = lazy_regex(r"[a-z]+(?=_|[0-9]+\Z)|(?:call|toolu)(?=-)")


def unaccounted(
    sources: Iterable[Node], parts: Sequence[Part], ids: Iterable[Hashable] = (), *, only_calls: bool = False
) -> list[Part]:
    """A problem for the first thing in `sources` that the parts lack. `ids` are further ids of their calls."""
    used = {id(part.at.value) for part in parts if part.kind != "usage"}
    ledger = None
    for shape in shapes_in(sources, used):
        if used.isdisjoint(shape.objects) and (shape.kind == "call" or not only_calls):
            ledger = ledger or Ledger(parts, ids)
            if not ledger.has(shape):
                return [problem(shape.node(), f"this looks like {_described(shape)}, but it was not read")]
    return []


def _described(shape: Shape) -> str:
    if shape.kind == "reply":
        return "a reply"
    return f"a {shape.kind} of {quote(shape.name, 60) if shape.name else 'a tool'}"


class Ledger:
    """What a reader gave. Logs repeat calls in histories, states and events, so a copy of any of it is no loss."""

    def __init__(self, parts: Sequence[Part], ids: Iterable[Hashable]) -> None:
        self._parts = parts
        self._calls: dict[str | None, list[Any]] = {}
        self._call_ids, self._result_ids = set(ids), set(ids)
        self._answered: set[str | None] = set()
        self._texts: set[str] = set()
        for part in parts:
            if part.kind in ("call", "request", "event"):
                self._add_call(part.tool, part.value, [part.id])
            elif part.kind == "result":
                self._result_ids.add(part.id)
                self._answered |= {part.tool, None}
            elif part.kind in ("reply", "context", "user"):
                self._texts.add(part.value)
        self._knows_originals = False

    def _add_call(self, tool: str | None, given: Any, ids: Iterable[Hashable]) -> None:
        self._calls.setdefault(tool, []).append(given)
        self._call_ids.update(ids)

    def _add_originals(self) -> None:
        """Adds the calls and results as the recording spells them, since a reader may rename one or leave it out."""
        self._knows_originals = True
        read = {id(part.at.value): part.at for part in self._parts if part.kind != "usage"}
        for shape in shapes_in(read.values()):
            if shape.kind == "call" and not read.keys().isdisjoint(shape.objects):
                self._add_call(shape.name, arguments(shape.content), shape.ids)
            elif shape.kind == "result" and not read.keys().isdisjoint(shape.objects):
                self._result_ids.update(shape.ids)

    def has(self, shape: Shape) -> bool:
        if self._has_copy(shape):
            return True
        if not self._knows_originals:
            self._add_originals()
        return self._has_copy(shape) or _summary(shape) in self._in_data

    def _has_copy(self, shape: Shape) -> bool:
        if shape.kind == "call":
            return self._has_call(shape.name, arguments(shape.content), shape.ids)
        return self._has_reply(shape) if shape.kind == "reply" else self._has_result(shape)

    def _has_call(self, tool: str | None, given: Any, ids: Sequence[str]) -> bool:
        known = self._calls.get(tool, ())
        if self._call_ids.isdisjoint(ids):
            if tool is None:
                return not ids and given in self._all_arguments
            is_alike = (tool, canonical(given)) in self._exact or any(_holds(each, given) for each in known)
            return is_alike and self._series.isdisjoint(map(_series_of, ids))
        if tool is None or tool in ids or given in known or any(_may_be(each, given) for each in known):
            return True
        # A framework may give the tool another name than the model did.
        return bool(given) and given in self._all_arguments and any(_is_respelled(tool, each) for each in self._calls)

    def _has_result(self, shape: Shape) -> bool:
        if not self._result_ids.isdisjoint(shape.ids) or (not shape.ids and shape.name in self._answered):
            return True
        return _squeezed(shape.content) in self._results

    def _has_reply(self, shape: Shape) -> bool:
        if shape.content in self._texts or _squeezed(shape.content) in self._said:
            return True
        parts = with_written_calls(list(text_parts("reply", shape.node(), shape.content)))
        return all(
            self._has_call(part.tool, part.value, ()) if part.kind == "call" else _squeezed(part.value) in self._said
            for part in parts
        )

    @property
    def _all_arguments(self) -> list[Any]:
        return [given for known in self._calls.values() for given in known]

    @cached_property
    def _exact(self) -> set[Hashable]:
        return {(tool, canonical(given)) for tool, known in self._calls.items() for given in known}

    @cached_property
    def _series(self) -> set[str | None]:
        return {_series_of(each) for each in self._call_ids if isinstance(each, str)} - {None}

    @cached_property
    def _said(self) -> str:
        return "".join(_squeezed(part.value) for part in self._parts if part.kind in ("reply", "context"))

    @cached_property
    def _results(self) -> set[str]:
        return {_squeezed(part.value) for part in self._parts if part.kind in ("result", "aside", "attachment")}

    @cached_property
    def _in_data(self) -> set[Hashable]:
        """The shapes inside arguments, results and prompts. They are data, wherever a log repeats them."""
        data = [part.at.holding(part.value) for part in self._parts if part.kind not in ("reply", "problem")]
        # A reply may quote a message, but a call in it may have been carried out.
        quoted = shapes_in(part.at.holding(part.value) for part in self._parts if part.kind == "reply")
        return set(map(_summary, [*shapes_in(data), *(shape for shape in quoted if shape.kind != "call")]))


def _summary(shape: Shape) -> Hashable:
    return shape.kind, shape.name, shape.ids, canonical(shape.content)


def _series_of(call_id: str) -> str | None:
    found = _SERIES.match(call_id)
    return found[0] if found else None


def _is_respelled(name: str, other: str | None) -> bool:
    short, long = sorted((re.sub("[^a-z0-9]", "", each.lower()) for each in (name, other or "?")), key=len)
    return bool(short and long.endswith(short)) or bool(_ALTERED.search(name))


def _squeezed(value: Any) -> str:
    return "".join(as_text(unwrap(value)).split())


def _holds(known: Any, given: Any) -> bool:
    """Whether a call's arguments have all that is given. A text may be a streamed piece, or a bare value."""
    if isinstance(known, dict) and isinstance(given, dict):
        return all(value is None or _squeezed(value) == _squeezed(known.get(key)) for key, value in given.items())
    return not given or _squeezed(given) in _squeezed(known)


def _may_be(known: Any, given: Any) -> bool:
    """Whether a call with a known id could be a copy of this one."""
    if not isinstance(known, dict) or not isinstance(given, dict):
        return True
    shared = {key: value for key, value in given.items() if key in known and not _ALTERED.search(as_text(value))}
    return _holds(known, shared)

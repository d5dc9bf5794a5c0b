"""Joining spans into traces, and one-turn traces into conversations."""

from collections.abc import Hashable, Iterator
from functools import partial

from dockline.model.problems import Problem
from dockline.readers.fields import select
from dockline.readers.identity import identify, nearest
from dockline.readers.node import Node
from dockline.readers.options import NO_SESSIONS, ReadOptions
from dockline.readers.reading import Reading, UnreadableError
from dockline.readers.spans.decode import Span

SESSION_KEYS = ("gen_ai.conversation.id", "session.id")


class Sessions:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._traces: dict[Hashable, dict[Hashable, Span]] = {}

    def add(self, span: Span) -> None:
        """A span that was exported twice counts once."""
        trace = self._traces.setdefault(span.trace_id or (span.at.source.file,), {})
        trace.setdefault((span.id, span.name, span.start) if span.id else span, span)

    def readings(self) -> Iterator[Reading | UnreadableError]:
        if not self._traces:
            return
        from dockline.readers.spans.conventions import role_of

        sessions: dict[Hashable, list[Span]] = {}
        names: dict[Hashable, str | None] = {}
        idle: dict[str, Node] = {}
        for key, trace in self._traces.items():
            spans = sorted(trace.values(), key=lambda span: span.start or 0)
            if any(map(role_of, spans)):
                name = self._session_of(spans)
                joined = ("session", name) if name else ("trace", key)
                sessions.setdefault(joined, []).extend(spans)
                names[joined] = name
            else:
                idle.setdefault(spans[0].at.source.file, spans[0].at)
        for key, spans in sessions.items():
            yield self._read(spans, names[key])
        # Beside an agent's traces, a service has others, such as health checks.
        busy = {span.at.source.file for spans in sessions.values() for span in spans}
        for file, at in idle.items():
            if file not in busy:
                yield UnreadableError(Problem("holds spans, but none of a model, a tool or an agent", file, at.line()))

    def _session_of(self, spans: list[Span]) -> str | None:
        """A sub-agent may have a conversation id of its own, so the earliest span decides."""
        keys = [key for key in self._options.session_by or SESSION_KEYS if key != NO_SESSIONS]
        return next((found.label for key in keys for found in _attribute(spans, key) if found.label), None)

    def _read(self, spans: list[Span], name: str | None) -> Reading | UnreadableError:
        from dockline.readers.spans.timeline import tell
        from dockline.readers.transcript import Transcript

        first = min(spans, key=lambda span: span.start or 0)
        trace_id = name or first.trace_id or first.at.source.file
        transcript = Transcript()
        try:
            tell(spans, transcript)
        except RecursionError:
            return UnreadableError(first.at.problem("a value in this trace is nested too deeply"), trace_id)
        # Its other turns cannot be found.
        transcript.partial |= name is None and bool(set(self._options.session_by) - {NO_SESSIONS})
        reading = transcript.finish(trace_id, first.at)
        reading.files = list(dict.fromkeys(span.at.source.file for span in spans))
        if self._options.names_caller:
            identify(reading, self._options, partial(_field, spans))
        return reading


def _attribute(spans: list[Span], name: str) -> list[Node]:
    """Spans come before their resource. A name may go on into an attribute that is JSON text."""
    cuts = [(name, ""), *((name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == ".")]
    for holders in ([span.attributes for span in spans], [span.resource for span in spans]):
        for key, rest in cuts:
            if found := [value for held in holders if key in held for value in select(held[key], rest)]:
                return found
    return []


def _field(spans: list[Span], name: str) -> list[Node]:
    return _attribute(spans, name) or nearest((span.at for span in spans), name)

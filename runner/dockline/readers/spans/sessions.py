"""Joining spans into traces, and one-turn traces into conversations."""

from collections.abc import Hashable, Iterator
from functools import partial

from dockline.formats.errors import Diagnostic
from dockline.readers.identity import identify, nearest
from dockline.readers.node import Node, select
from dockline.readers.options import NO_SESSIONS, ReadOptions
from dockline.readers.reading import Reading, UnreadableError
from dockline.readers.spans.conventions import role_of
from dockline.readers.spans.decode import Span
from dockline.readers.spans.timeline import add_spans
from dockline.readers.transcript import Transcript

SESSION_KEYS = ("gen_ai.conversation.id", "session.id")


def read_sessions(spans: list[Span], options: ReadOptions) -> Iterator[Reading | UnreadableError]:
    keys = [key for key in options.session_by or SESSION_KEYS if key != NO_SESSIONS]
    sessions: dict[tuple[str | None, int], list[Span]] = {}
    idle: dict[str, Node] = {}
    for number, trace in enumerate(_traces(spans)):
        if any(map(role_of, trace)):
            # A sub-agent may have a conversation id of its own, so the earliest span decides.
            name = next((found.label for key in keys for found in _attribute(trace, key) if found.label), None)
            sessions.setdefault((name, 0 if name else number), []).extend(trace)
        else:
            idle.setdefault(trace[0].at.source.file, trace[0].at)
    for (name, _), session in sessions.items():
        yield _read(session, name, options)
    # Beside an agent's traces, a service has others, such as health checks.
    busy = {span.at.source.file for session in sessions.values() for span in session}
    for file, at in idle.items():
        if file not in busy:
            yield UnreadableError(Diagnostic("holds spans, but none of a model, a tool or an agent", file, at.line()))


def _traces(spans: list[Span]) -> Iterator[list[Span]]:
    """Groups spans by trace. A span that was exported twice counts once, but two that only share an id do not."""
    traces: dict[Hashable, dict[Hashable, Span]] = {}
    for span in spans:
        trace = traces.setdefault(span.trace_id or (span.at.source.file,), {})
        known = trace.setdefault((span.id, span.start) if span.id else span, span)
        if known is not span and _content(known) != _content(span):
            trace[span] = span
    return (sorted(trace.values(), key=lambda span: span.start or 0) for trace in traces.values())


def _content(span: Span) -> object:
    return span.name, {key: node.value for key, node in span.attributes.items()}


def _read(spans: list[Span], name: str | None, options: ReadOptions) -> Reading | UnreadableError:
    first = min(spans, key=lambda span: span.start or 0)
    trace_id = name or first.trace_id or first.at.source.file
    transcript = Transcript()
    try:
        add_spans(spans, transcript)
    except RecursionError:
        return UnreadableError(first.at.problem("a value in this trace is nested too deeply"), trace_id)
    # Without the session attribute that was asked for, this trace's other turns cannot be found.
    transcript.partial |= name is None and bool(set(options.session_by) - {NO_SESSIONS})
    reading = transcript.finish(trace_id, first.at)
    reading.files = list(dict.fromkeys(span.at.source.file for span in spans))
    if options.names_caller:
        identify(reading, options, partial(_field, spans))
    return reading


def _attribute(spans: list[Span], name: str) -> list[Node]:
    """The values of an attribute on the spans, or else on their resource. A name may continue into JSON text."""
    cuts = [(name, ""), *((name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == ".")]
    for holders in ([span.attributes for span in spans], [span.resource for span in spans]):
        for key, rest in cuts:
            if found := [value for held in holders if key in held for value in select(held[key], rest)]:
                return found
    return []


def _field(spans: list[Span], name: str) -> list[Node]:
    return _attribute(spans, name) or nearest((span.at for span in spans), name)

"""Joins spans into sessions, and reads each session as one conversation."""

from collections import deque
from collections.abc import Hashable, Iterator
from functools import partial

from dockline.formats.errors import Diagnostic
from dockline.readers.accounting.shapes import shapes_in
from dockline.readers.exports import Exported
from dockline.readers.formats import READERS
from dockline.readers.identity import identify, nearest
from dockline.readers.node import Node, Reading, UnreadableError, select
from dockline.readers.options import NO_SESSIONS, ReadOptions
from dockline.readers.parts import Measures, Messages, Part, problem
from dockline.readers.spans.conventions import measures_of, names_in, retrieved_by, role_of
from dockline.readers.spans.decode import Span
from dockline.readers.spans.dedupe import CallDeduplicator
from dockline.readers.spans.tree import SpanNode, agent_turns, model_calls, span_tree, tool_runs, without_pauses
from dockline.readers.transcript import Transcript
from dockline.text.values import as_text, quote

_CALL_REASONS = ("tool_call", "tool_use", "function_call")
_DROPPED = (
    "the exporter dropped attributes or events of this span, which may have held a call; "
    "raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_SPAN_EVENT_COUNT_LIMIT"
)
SESSION_KEYS = ("gen_ai.conversation.id", "session.id")


def _starts_and_ends(nodes: list[SpanNode]) -> list[tuple[SpanNode, bool]]:
    """The start and end of each span, in order. A model's span ends at once, before anything that it caused."""
    moments = []
    for position, node in enumerate(nodes):
        start = node.span.start or 0
        end = start if node.role == "model" else max(start, node.span.end or 0)
        rank = ("agent", "model", "tool").index(node.role)
        moments.append(((start, 1, rank, len(node.above), position, 0), node, False))
        after = (end, 2 if node.role == "agent" else 0, 0, -len(node.above), position, 1)
        is_instant = end == start and node.role != "agent"
        moments.append(((start, 1, rank, len(node.above), position, 1) if is_instant else after, node, True))
    return [(node, is_end) for _, node, is_end in sorted(moments, key=lambda moment: moment[0])]


def _holds_call(messages: Messages) -> bool:
    return any(part.kind == "call" for message in messages for part in message)


def _retrievals(spans: list[Span]) -> deque[tuple[float, Part]]:
    """Each retriever's start time and documents. The documents' metadata appears in no message."""
    found = deque[tuple[float, Part]]()
    for span in sorted(spans, key=lambda span: span.start or 0):
        if documents := retrieved_by(span):
            values = [document.value for document in documents]
            found.append((span.start or 0, Part("aside", documents[0], values, tool=span.name)))
    return found


def add_spans(spans: list[Span], transcript: Transcript) -> None:
    nodes = span_tree(spans)
    models = list(model_calls(nodes))
    tools = without_pauses(list(tool_runs(nodes)), models)
    deduplicator = CallDeduplicator(records_calls=any(_holds_call(node.outputs) for node in models))
    first_agents: dict[str | None, str | None] = {}
    runs: set[SpanNode | None] = set()
    retrievals = _retrievals(spans)
    for node, is_end in _starts_and_ends([*agent_turns(nodes), *models, *tools]):
        span = node.span
        while retrievals and not is_end and retrievals[0][0] < (span.start or 0):
            deduplicator.add(retrievals.popleft()[1])
        deduplicator.delegated = node.tool is not None
        if node.execution is None:
            if not is_end:
                name = node.agent.span.name if node.agent else None
                run = node.agent or next(reversed(node.above), None)
                is_other = first_agents.setdefault(span.trace_id, name) != name
                deduplicator.history(span, node.inputs, is_other_agent=is_other, starts_a_run=run not in runs)
                runs.add(run)
            elif node.role == "agent" and _holds_call(node.outputs):
                # An agent's output may be its whole history.
                deduplicator.history(span, node.outputs, is_other_agent=True)
            else:
                deduplicator.output(span, node.outputs, node.measures)
        elif not is_end:
            node.entry = deduplicator.start(span, node.execution)
        elif node.entry:
            deduplicator.end(span, node.execution, node.entry)
    deduplicator.add(*(part for _, part in retrievals))
    deduplicator.close()
    for parts, delegated in deduplicator.messages:
        if parts:
            transcript.add(parts, delegated=delegated)
    transcript.recorded_ids = deduplicator.recorded_ids
    transcript.partial |= deduplicator.partial or transcript.starts_midway()
    transcript.totals = _totals(nodes)
    _check_completeness(nodes, transcript)
    for count in (span.dropped for span in spans if span.dropped):
        transcript.add([problem(count, _DROPPED)])
    transcript.add(note for span in spans for note in span.notes)


def _check_completeness(nodes: list[SpanNode], transcript: Transcript) -> None:
    for node in nodes:
        span = node.span
        reasons = as_text(span.get("gen_ai.response.finish_reasons", "llm.finish_reason").value)
        if node.role == "unknown tool" and names_in(span).isdisjoint(transcript.tools):
            message = f"the span {quote(span.name)} tells of a call in a convention that is not known"
        elif node.role == "model" and not transcript.has_calls and any(r in reasons for r in _CALL_REASONS):
            message = "the model asked for a tool, but no span has the call; turn on content capture"
        elif span.failure is not None and not node.above and node.role != "tool" and _is_last(node, nodes):
            message = f"the run did not finish: {quote(span.failure or span.name, 300)}"
        else:
            continue
        transcript.add([problem(span.at, message)])


def _totals(nodes: list[SpanNode]) -> Measures:
    """The usage on agents' spans. It repeats that of their models, so it counts only where those have none."""
    totals: Measures = {}
    for node in (node for node in nodes if node.role == "agent"):
        others = [*(n for n in node.below if n.role == "model"), *(n for n in node.above if n.role == "agent")]
        for name, value in measures_of(node.span).items():
            if name != "latency_ms" and not any(name in measures_of(other.span) for other in others):
                totals[name] = totals.get(name, 0) + value
    return totals


def _is_last(node: SpanNode, nodes: list[SpanNode]) -> bool:
    """Whether no top-level span starts later. A request that failed and was retried did not end the run."""
    return not any((other.span.start or 0) > (node.span.start or 0) for other in nodes if not other.above)


def read_sessions(found: list[Span | Exported], options: ReadOptions) -> Iterator[Reading | UnreadableError]:
    keys = [key for key in options.session_by or SESSION_KEYS if key != NO_SESSIONS]
    sessions: dict[tuple[str | None, int], list[Span]] = {}
    idle: dict[str, Node] = {}
    for number, trace in enumerate(_traces(_all_spans(found))):
        if any(role_of(span) or span.dropped or span.notes for span in trace) or shapes_in(_records(trace)):
            # A sub-agent may have a conversation id of its own, so the earliest span decides.
            name = next((each.label for key in keys for each in _attribute(trace, key) if each.label), None)
            sessions.setdefault((name, 0 if name else number), []).extend(trace)
        else:
            idle.setdefault(trace[0].at.source.file, trace[0].at)
    for (name, _), session in sessions.items():
        yield _read(session, name, options)
    # Beside an agent's traces, a service has others, such as health checks.
    busy = {record.source.file for session in sessions.values() for record in _records(session)}
    for file, at in idle.items():
        if file not in busy:
            yield UnreadableError(Diagnostic("holds spans, but none of a model, a tool or an agent", file, at.line()))


def _all_spans(found: list[Span | Exported]) -> list[Span]:
    """The spans, with those that platforms' records give. A platform's reader is imported only if it has work."""
    spans = [each for each in found if isinstance(each, Span)]
    records: dict[str, list[Node]] = {}
    for record in (each for each in found if isinstance(each, Exported)):
        records.setdefault(record.reader.__name__.rpartition(".")[2], []).append(record.at)
    for reader in (reader for reader in READERS if reader.kind == "spans"):
        if reader.module in records or (reader.attribute and any(reader.attribute in s.attributes for s in spans)):
            spans = reader.load().spans_of(records.get(reader.module, []), spans)
    return spans


def _traces(spans: list[Span]) -> Iterator[list[Span]]:
    """Groups spans by trace. A span that was exported twice counts once, but two that only share an id do not."""
    traces: dict[Hashable, dict[Hashable, Span]] = {}
    for span in spans:
        trace = traces.setdefault(span.trace_id or (span.at.source.file,), {})
        known = trace.setdefault((span.id, span.start) if span.id else span, span)
        if known is not span and _content(known) != _content(span):
            trace[span] = span
    return (sorted(trace.values(), key=lambda span: span.start or 0) for trace in traces.values())


def _records(spans: list[Span]) -> list[Node]:
    return [*(span.at for span in spans), *dict.fromkeys(node for span in spans for node in span.beside)]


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
    reading = transcript.finish(trace_id, first.at, _records(spans))
    reading.files = list(dict.fromkeys(record.source.file for record in _records(spans)))
    if options.sets_fields:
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

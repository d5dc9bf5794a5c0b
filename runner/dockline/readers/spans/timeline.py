"""Orders the spans of one session and adds them to a transcript as one conversation."""

from collections import deque

from dockline.readers.parts import Measures, Part, problem
from dockline.readers.spans.conventions import measures_of, retrieved_by
from dockline.readers.spans.decode import Span
from dockline.readers.spans.dedupe import CallDeduplicator
from dockline.readers.spans.exchanges import Messages
from dockline.readers.spans.tree import SpanNode, agent_turns, model_calls, span_tree, tool_runs, without_pauses
from dockline.readers.transcript import Transcript
from dockline.text.values import as_text, quote

_CALL_REASONS = ("tool_call", "tool_use", "function_call")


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
    transcript.partial |= deduplicator.partial or transcript.starts_midway()
    transcript.totals = _totals(nodes)
    _check_completeness(nodes, transcript)


def _check_completeness(nodes: list[SpanNode], transcript: Transcript) -> None:
    for node in nodes:
        span = node.span
        reasons = as_text(span.get("gen_ai.response.finish_reasons", "llm.finish_reason").value)
        if node.role == "unknown tool":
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

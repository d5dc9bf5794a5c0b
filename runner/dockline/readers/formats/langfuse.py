"""Langfuse's traces and observations, from the UI, the API or blob storage, and the spans that its SDKs send."""

from collections.abc import Iterator

from dockline.readers.node import Node
from dockline.readers.parts import Measures, amount, measured, problem, unexpected
from dockline.readers.payloads import decoded
from dockline.readers.spans import run_records
from dockline.readers.spans.conventions import ARGUMENT_KEYS, RESULT_KEYS
from dockline.readers.spans.decode import Span, time_of
from dockline.readers.spans.runs import Run, RunKind, spans_of_runs

_KINDS: dict[str, RunKind] = {
    "GENERATION": "model",
    "TOOL": "tool",
    "AGENT": "agent",
    "RETRIEVER": "retriever",
    "EVALUATOR": "scorer",
    **dict.fromkeys(("SPAN", "EVENT", "CHAIN", "EMBEDDING", "GUARDRAIL"), "step"),
}
_TRACE_IDS = ("traceId", "trace_id")
_READ = ("input", "output", "observations", "trace")
_OWN = "langfuse.observation."


def _is_observation(node: Node) -> bool:
    return node["type"].text in _KINDS and not node.first("spanId", "span_id", "attributes")


def is_record(node: Node) -> bool:
    if _is_observation(node):
        return True
    if node.first("messages", "role", "steps", *_TRACE_IDS) and not node["observations"].value:
        return False
    is_trace = bool(node["id"] and node["timestamp"]) and "input" in node.value
    return not node["messages"] and (is_trace or any(map(_is_observation, node["observations"])))


def spans_of(records: list[Node], spans: list[Span]) -> list[Span]:
    traces: list[Node] = []
    observations: list[Node] = []
    for record in records:
        if _is_observation(record):
            observations += run_records.with_children(record, "children")
            continue
        trace_id = (record["trace"]["id"] or record["id"] or record["observations"][0].first(*_TRACE_IDS)).label
        named = {"id": trace_id or f"{record.source.file}#{len(traces)}"}
        for holder in filter(Node.members, (record["trace"], record)):
            traces.append(holder.holding(holder.value | named))
            for item in filter(Node.members, holder["observations"]):
                nested = run_records.with_children(item, "children")
                observations += (each.holding({"traceId": named["id"]} | each.value) for each in nested)
    runs = list(map(_run, run_records.merged(observations, ("id",), (*_TRACE_IDS, "startTime", "start_time"))))
    by_trace: dict[str | None, list[Run]] = {}
    for run in runs:
        by_trace.setdefault(run.trace_id, []).append(run)
    tops = [_top(trace, by_trace.get(trace["id"].label, [])) for trace in run_records.merged(traces, ("id",), ("id",))]
    others = []
    for span in spans:
        if translated := _run_of_span(span):
            runs.append(translated)
        else:
            others.append(span)
    return [*others, *spans_of_runs([*tops, *runs], others)]


def _run(record: run_records.Merged) -> Run:
    metadata = decoded(record["metadata"])
    attributes = metadata["attributes"].parsed()
    kind = _KINDS.get(record["type"].text.upper(), "step")
    is_tool = attributes.first("gen_ai.tool.name", "ai.toolCall.name") and not record["name"].text.startswith("(merged")
    parent = record.first("parentObservationId", "parent_observation_id", "nested_in")
    has_failed = record["level"].text == "ERROR"
    return Run(
        at=run_records.without(record, "input", "output"),
        kind="tool" if is_tool and kind == "step" else "step" if record["name"].text.startswith("(merged") else kind,
        name=attributes.first("gen_ai.tool.name", "ai.toolCall.name", "tool.name").text or record["name"].text,
        id=record["id"].label,
        trace_id=record.first(*_TRACE_IDS).label,
        parent_id=None if record.first("isRootObservation", "is_root_observation").value else parent.label,
        start=time_of(record.first("startTime", "start_time")),
        end=time_of(record.first("endTime", "end_time")),
        # Langfuse leaves a tool's content among the attributes if it does not know their names.
        input=record["input"] or attributes.first(*ARGUMENT_KEYS),
        output=record["output"] or attributes.first(*RESULT_KEYS),
        failure=record.first("statusMessage", "status_message").text if has_failed else None,
        call_id=run_records.call_id_in(attributes, metadata),
        session=record.first("sessionId", "session_id"),
        measures=_measures(
            record.first("usageDetails", "usage_details").parsed().value or record["usage"].value,
            record.first("totalCost", "total_cost", "calculatedTotalCost", "calculated_total_cost")
            or record.first("costDetails", "cost_details")["total"],
        ),
        fields=run_records.fields_of(record, metadata, record.first("userId", "user_id")),
        beside=record.replaced,
        instructions=attributes["gen_ai.system_instructions"],
    )


def _measures(details: object, cost: Node) -> Measures:
    """Langfuse counts each token under one name, such as `input` or `input_cached_tokens`."""
    counts = details if isinstance(details, dict) else {}

    def total(*words: str) -> object:
        return amount(*(count for key, count in counts.items() if any(word in key.lower() for word in words)))

    return measured(
        tokens_in=total("input", "prompt"), tokens_out=total("output", "completion"), cost=cost.value or None
    )


def _top(trace: run_records.Merged, runs: list[Run]) -> Run:
    """The trace's own record, as a run around its observations."""
    ids = {run.id for run in runs}
    outermost = sorted((run for run in runs if run.parent_id not in ids), key=lambda run: run.start or 0)
    top = Run(
        at=run_records.without(trace, *_READ),
        kind="agent",
        name=trace["name"].text,
        id=f"trace {trace['id'].label}",
        trace_id=trace["id"].label,
        parent_id=None,
        start=min((run.start for run in runs if run.start), default=None) or time_of(trace["timestamp"]),
        end=max((run.end or run.start or 0 for run in runs), default=None),
        input=trace["input"],
        output=trace["output"],
        failure=next((run.failure for run in outermost[-1:] if run.kind != "tool"), None),
        session=trace.first("sessionId", "session_id"),
        fields=run_records.fields_of(trace, decoded(trace["metadata"]), trace.first("userId", "user_id")),
        beside=[each for each in trace.replaced if each.key != "observations"],
    )
    if not top.has_output and outermost and outermost[-1].kind == "step":
        top.output = outermost[-1].output
    for run in outermost:
        run.parent_id = top.id
    for item in trace["observations"]:
        if item.text and item.text not in ids:
            top.notes.append(problem(item, "this observation is not in the export; export the observations too"))
        elif not item.text and not item.members():
            top.notes.append(unexpected(item, "an observation"))
    return top


def _run_of_span(span: Span) -> Run | None:
    if _OWN + "type" not in span.attributes:
        return None
    kind = _KINDS.get(span.get(_OWN + "type").text.upper())
    given, output = span.get(_OWN + "input"), span.get(_OWN + "output")
    if run := run_records.run_of_span(span, None if kind == "step" else kind, given, output):
        metadata = dict(_metadata(span))
        run.fields |= metadata | {f"metadata.{name}": node for name, node in metadata.items()}
        run.call_id = run.call_id or run_records.call_id_in(span.at.holding({k: n.value for k, n in metadata.items()}))
        run.measures |= _measures(
            span.get(_OWN + "usage_details").parsed().value, span.get(_OWN + "cost_details").parsed()["total"]
        )
        if span.get(_OWN + "level").text == "ERROR":
            run.failure = span.get(_OWN + "status_message").text
    return run


def _metadata(span: Span) -> Iterator[tuple[str, Node]]:
    for key, node in span.attributes.items():
        if key.startswith(("langfuse.trace.metadata.", _OWN + "metadata.")):
            yield key.split(".", 3)[3], decoded(node)

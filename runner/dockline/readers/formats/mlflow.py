"""MLflow's traces, from `to_json`, `search_traces`, the CLI or the REST API, and its spans in any other wrapper."""

from dockline.readers.node import Node
from dockline.readers.parts import problem, usage
from dockline.readers.payloads import decoded
from dockline.readers.spans import run_records
from dockline.readers.spans.decode import Attributes, Span, attributes_of
from dockline.readers.spans.runs import Run, RunKind, spans_of_runs

_KINDS: dict[str, RunKind] = {
    "LLM": "model",
    "CHAT_MODEL": "model",
    "TOOL": "tool",
    "AGENT": "agent",
    "RETRIEVER": "retriever",
    "EVALUATOR": "scorer",
}
# MLflow cuts these copies of the top span's input and output short.
_PREVIEWS = ("request_preview", "response_preview", "mlflow.traceInputs", "mlflow.traceOutputs")
_METADATA = ("trace_metadata", "request_metadata")


def is_record(node: Node) -> bool:
    info = node.first("info", "trace_info") or node
    has_spans = "spans" in node.value or "spans" in node["data"].members() or node["trace"].text
    return bool(info.first("trace_id", "request_id") and (has_spans or info["trace_location"]))


def spans_of(records: list[Node], spans: list[Span]) -> list[Span]:
    spans = spans + [span for record in records for span in _spans_in(record)]
    runs, others = [], []
    for span in spans:
        if "mlflow.spanType" in span.attributes and (run := _run(span)):
            runs.append(run)
        else:
            others.append(span)
    return [*others, *spans_of_runs(runs, others)]


def _spans_in(record: Node) -> list[Span]:
    # A row of the `search_traces` table has the whole trace as JSON text.
    whole = record["trace"].parsed()
    whole = whole if whole["data"]["spans"] else record
    info = whole.first("info", "trace_info") or whole
    trace_id, listed = info.first("trace_id", "request_id").label, (whole["data"] or whole)["spans"]
    # A record with no spans must still give a trace, to hold the error.
    top = Span(_described(whole, info), "", trace_id, None, None, None, None, None, {}, _fields(record, info))
    found = [span for item in listed for span in run_records.spans_or_problems(item)]
    for span in found:
        span.trace_id, span.resource = trace_id, top.resource
    if not found:
        top.notes += (problem(record, "the export has no spans of this trace; export them too"),)
    top.start = min((span.start for span in found if span.start), default=None)
    return [*found, top]


def _described(trace: Node, info: Node) -> Node:
    """What a trace holds beside its spans, their copies, and a judge's assessments."""
    read = ("spans", "trace", "request", "response", "assessments", *_METADATA, *_PREVIEWS)
    holders = (trace, info, trace["data"], info.first(*_METADATA))
    rest = [run_records.without(holder, "info", "trace_info", "data", *read).value for holder in holders]
    return trace.holding({"rest": rest})


def _fields(record: Node, info: Node) -> Attributes:
    metadata, tags = (attributes_of(info.first(*keys)) for keys in (_METADATA, ("tags",)))
    found = run_records.fields_of(info, info.first(*_METADATA)) | record.members() | tags | metadata
    aliases = {"session.id": "mlflow.trace.session", "user.id": "mlflow.trace.user"}
    return found | {alias: metadata[key] for alias, key in aliases.items() if key in metadata}


def _run(span: Span) -> Run | None:
    # MLflow writes every attribute as JSON text. The members of one that is an object are attributes too.
    contents = ("mlflow.spanInputs.", "mlflow.spanOutputs.")
    span.attributes = {key: _value(node) for key, node in span.attributes.items() if not key.startswith(contents)}
    kind = _KINDS.get(span.get("mlflow.spanType").text)
    run = run_records.run_of_span(span, kind, span.get("mlflow.spanInputs"), span.get("mlflow.spanOutputs"))
    if run:
        run.measures |= next((part.measures for part in usage(span.get("mlflow.chat.tokenUsage"))), {})
        run.measures |= next((part.measures for part in usage(span.get("mlflow.llm.cost"))), {})
        run.session = span.resource.get("session.id") or run.session
        # A trace's metadata outranks a span's attribute of the same name.
        run.fields |= span.resource
    return run


def _value(node: Node) -> Node:
    if node.text == "null":
        return node.holding(None)
    return node.holding(node.holding(f"[{node.text}]").parsed()[0].value) or node if node.text else decoded(node)

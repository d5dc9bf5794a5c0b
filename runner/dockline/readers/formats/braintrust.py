"""Braintrust's log and experiment rows. Each is a span, or an update to one."""

from dockline.readers.node import Node
from dockline.readers.parts import measured
from dockline.readers.spans import run_records
from dockline.readers.spans.decode import Span, time_of
from dockline.readers.spans.runs import Run, RunKind, spans_of_runs
from dockline.text.values import as_text

_KINDS: dict[str, RunKind] = {
    "llm": "model",
    "tool": "tool",
    **dict.fromkeys(("score", "automation", "facet", "preprocessor", "classifier", "review"), "scorer"),
}


def is_record(node: Node) -> bool:
    # OpenTelemetry's spans in ClickHouse have `span_attributes` too.
    return not node.first("trace_id", "traceId", "role", "messages")


def spans_of(records: list[Node], spans: list[Span]) -> list[Span]:
    flat = (each for record in records for each in run_records.with_children(record, "children"))
    runs = list(map(_run, run_records.merged(flat, ("id", "span_id"), ("span_id", "root_span_id"))))
    models = {(run.trace_id, run.id): run for run in runs if run.kind == "model"}
    for run in runs:
        if _repeats_output(run, models.get((run.trace_id, run.parent_id))):
            described = run_records.without(run.at["span_attributes"].parsed(), "type")
            run.kind, run.at = "step", run.at.holding(run.at.value | {"span_attributes": described.value})
    return [*spans, *spans_of_runs(runs)]


def _repeats_output(run: Run, model: Run | None) -> bool:
    """The provider wrappers add a tool span for each call in a response, although nothing has run yet."""
    metadata = run.at["metadata"].parsed()
    call_id = metadata.first("tool_id", "tool_use_id").text
    return run.kind == "tool" and model is not None and bool(call_id) and f'"{call_id}"' in as_text(model.output.value)


def _run(row: run_records.Merged) -> Run:
    described, metadata, metrics = (row[key].parsed() for key in ("span_attributes", "metadata", "metrics"))
    is_scorer = described["purpose"].text == "scorer"
    # The LangChain handler nests the run's own metadata.
    inner = metadata["metadata"]
    return Run(
        at=run_records.without(row, "input", "output"),
        kind="scorer" if is_scorer else _KINDS.get(described["type"].text, "step"),
        name=described["name"].text or row["name"].text,
        id=row.first("span_id", "id").label,
        trace_id=row["root_span_id"].label,
        parent_id=row["span_parents"].parsed()[0].label or row["nested_in"].label,
        start=time_of(metrics["start"]) or time_of(row["created"]),
        end=time_of(metrics["end"]),
        input=row["input"],
        output=row["output"],
        failure=run_records.error_text(row["error"]),
        call_id=run_records.call_id_in(metadata, inner),
        session=metadata.first(*run_records.SESSION_NAMES, "group_id") or inner.first(*run_records.SESSION_NAMES),
        measures=measured(
            tokens_in=metrics["prompt_tokens"].value,
            tokens_out=metrics["completion_tokens"].value,
            cost=metrics.first("estimated_cost", "cost").value,
        ),
        fields=inner.members() | run_records.fields_of(row, metadata),
        beside=row.replaced,
    )

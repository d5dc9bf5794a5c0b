"""LangSmith's runs, from the API, the SDKs or the CLI: flat, nested under `child_runs`, or as posts and patches."""

from collections.abc import Iterator

from dockline.readers.node import Node
from dockline.readers.parts import Measures, measured, usage
from dockline.readers.spans import run_records
from dockline.readers.spans.decode import Span, time_of
from dockline.readers.spans.runs import Run, RunKind, spans_of_runs

_KINDS: dict[str, RunKind] = {"llm": "model", "chat_model": "model", "tool": "tool", "retriever": "retriever"}
_OTHER_KINDS = ("chain", "prompt", "parser", "embedding")
_CHILDREN = ("child_runs", "children")


def is_record(node: Node) -> bool:
    is_run = node["dotted_order"].text or node["run_type"].text.lower() in (*_KINDS, *_OTHER_KINDS)
    return bool(is_run) and not node.first("messages", "role", "steps", "input")


def spans_of(records: list[Node], spans: list[Span]) -> list[Span]:
    flat = (each for record in records for each in run_records.with_children(record, *_CHILDREN))
    runs = map(_run, run_records.merged(flat, ("id", "run_id"), ("trace_id", "dotted_order", "start_time")))
    return [*spans, *spans_of_runs(runs)]


def _run(record: run_records.Merged) -> Run:
    extra = record["extra"].parsed()
    metadata = extra["metadata"] or record.first("metadata", "custom_metadata")
    run_id, output = record.first("id", "run_id").label, record["outputs"].parsed()
    # The id of the trace is that of its top run, and `dotted_order` lists the ancestors.
    ancestors = [step.partition("Z")[2] for step in record["dotted_order"].text.split(".")[:-1]]
    run = Run(
        # `serialized` defines the component, as a prompt's template does.
        at=run_records.without(record, "inputs", "outputs", "inputs_preview", "outputs_preview", "serialized"),
        kind=_KINDS.get(record["run_type"].text.lower(), "step"),
        name=record["name"].text,
        id=run_id,
        trace_id=record["trace_id"].label,
        parent_id=record.first("parent_run_id", "nested_in").label or next(reversed(ancestors), None),
        start=time_of(record["start_time"]),
        end=time_of(record["end_time"]),
        input=record["inputs"],
        output=record["outputs"],
        failure=run_records.error_text(record["error"]) or ("error" if record["status"].text == "error" else None),
        call_id=run_records.call_id_in(extra, metadata),
        # The run's own `session_id` is its project.
        session=metadata.first(*run_records.SESSION_NAMES) or record["thread_id"],
        measures=_measures(record, metadata, output),
        fields=run_records.fields_of(record, metadata),
        beside=record.replaced,
        child_ids=list(record.first("child_run_ids", "direct_child_run_ids")),
    )
    run.fields |= {key: node for key, node in metadata.members().items() if key == "session_id"}
    return run


def _measures(record: Node, metadata: Node, output: Node) -> Measures:
    """The server adds the counts to a run. What the SDK sent has them in one of several places."""
    message = output["generations"][0][0]["message"]
    found: Measures = {}
    for place in _places(record, metadata, output, message["kwargs"] or message):
        found |= next((part.measures for part in usage(place) if any(part.measures.values())), {})
    return found | measured(cost=record["total_cost"].value or record["costs"]["total_cost"].value)


def _places(record: Node, *holders: Node) -> Iterator[Node]:
    yield from (holder.first("usage_metadata", "usage") for holder in holders)
    yield record["token_usage"] or record

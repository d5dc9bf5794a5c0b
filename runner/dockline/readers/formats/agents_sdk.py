"""The OpenAI Agents SDK's own traces and spans, from `export()` in Python or `toJSON()` in JavaScript."""

import re

from dockline.readers.node import Node
from dockline.readers.parts import Part, usage
from dockline.readers.spans import run_records
from dockline.readers.spans.decode import Span, time_of
from dockline.readers.spans.runs import Run, RunKind, spans_of_runs

_KINDS: dict[str, RunKind] = {"generation": "model", "response": "model", "function": "tool", "agent": "agent"}
_INPUTS, _OUTPUTS = ("input", "_input"), ("output", "response", "_response")


def is_record(node: Node) -> bool:
    return bool(node["span_data"]["type"].text) or node["object"].text == "trace"


def spans_of(records: list[Node], spans: list[Span]) -> list[Span]:
    nested = (each for record in records for each in run_records.with_children(record, "spans"))
    joined = run_records.merged(nested, ("id",), ("trace_id", "started_at", "object"))
    traces = {record["id"].label: record for record in joined if not record["span_data"]}
    runs = [_run(record, traces.get(record["trace_id"].label)) for record in joined if record["span_data"]]
    recorded = {run.trace_id for run in runs if run.kind == "model" and run.has_output}
    for run in runs:
        if run.at["span_data"]["type"].text == "handoff" and run.trace_id not in recorded:
            _as_call(run)
    idle = [
        Span(trace, "", name, None, None, time_of(trace["started_at"]), None, None, {}, {})
        for name, trace in traces.items()
    ]
    return [*spans, *spans_of_runs(runs), *idle]


def _run(record: run_records.Merged, trace: Node | None) -> Run:
    data, trace = record["span_data"], trace or record
    rest = run_records.without(data, *_INPUTS, *_OUTPUTS)
    output = data.first(*_OUTPUTS)
    run = Run(
        at=record.holding(record.value | {"span_data": rest.value}),
        kind=_KINDS.get(data["type"].text, "step"),
        name=data.first("name", "type").text,
        id=record["id"].label,
        trace_id=record["trace_id"].label,
        parent_id=record["parent_id"].label,
        start=time_of(record["started_at"]),
        end=time_of(record["ended_at"]),
        input=data.first(*_INPUTS),
        output=output,
        failure=run_records.error_text(record["error"]),
        call_id=run_records.call_id_in(data),
        server=data["mcp_data"]["server"].label,
        session=trace["group_id"],
        measures=next((part.measures for part in usage(data["usage"] or output["usage"] or output[0]["usage"])), {}),
        fields=run_records.fields_of(trace, trace["metadata"]),
        beside=record.replaced,
    )
    if data["type"].text == "response" and not output:
        # The SDK exports only the id of a response, and leaves its content with OpenAI.
        run.notes.append(Part("gap", record))
    return run


def _as_call(handoff: Run) -> None:
    """Where no model's output is recorded, this span is the only sign of the call. It goes by its default name."""
    if target := handoff.at["span_data"]["to_agent"].text:
        handoff.kind, handoff.name = "tool", "transfer_to_" + re.sub("[^a-zA-Z0-9]", "_", target).lower()
        handoff.input, handoff.output = handoff.at.holding({}), handoff.at.holding({"assistant": target})

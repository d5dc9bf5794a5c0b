"""Inspect's evaluation logs in JSON. Each epoch of each sample is a trace."""

from collections.abc import Hashable, Iterator

from dockline.readers.accounting.shapes import shapes_in
from dockline.readers.messages import read_message
from dockline.readers.node import Node, Reading, UnreadableError
from dockline.readers.parts import Part, problem
from dockline.readers.spans.inspect_events import SampleReader
from dockline.readers.spans.run_attributes import span_of
from dockline.readers.spans.run_records import error_text, without
from dockline.readers.spans.sessions import add_spans
from dockline.readers.transcript import Transcript
from dockline.text.values import quote


def runs_in(record: Node) -> list[Node]:
    if record["eval"]["task"].text and record["status"].text:
        return list(record["samples"]) or [record]
    is_sample = "target" in record.value and record["epoch"] and isinstance(record["messages"].value, list)
    return [record] if is_sample and not {"events", "transcript", "model_usage"}.isdisjoint(record.value) else []


def read_run(sample: Node, default_id: str) -> Reading:
    if sample["eval"] or not isinstance(sample["messages"].value, list):
        raise UnreadableError(sample.problem("expected a sample's messages; the log must be written with its samples"))
    transcript, reader = Transcript(), SampleReader(sample)
    _add_conversation(sample, reader, transcript)
    if error := error_text(sample["error"]):
        transcript.add([problem(sample["error"], f"the run did not finish: {quote(error, 300)}")])
    log = sample.lineage()[min(2, len(sample.lineage()) - 1)]
    copies = [reader.resolved(without(sample, "attachments")), *reader.unused_attachments()]
    # The first sample answers for the rest of the log, in which `reductions` repeats the samples' scores.
    copies += [without(log, "samples", "reductions")] if log["eval"] and sample.key == 0 else []
    transcript.add(_not_lost(copies, transcript.recorded_ids | reader.graders_calls))
    name = "/".join(filter(None, (log["eval"]["task"].text, sample["id"].label, sample["epoch"].label)))
    said = [reader.resolved(sample[key]) for key in ("messages", "output")]
    reading = transcript.finish(name or default_id, sample, said, copies=copies)
    scores = {scorer: score["value"].value for scorer, score in sample["scores"].members().items()}
    reading.trace.metadata = {"scores": scores} if scores else None
    return reading


def _add_conversation(sample: Node, reader: SampleReader, transcript: Transcript) -> None:
    runs = list(reader.runs(sample["events"] or sample["transcript"]["events"], "sample"))
    messages = reader.messages(sample["messages"])
    if any(run.kind == "model" for run in runs):
        last = messages.holding(messages.value[-1:])
        top = reader.run(sample.holding({}), "agent", "sample", None, sample["input"], last)
        top.start, top.end = min(run.start or 0 for run in runs), max(run.end or run.start or 0 for run in runs)
        add_spans(list(map(span_of, [top, *runs])), transcript)
    else:
        for message in messages:
            transcript.add(read_message(message))


def _not_lost(copies: list[Node], known_ids: set[Hashable]) -> Iterator[Part]:
    """Marks what only looks like a further call: a provider's name for a known one, a grader's, or a tool's setup."""
    for shape in shapes_in(copies):
        node = shape.node()
        is_setup = node["type"].text == "tool" and node.members().keys() == {"type", "name", "params"}
        if shape.kind == "call" and (is_setup or not known_ids.isdisjoint(shape.ids)):
            yield Part("skipped", node)

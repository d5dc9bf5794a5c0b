"""The form in which every tracing platform records a step, and how such steps become spans."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from dockline.readers.accounting.shapes import shapes_in
from dockline.readers.messages import read_message
from dockline.readers.node import Node
from dockline.readers.parts import Measures, Part, problem
from dockline.readers.payloads import answer_messages
from dockline.readers.spans.decode import Attributes, Span
from dockline.readers.spans.run_attributes import span_of
from dockline.readers.spans.tool_runs import find_untyped_tools, unwrap_tools

# A "step" is any other code. A "scorer" is an evaluation's work, and is left out with all that it contains.
RunKind = Literal["model", "tool", "agent", "retriever", "step", "scorer"]

_NO_CHAT = re.compile(r"embedding|embed\b|embedmany|moderation|rerank", re.IGNORECASE)
_ONLY_TOPS = "the export has no span of a model or a tool, so any calls are missing; export the child spans too"
_NO_OUTPUT = "the model's output is not in the export; export inputs and outputs, of runs that have finished"


@dataclass(eq=False, kw_only=True)
class Run:
    """One recorded step. `at` is its record without the input and output.

    `fields` are the names that `--session-by` and the `-from` flags can use. `beside` is what else must be accounted
    for, and `notes` are the gaps and problems of its trace.
    """

    at: Node
    kind: RunKind
    name: str
    id: str | None
    trace_id: str | None
    parent_id: str | None
    start: int | None
    end: int | None
    input: Node
    output: Node
    instructions: Node | None = None
    failure: str | None = None
    call_id: str | None = None
    server: str | None = None
    session: Node | None = None
    measures: Measures = field(default_factory=dict)
    fields: Attributes = field(default_factory=dict)
    beside: list[Node] = field(default_factory=list)
    notes: list[Part] = field(default_factory=list)
    child_ids: Sequence[Node] = ()
    parent: "Run | None" = None

    def ancestors(self) -> list["Run"]:
        found: dict[Run, None] = {}
        run = self
        while run.parent and run.parent not in found:
            run = run.parent
            found[run] = None
        return list(found)

    @property
    def has_output(self) -> bool:
        return self.output.value not in (None, {}, [], {"output": None})


def spans_of_runs(runs: Iterable[Run], others: Sequence[Span] = ()) -> Iterator[Span]:
    """The spans for one platform's runs. `others` are spans that need no translation, and may be their parents."""
    linked = _linked(list(runs))
    kept = [run for run in linked if all(each.kind != "scorer" for each in (run, *run.ancestors()))]
    traces: dict[str | None, list[Run]] = {}
    for run in kept:
        traces.setdefault(run.trace_id, []).append(run)
    everything: list[Span | Run] = [*others, *linked]
    known = {(each.trace_id, each.id) for each in everything}
    # A trace may have no model and no tool. A file of nothing but such traces was exported without its child spans.
    busy = {span.trace_id for span in others} | {run.trace_id for run in kept if run.kind in ("model", "tool")}
    busy_files = {each.at.source.file for each in everything if each.trace_id in busy}
    for trace in traces.values():
        find_untyped_tools(trace)
        _settle_kinds(trace)
        unwrap_tools(trace)
        _note_outer_calls(trace)
        _note_omissions(trace, known, has_only_tops=busy_files.isdisjoint(run.at.source.file for run in trace))
    return map(span_of, kept)


def _linked(runs: list[Run]) -> list[Run]:
    """Sets each run's parent. A run that names no trace belongs to that of its topmost ancestor."""
    latest = {(trace_id, run.id): run for run in runs for trace_id in (run.trace_id, None)}
    for run in runs:
        latest[run.trace_id, run.id] = latest[None, run.id] = run
        run.parent = latest.get((run.trace_id, run.parent_id)) if run.parent_id else None
    counts: Counter[str] = Counter()
    for run in (run for run in runs if run.trace_id is None and run.parent is None):
        counts[name := run.parent_id or run.id or run.at.source.file] += 1
        run.trace_id = name if counts[name] == 1 or run.parent_id else f"{name}~{counts[name]}"
    for run in runs:
        run.trace_id = run.trace_id or next((each.trace_id for each in run.ancestors() if each.trace_id), None)
    return runs


def _settle_kinds(trace: list[Run]) -> None:
    around_tools = {each for run in trace if run.kind == "tool" for each in run.ancestors()}
    for run in trace:
        if run.kind == "model" and _NO_CHAT.search(run.name) and not answer_messages(run.output):
            run.kind = "step"
        elif run.kind == "model" and run in around_tools and not _has_call(run.output):
            # Some frameworks record a whole loop of requests and calls as one model's span.
            run.kind = "agent"
        elif run.kind == "step" and run.parent is None and run.parent_id is None:
            run.kind = "agent"


def _note_outer_calls(trace: list[Run]) -> None:
    """A framework's span around a request has the same calls in its own spelling, which the accounting must know."""
    outer = {each for run in trace if run.kind == "model" for each in run.ancestors() if each.kind == "model"}
    for run in outer:
        parts = (part for message in answer_messages(run.output) for part in read_message(message))
        run.notes += (Part("skipped", part.at) for part in parts if part.kind in ("call", "result"))


def _has_call(*values: Node) -> bool:
    return any(shape.kind == "call" for shape in shapes_in(values))


def _note_omissions(trace: list[Run], known: set[tuple[str | None, str | None]], *, has_only_tops: bool) -> None:
    """Notes what the export left out. A filter or a page limit easily cuts the calls out of a trace."""
    answered = [run for run in trace if run.kind == "model" and run.has_output]
    covered = {each for run in answered for each in (run, *run.ancestors())}
    is_alone = len(trace) == 1
    for run in trace:
        missing = [child for child in run.child_ids if (run.trace_id, child.label) not in known]
        if (missing or (has_only_tops and run.parent is None)) and not (is_alone and _has_history(run)):
            message = "this run is not in the export; export the child runs too"
            run.notes.append(problem(missing[0], message) if missing else problem(run.at, _ONLY_TOPS))
        elif missing or (run.parent_id and (run.trace_id, run.parent_id) not in known):
            run.notes.append(Part("gap", run.at))
        is_silent = run.kind == "model" and run not in covered and run.failure is None and not run.notes
        if is_silent and not any(each.kind == "model" and each.has_output for each in run.ancestors()):
            run.notes.append(problem(run.at, _NO_OUTPUT))


def _has_history(run: Run) -> bool:
    """Whether a run's own input or output has the whole conversation, as a graph's state does."""
    return _has_call(run.input, run.output) or len(answer_messages(run.output)) > 1

"""Orders the spans of one session and adds them to a transcript as one conversation."""

from collections import deque

from dockline.readers.parts import Measures, Part, problem
from dockline.readers.spans.conventions import measures_of, retrieved_by
from dockline.readers.spans.decode import Span
from dockline.readers.spans.dedupe import CallDeduplicator
from dockline.readers.spans.exchanges import Messages
from dockline.readers.spans.tree import Work, model_calls, speaking_agents, tool_runs, without_pauses, works_in
from dockline.readers.transcript import Transcript
from dockline.text.values import as_text, quote

_CALL_REASONS = ("tool_call", "tool_use", "function_call")


def _moments(works: list[Work]) -> list[tuple[Work, bool]]:
    """The start and end of each span, in order. A model's span ends at once, before anything that it caused."""
    moments = []
    for position, work in enumerate(works):
        start = work.span.start or 0
        end = start if work.role == "model" else max(start, work.span.end or 0)
        rank = ("agent", "model", "tool").index(work.role)
        moments.append(((start, 1, rank, len(work.above), position, 0), work, False))
        after = (end, 2 if work.role == "agent" else 0, 0, -len(work.above), position, 1)
        is_instant = end == start and work.role != "agent"
        moments.append(((start, 1, rank, len(work.above), position, 1) if is_instant else after, work, True))
    return [(work, is_end) for _, work, is_end in sorted(moments, key=lambda moment: moment[0])]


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


def tell(spans: list[Span], transcript: Transcript) -> None:
    works = works_in(spans)
    models = list(model_calls(works))
    tools = without_pauses(list(tool_runs(works)), models)
    ledger = CallDeduplicator(records_calls=any(_holds_call(work.answered) for work in models))
    first_agents: dict[str | None, str | None] = {}
    runs: set[Work | None] = set()
    retrievals = _retrievals(spans)
    for work, is_end in _moments([*speaking_agents(works), *models, *tools]):
        span = work.span
        while retrievals and not is_end and retrievals[0][0] < (span.start or 0):
            ledger.add(retrievals.popleft()[1])
        ledger.delegated = work.tool is not None
        if work.execution is None:
            if not is_end:
                name = work.agent.span.name if work.agent else None
                run = work.agent or next(reversed(work.above), None)
                is_other = first_agents.setdefault(span.trace_id, name) != name
                ledger.history(span, work.asked, is_other_agent=is_other, starts_a_run=run not in runs)
                runs.add(run)
            elif work.role == "agent" and _holds_call(work.answered):
                # An agent's output may be its whole history.
                ledger.history(span, work.answered, is_other_agent=True)
            else:
                ledger.output(span, work.answered, work.measures)
        elif not is_end:
            work.entry = ledger.start(span, work.execution)
        elif work.entry:
            ledger.end(span, work.execution, work.entry)
    ledger.add(*(part for _, part in retrievals))
    ledger.close()
    for parts, delegated in ledger.messages:
        if parts:
            transcript.add(parts, delegated=delegated)
    transcript.partial |= ledger.partial or transcript.starts_midway()
    transcript.totals = _totals(works)
    _check_completeness(works, transcript)


def _check_completeness(works: list[Work], transcript: Transcript) -> None:
    for work in works:
        span = work.span
        reasons = as_text(span.get("gen_ai.response.finish_reasons", "llm.finish_reason").value)
        if work.role == "unknown tool":
            message = f"the span {quote(span.name)} tells of a call in a convention that is not known"
        elif work.role == "model" and not transcript.has_calls and any(r in reasons for r in _CALL_REASONS):
            message = "the model asked for a tool, but no span has the call; turn on content capture"
        elif span.failure is not None and not work.above and work.role != "tool" and _is_last(work, works):
            message = f"the run did not finish: {quote(span.failure or span.name, 300)}"
        else:
            continue
        transcript.add([problem(span.at, message)])


def _totals(works: list[Work]) -> Measures:
    """The usage on agents' spans. It repeats that of their models, so it counts only where those have none."""
    totals: Measures = {}
    for work in (work for work in works if work.role == "agent"):
        others = [*(w for w in work.below if w.role == "model"), *(w for w in work.above if w.role == "agent")]
        for name, value in measures_of(work.span).items():
            if name != "latency_ms" and not any(name in measures_of(other.span) for other in others):
                totals[name] = totals.get(name, 0) + value
    return totals


def _is_last(work: Work, works: list[Work]) -> bool:
    """Whether no top-level span starts later. A request that failed and was retried did not end the run."""
    return not any((other.span.start or 0) > (work.span.start or 0) for other in works if not other.above)

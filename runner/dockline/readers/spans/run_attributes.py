"""Spells a platform's run in the span attributes that the conventions define."""

from typing import TYPE_CHECKING

from dockline.readers import payloads
from dockline.readers.node import Node, NodeList
from dockline.readers.spans.decode import Span
from dockline.text.values import as_text

if TYPE_CHECKING:
    from dockline.readers.spans.runs import Run

_KINDS = {"model": "LLM", "tool": "TOOL", "agent": "AGENT"}
_MEASURES = {
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cost_usd": "gen_ai.usage.cost",
}
_TRACEBACK = "Traceback (most recent call last)"


def span_of(run: "Run") -> Span:
    values = {_MEASURES[name]: value for name, value in run.measures.items() if name in _MEASURES}
    values["openinference.span.kind"] = _KINDS.get(run.kind)
    given, output = payloads.without_definitions(payloads.decoded(run.input)), payloads.decoded(run.output)
    attributes = {"session.id": run.session} if run.session and run.session.label else {}
    # A tool's input and output are data. Anything else may hold a call that must not be lost.
    beside = [*run.beside, *([] if run.kind == "tool" else [given, output])]
    if run.kind == "tool":
        values |= {"tool.name": run.name, "tool.id": run.call_id, "mcp.server.name": run.server}
        attributes |= {"input.value": run.input, "output.value": run.output}
    elif run.kind == "retriever":
        attributes["retrieval.documents"] = output
    elif run.kind != "step":
        attributes |= _exchange(given, output, is_model=run.kind == "model")
        attributes |= {"gen_ai.system_instructions": run.instructions} if run.instructions else {}
    attributes |= {key: run.at.holding(value) for key, value in values.items() if value is not None}
    span = Span(run.at, run.name, run.trace_id, run.id, run.parent_id, run.start, run.end, None, attributes, run.fields)
    span.failure, span.beside, span.notes = _failure(run.failure), tuple(beside), tuple(run.notes)
    return span


def _exchange(given: Node, output: Node, *, is_model: bool) -> dict[str, Node]:
    found: dict[str, Node] = {}
    if asked := payloads.request_messages(given):
        found["gen_ai.input.messages"] = NodeList.of(given, asked)
    elif is_model or given.text:
        found["gen_ai.input.content"] = given
    if answered := payloads.answer_messages(output):
        found["gen_ai.output.messages"] = NodeList.of(output, answered)
    elif (text := payloads.answer_text(output, is_model=is_model)).text or (
        is_model and output.value != {"output": None}
    ):
        found["gen_ai.output.content"] = text
    return found


def _failure(error: str | None) -> str | None:
    """The error without its stack, which no model saw. LangGraph raises one to pause for a person."""
    if error is None or "GraphInterrupt" in error[:40] or error.startswith("ParentCommand("):
        return None
    before, found, stack = error.partition(_TRACEBACK)
    text = before.strip() or stack.strip().rsplit("\n", 1)[-1] if found else error.split("\n    at ")[0]
    return as_text(text).strip()

"""Takes a tool's name, arguments and result out of what an integration wrapped them in."""

import re
from typing import TYPE_CHECKING

from dockline.readers.accounting.shapes import shapes_in
from dockline.readers.formats.anthropic import converse_value
from dockline.readers.node import Node
from dockline.readers.parts import arguments
from dockline.readers.payloads import decoded
from dockline.text.repr_fields import python_literal

if TYPE_CHECKING:
    from dockline.readers.spans.runs import Run

_LABELLED = re.compile(r"(?:execute_tool |(?:running )?tool(?:: | (?=\[)))['\[]?([^\s'\]]+)['\]]?", re.IGNORECASE)


def unwrap_tools(trace: list["Run"]) -> None:
    tools = [run for run in trace if run.kind == "tool"]
    for run in tools:
        _unwrap_input(run)
        run.output = _result(run.output)
        run.name = labelled[1] if (labelled := _LABELLED.fullmatch(run.name)) else run.name
    outputs = [run.output for run in trace if run.kind == "model"] if tools else []
    asked = [shape for shape in shapes_in(outputs) if shape.kind == "call" and shape.name]
    # A span may decorate the name, as in `lookup.execute` or `lookup_2`. The model's own call shows what it is.
    names = {shape.name for shape in asked}
    without_span = sorted(filter(None, names - {run.name for run in tools}), key=lambda name: (-len(name), name))
    for run in (run for run in tools if run.name not in names):
        decorated = (
            n for n in without_span if re.search(rf"(?<![\w-]){re.escape(n)}(?:_[0-9]+\Z|(?![\w-]))", run.name)
        )
        run.name = next(decorated, run.name)


def _unwrap_input(run: "Run") -> None:
    given = decoded(run.input)
    if given.members().keys() == {"input"} and (inner := given["input"]).value:
        # LangChain's tracer records the arguments as one text.
        value = python_literal(inner.text) if inner.text.startswith("{'") else arguments(inner.value)
        given = inner.holding(value) if isinstance(value, dict) else given
    listed = given["args"] if given.members().keys() == {"args"} else given
    call_id = None
    if given[0]["role"].text == "tool":
        # Langfuse copies a tool span's event or message.
        part = given[0]["parts"][0] or given[0]
        call_id, given = part["id"], part.first("arguments", "content")
    elif given["name"].text and (given["toolUseId"] or given["type"].text in ("tool_call", "tool_use")):
        # The input is the model's whole call.
        run.name, call_id, given = given["name"].text, given.first("toolUseId", "id"), given.first("args", "input")
    elif listed[1]["toolCallId"] or (listed is given and isinstance(given[0].value, dict) and len(given.value) == 1):
        # JavaScript's wrappers list a function's parameters. The AI SDK passes a context as the second.
        call_id, given = listed[1]["toolCallId"], listed[0]
    run.input, run.call_id = given, run.call_id or (call_id.label if call_id else None)


def _result(output: Node) -> Node:
    whole = decoded(output)
    if whole.members().keys() == {"output"}:
        # LangSmith wraps a result that is not an object.
        return whole["output"]
    if whole["toolUseId"] and whole["content"]:
        return whole.holding(converse_value(whole["content"]))
    if whole.members().keys() == {"message", "id"} and isinstance(whole["message"].parsed().value, list):
        return whole.holding(converse_value(whole["message"].parsed()))
    if (part := whole[0]["parts"][0])["type"].text == "tool_call_response":
        return part["response"]
    return whole if output.text.startswith('"') else output

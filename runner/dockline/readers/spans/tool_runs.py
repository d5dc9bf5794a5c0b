"""Takes a tool's name, arguments and result out of what an integration wrapped them in."""

import re
from typing import TYPE_CHECKING

from dockline.readers.accounting.shapes import Shape, shapes_in
from dockline.readers.accounting.vocabulary import tag_hint
from dockline.readers.formats.anthropic import converse_value
from dockline.readers.node import Node
from dockline.readers.parts import arguments
from dockline.readers.payloads import decoded
from dockline.readers.spellings import call_or_result
from dockline.text.repr_fields import python_literal
from dockline.text.values import nodes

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
        if run.name not in names:
            _take_for_dispatch(run, [shape for shape in asked if shape.name in without_span])


def find_untyped_tools(trace: list["Run"]) -> None:
    """An app may trace a call as a plain step. If nothing else shows that tool, the step is its call."""
    claims = {run: claim for run in trace if run.kind == "step" and (claim := _claimed_call(run))}
    if not claims:
        return
    tools = [run for run in trace if run.kind == "tool"]
    known = {shape.name for shape in shapes_in(run.output for run in trace if run.kind == "model")}
    outer = {each for run in trace if run.kind in ("tool", "model") for each in run.ancestors()}
    for run, (name, given) in claims.items():
        is_inside = any(each.kind == "tool" or _tool_name(each) == name for each in run.ancestors())
        if name not in known and run not in outer and not is_inside and all(name != t.name for t in tools):
            run.kind, run.name, run.input = "tool", name, given


def _claimed_call(run: "Run") -> tuple[str, Node] | None:
    """The tool and the arguments of a step whose name or metadata says that it is a call."""
    if tag_hint(run.name) == "call":
        given = decoded(run.input)
        if made := call_or_result(given.holding({"tool_call": given.value})):
            return made.tool or "", given.holding(made.value)
    name = labelled[1] if (labelled := _LABELLED.fullmatch(run.name)) else _tool_name(run)
    return (name, run.input) if name else None


def _tool_name(run: "Run") -> str:
    return run.fields["metadata"].first("tool_name", "toolName").text if "metadata" in run.fields else ""


def _take_for_dispatch(run: "Run", asked: list[Shape]) -> None:
    """A function that runs any tool by name is the model's call if it was given that call's name and arguments."""
    values = [value for path, value in nodes(decoded(run.input).value) if len(path) < 4]
    for shape in asked:
        given = arguments(shape.content)
        is_named = shape.name in values or str(shape.name).lower() == run.name.lower()
        if is_named and any((value and arguments(value) == given) or value == given for value in values):
            run.name, run.input = shape.name or "", run.input.holding(given)
            return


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

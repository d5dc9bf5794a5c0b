"""Traces of agent-reliability-harness: a flat list of `tool_call` and `model_response` steps."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from dockline.formats.errors import Diagnostic, unknown_name_message
from dockline.formats.loaders.validation import field_errors
from dockline.formats.steps import MEASURES
from dockline.formats.trace import Trace
from dockline.readers.formats.arh_shortcut import usual_steps
from dockline.readers.node import Node, Reading, UnreadableError
from dockline.text.values import JsonPath, as_text, quote, whole

_TYPES = ("tool_call", "model_response")
_STATUSES = ("ok", "error")
_SHARED_KEYS = frozenset(("step_id", "type", "status", "arguments", "output", "text", "error", *MEASURES))
_SCORED = {
    "tool_call": _SHARED_KEYS | {"tool_name"},
    "model_response": _SHARED_KEYS | {"citations", "requires_grounding"},
}
_KINDS = {"tool_name": str, "text": str, "error": str, "arguments": dict, "citations": list}
_KIND_NAMES = {str: "text", dict: "keys and values", list: "a list"}

Step = dict[str, Any]


def recognises(value: dict[str, Any]) -> bool:
    steps = value.get("steps")
    if not isinstance(steps, list):
        return False
    if "workflow" in value and ("trace_id" in value or "agent_name" in value):
        return "messages" not in value or "trace_id" in value
    return any(isinstance(step, dict) and "step_id" in step and step.get("type") in _TYPES for step in steps[:1])


def read(node: Node, default_id: str) -> Reading:
    value = node.value
    _check_head(node)
    metadata = value.copy()
    del metadata["trace_id"], metadata["steps"]
    trace = {"version": 1, "id": str(value["trace_id"]) or default_id, "metadata": metadata}
    if isinstance(value["workflow"], str) and value["workflow"]:
        trace["category"] = value["workflow"]
    positions: Sequence[int]
    if (usual := usual_steps(value)) is not None:
        trace["steps"], positions = usual, range(len(usual))
    else:
        positions = _add_steps(trace, node)
    places = None if len(positions) == len(value["steps"]) else [node["steps"][position] for position in positions]
    try:
        return Reading(Trace.model_validate(trace), node, places)
    except ValidationError as error:
        first = field_errors(error, Trace, trace)[0]
        path: JsonPath = ("steps", positions[int(first.route[1])], *first.route[2:])
        message = f"steps[{path[1]}]{first.message.partition(']')[2]}"
        raise _unreadable(Diagnostic(message, node.source.file, node.line(path)), node) from None


def _add_steps(trace: dict[str, Any], node: Node) -> Sequence[int]:
    """Adds the steps to `trace`, and returns the position of each in the recording."""
    trace["steps"], positions = [], []
    for position, step in enumerate(node["steps"]):
        raw, converted = step.value, _any_step(step, node)
        trace["steps"] += converted
        positions += [position] * len(converted)
        if unscored := {key: member for key, member in raw.items() if key not in _SCORED[raw["type"]]}:
            trace["metadata"].setdefault("steps", []).append({"step_id": raw["step_id"], **unscored})
        if converted[0].get("tool") == "":
            trace.setdefault("error", str(step.problem("a tool_call has no tool_name")))
    return positions


def _unreadable(problem: Diagnostic, trace: Node) -> UnreadableError:
    return UnreadableError(problem, trace["trace_id"].label)


def _check_head(node: Node) -> None:
    value = node.value
    version = value.get("schema_version")
    if version is not None and str(version).partition(".")[0] != "1":
        raise _unreadable(node["schema_version"].problem(f"only version 1 is read, not {quote(version)}"), node)
    for key in ("trace_id", "agent_name", "workflow", "steps"):
        if key not in value:
            raise _unreadable(node.problem(f"missing key {quote(key)}"), node)
    if not isinstance(value["steps"], list):
        raise _unreadable(node["steps"].problem(f"expected a list, got {quote(value['steps'], 60)}"), node)


def _any_step(node: Node, trace: Node) -> list[Step]:
    """Converts one step. Fields that a native step lacks follow as a result, so that patterns still see them."""
    if problem := _step_problem(node):
        raise _unreadable(problem, trace)
    raw = node.value
    status = raw.get("status") or ("error" if raw.get("error") else "ok")
    step = {key: whole(raw[key]) if key.endswith("tokens") else raw[key] for key in MEASURES if key in raw}
    if raw["type"] == "tool_call":
        output, error = raw.get("output"), raw.get("error")
        result = output if not error else error if output is None else {"output": output, "error": error}
        step |= {"type": "call", "tool": raw.get("tool_name") or "", "arguments": raw.get("arguments") or {}}
        step |= {"status": status, "result": result}
        rest, has_failed = {"text": raw["text"]} if raw.get("text") else {}, False
    else:
        step |= {"type": "reply", "text": raw.get("text") or "", "needs_evidence": bool(raw.get("requires_grounding"))}
        if raw.get("citations") is not None:
            step["citations"] = list(map(_citation, raw["citations"]))
        rest, has_failed = {key: raw[key] for key in ("arguments", "output", "error") if raw.get(key)}, status != "ok"
    if rest or has_failed:
        return [step, {"type": "result", "status": "error" if has_failed else "unknown", "result": rest}]
    return [step]


def _step_problem(node: Node) -> Diagnostic | None:
    raw = node.value
    if not isinstance(raw, dict):
        return node.problem(f"expected keys and values, got {quote(raw, 60)}")
    for key in ("step_id", "type"):
        if key not in raw:
            return node.problem(f"missing key {quote(key)}")
    if raw["type"] not in _TYPES:
        return node["type"].problem(unknown_name_message("type", as_text(raw["type"]), _TYPES))
    if raw.get("status") not in (None, *_STATUSES):
        return node["status"].problem(unknown_name_message("status", as_text(raw["status"]), _STATUSES))
    for key, kind in _KINDS.items():
        if raw.get(key) is not None and not isinstance(raw[key], kind):
            return node[key].problem(f"expected {_KIND_NAMES[kind]}, got {quote(raw[key], 60)}")
    return None


def _citation(citation: Any) -> Any:
    """Converts a citation. The harness counts even an empty one, so it becomes JSON text: counted, and malformed."""
    return citation if citation and isinstance(citation, dict | str) else quote(citation)

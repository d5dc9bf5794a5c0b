"""The Agent Trajectory Interchange Format, version 1."""

from collections.abc import Hashable
from typing import Any

from dockline.readers.content import blocks, result_value
from dockline.readers.node import Node, Reading
from dockline.readers.parts import Kind, Part, Parts, call, measured, problem, unexpected, usage
from dockline.readers.transcript import Transcript
from dockline.text.values import quote

_SOURCES: dict[str, Kind] = {"system": "system", "user": "user", "agent": "reply"}


def recognises(value: dict[str, Any]) -> bool:
    return "schema_version" in value and str(value["schema_version"]).upper().startswith("ATIF")


def read(node: Node, default_id: str) -> Reading:
    transcript = Transcript()
    _trajectory(node, transcript, delegated=False)
    final = node["final_metrics"]
    transcript.totals = measured(
        tokens_in=final["total_prompt_tokens"].value,
        tokens_out=final["total_completion_tokens"].value,
        cost=final["total_cost_usd"].value,
    )
    return transcript.finish(node.first("trajectory_id", "session_id").label or default_id, node)


def _trajectory(node: Node, transcript: Transcript, *, delegated: bool) -> None:
    if (version := node["schema_version"]) and not version.text.upper().startswith("ATIF-V1"):
        transcript.add([unexpected(version, "ATIF-v1")])
    if not isinstance(node["steps"].value, list):
        transcript.add([unexpected(node, "a trajectory with steps")])
    embedded = list(node["subagent_trajectories"])
    for step in node["steps"]:
        parts = list(_step(step))
        transcript.add(parts, delegated=delegated)
        calls = [part for part in parts if part.kind == "call"]
        results = list(step["observation"]["results"])
        for reference in (reference for result in results for reference in result["subagent_trajectory_ref"]):
            key = "trajectory_id" if reference["trajectory_id"] else "session_id"
            if child := next((child for child in embedded if child[key].value == reference[key].value), None):
                embedded.remove(child)
                _trajectory(child, transcript, delegated=True)
            else:
                # Its calls are in a file of their own, which is a trace of its own.
                transcript.partial = True
        for position, result in enumerate(results):
            call_id: Hashable = result["source_call_id"].label
            if call_id is None and len(calls) == len(results):
                call_id = calls[position].id
            failed = result["extra"]["is_error"].value is True
            if call_id is not None or result["content"]:
                kind: Kind = "attachment" if call_id is None and not calls else "result"
                part = Part(kind, result, result_value(result["content"]), call_id, failed=failed)
                transcript.add([part], delegated=delegated)
    for child in embedded:
        _trajectory(child, transcript, delegated=True)


def _step(step: Node) -> Parts:
    kind = _SOURCES.get(step["source"].text)
    if kind is None:
        yield problem(step, f"unknown source {quote(step['source'].value, 60)}")
    yield from blocks(kind or "context", step["message"])
    for entry in step["tool_calls"]:
        yield call(entry, entry["function_name"], entry["arguments"], entry["tool_call_id"])
    yield from usage(step["metrics"])
    if step["observation"].value and not step["observation"]["results"]:
        yield unexpected(step["observation"], "an observation with results")

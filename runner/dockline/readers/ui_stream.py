"""Assembles the chunks of the Vercel AI SDK's UI message stream into a UI message."""

from collections.abc import Iterator
from typing import Any

from dockline.readers.node import Node

_STATES = {
    "tool-input-start": "input-streaming",
    "tool-input-available": "input-available",
    "tool-input-error": "output-error",
    "tool-approval-request": "approval-requested",
    "tool-approval-response": "approval-responded",
    "tool-output-available": "output-available",
    "tool-output-error": "output-error",
    "tool-output-denied": "output-denied",
}


def messages(chunks: list[Node]) -> Iterator[Node]:
    parts: list[dict[str, Any]] = []
    texts: dict[str | None, dict[str, Any]] = {}
    calls: dict[str | None, dict[str, Any]] = {}
    is_in_step = False
    for chunk in chunks:
        kind = chunk["type"].text
        if kind == "start-step":
            parts.append({"type": "step-start"})
        elif kind in ("text-start", "text-delta"):
            if kind == "text-start" or chunk["id"].label not in texts:
                parts.append({"type": "text", "text": ""})
                texts[chunk["id"].label] = parts[-1]
            texts[chunk["id"].label]["text"] += chunk.first("delta", "text", "textDelta").text
        elif kind.startswith("tool-"):
            _update(_call_of(chunk, calls, parts), chunk)
        elif kind.startswith(("data-", "source-")):
            parts.append(chunk.value)
        is_in_step = kind == "start-step" or (is_in_step and kind != "finish-step")
    yield chunks[0].holding({"role": "assistant", "parts": parts or [{"type": "step-start"}]})
    if is_in_step:
        yield chunks[-1].holding({"object": "response", "output": [], "error": "the stream was cut short"})


def _call_of(chunk: Node, calls: dict[str | None, dict[str, Any]], parts: list[dict[str, Any]]) -> dict[str, Any]:
    """The part that a chunk belongs to. A provider may use an id again once its call has all of its input."""
    name = chunk.first("toolCallId", "approvalId").label
    is_input = chunk["type"].text in ("tool-input-start", "tool-input-available")
    if name not in calls or (is_input and calls[name].get("state") != "input-streaming"):
        parts.append({"type": "dynamic-tool"})
        calls[name] = parts[-1]
    calls[chunk["approvalId"].label or name] = calls[name]
    return calls[name]


def _update(call: dict[str, Any], chunk: Node) -> None:
    kind = chunk["type"].text
    call |= {key: value for key, value in chunk.value.items() if key != "type"}
    if kind == "tool-input-delta":
        call["input"] = chunk.holding(call.get("input")).text + chunk["inputTextDelta"].text
    call["state"] = _STATES.get(kind, "input-streaming")
    if kind.startswith("tool-approval-") or kind == "tool-output-denied":
        approved = False if kind == "tool-output-denied" else chunk["approved"].value
        call["approval"] = {"approved": approved, "isAutomatic": call.get("isAutomatic")}

"""Turns the events of `codex exec --json` into Responses items."""

from collections.abc import Iterator
from typing import Any

from dockline.readers.node import Node

_WITHOUT_EFFECT = ("reasoning", "todo_list", "error")
_NO_ARGUMENTS = ("id", "type", "status", "aggregated_output", "exit_code")


def items(events: list[Node]) -> Iterator[Node]:
    """An item stands where it started, with the content of its last event. Each turn may use the ids again."""
    latest: dict[tuple[int, object], Node] = {}
    turn = 0
    for event in events:
        turn += event["type"].text == "turn.started"
        if item := event["item"]:
            latest[turn, item["id"].label or object()] = item
    for item in latest.values():
        if item["type"].text not in _WITHOUT_EFFECT:
            yield item.holding(_as_response_item(item))
    counts = [event["usage"] for event in events if event["usage"]]
    yield from (each.holding({"object": "response", "output": [], "usage": each.value}) for each in counts)
    if events[-1]["type"].text != "turn.completed":
        error = events[-1]["error"].value or "the stream was cut short"
        yield events[-1].holding({"object": "response", "output": [], "error": error})


def _as_response_item(item: Node) -> dict[str, Any]:
    kind = item["type"].text
    if kind == "agent_message":
        return {"role": "assistant", "content": item["text"].value}
    status = "failed" if item["status"].text == "declined" else item["status"].text or "completed"
    shared = {"type": "mcp_call", "id": item["id"].value, "status": status}
    if kind == "mcp_tool_call":
        named = {"name": item["tool"].value, "server_label": item["server"].value, "error": item["error"].value}
        return shared | named | {"arguments": item["arguments"].value, "output": item["result"].value}
    given = {key: member.value for key, member in item.members().items() if key not in _NO_ARGUMENTS}
    output = None if status == "in_progress" else item["aggregated_output"].value
    return shared | {"name": kind, "arguments": given, "output": output}

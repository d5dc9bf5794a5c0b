"""Codex rollouts. Each line wraps a Responses item, an event that repeats one, or bookkeeping."""

from typing import Any

from dockline.readers.formats import openai_responses
from dockline.readers.node import Node
from dockline.readers.parts import Part, Parts, arguments

_TOOL_EVENTS = (
    *("mcp_tool_call_begin", "mcp_tool_call_end", "dynamic_tool_call_request", "dynamic_tool_call_response"),
    *("mcp_tool_call", "McpToolCall", "DynamicToolCall", "view_image_tool_call"),
)


def is_message(value: dict[str, Any]) -> bool:
    return value.get("type") in ("response_item", "session_meta", "turn_context", "event_msg", "compacted")


def read(line: Node) -> Parts:
    payload = line["payload"]
    if line["type"].text == "response_item":
        yield from openai_responses.read(payload)
    elif line["type"].text == "event_msg":
        event = payload["item"] or (payload["action"] if payload["target_item_id"] else payload)
        if event["type"].text in _TOOL_EVENTS:
            yield _tool_event(event)


def _tool_event(event: Node) -> Part:
    asked = event["invocation"] or event
    tool = asked.first("tool", "tool_name").text or event["type"].text.removesuffix("_tool_call")
    call_id, server = event.first("call_id", "callId", "id").label, asked.first("server", "namespace").label
    return Part("event", asked, arguments(asked["arguments"].value), call_id, tool, server=server)

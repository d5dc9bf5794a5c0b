"""Messages with typed parts, as OpenTelemetry's GenAI conventions define them."""

from collections.abc import Iterable
from typing import Any

from dockline.readers.content import by_role, result_value
from dockline.readers.formats import anthropic, pydantic_ai
from dockline.readers.node import Node
from dockline.readers.parts import Part, Parts, call


def is_message(value: dict[str, Any]) -> bool:
    parts = value.get("parts")
    return "role" in value and isinstance(parts, list) and any(isinstance(p, dict) and "type" in p for p in parts)


def read(message: Node) -> Parts:
    is_tools = message["role"].text == "tool"
    holder = message.holding(message.value | {"role": "user"}) if is_tools else message
    for part in map(pydantic_ai.as_mcp, by_role(holder, message["parts"], _block)):
        if is_tools and part.kind == "user":
            part.kind, part.id = "result", message.first("tool_call_id", "id").label
        yield part


def _block(node: Node) -> Iterable[Part] | None:
    kind = node["type"].text
    if kind in ("tool_call", "server_tool_call"):
        return [call(node, node["name"], node.first("arguments", "server_tool_call"), node["id"])]
    if kind in ("tool_call_response", "server_tool_call_response"):
        value = result_value(node.first("response", "result", "server_tool_call_response"))
        return [Part("result", node, value, node["id"].label, node["name"].label, node["is_error"].value is True)]
    return anthropic.block(node)

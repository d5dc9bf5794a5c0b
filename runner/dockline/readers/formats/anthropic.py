"""Anthropic Messages, and the same blocks as Amazon Bedrock's Converse API spells them."""

from collections.abc import Iterable
from typing import Any

from dockline.readers.content import by_role, result_value
from dockline.readers.node import Node
from dockline.readers.parts import Part, Parts, call, usage

_WITHOUT_CONTENT = ("mcp_tool_listing", "tool_addition", "tool_removal", "fallback")
_CONVERSE = {"toolUse", "toolResult", "reasoningContent", "cachePoint"}


def _is_own(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    kind = str(block.get("type"))
    return (
        kind.endswith(("tool_use", "tool_result"))
        or kind in ("compaction", *_WITHOUT_CONTENT)
        or bool(_CONVERSE & block.keys())
    )


def is_message(value: dict[str, Any]) -> bool:
    content = value.get("content")
    return "role" in value and isinstance(content, list) and any(map(_is_own, content)) and not value.get("tool_calls")


def is_response(value: dict[str, Any]) -> bool:
    return value.get("role") == "assistant" and "stop_reason" in value and "usage" in value


def read(message: Node) -> Parts:
    holder = message.holding(message.value | {"role": "user"}) if message["role"].text == "tool" else message
    yield from by_role(holder, message["content"], block)
    yield from usage(message["usage"])


def block(node: Node) -> Iterable[Part] | None:
    kind = node["type"].text
    if kind.endswith("tool_use"):
        return [call(node, node["name"], node["input"], node["id"])]
    if kind.endswith("tool_result"):
        content = node["content"]
        failed = node["is_error"].value is True or content["type"].text.endswith("_error")
        return [Part("result", node, result_value(content), node["tool_use_id"].label, failed=failed)]
    if kind == "compaction":
        return [Part("context", node, node["content"].text), Part("gap", node)]
    if use := node["toolUse"]:
        return [call(node, use["name"], use["input"], use["toolUseId"])]
    if result := node["toolResult"]:
        value = converse_value(result["content"])
        return [Part("result", node, value, result["toolUseId"].label, failed=result["status"].text == "error")]
    return [] if _is_own(node.value) else None


def converse_value(content: Node) -> Any:
    items = [(item.first("text", "json") if len(item.members()) == 1 else None) or item for item in content]
    return items[0].value if len(items) == 1 else [item.value for item in items]

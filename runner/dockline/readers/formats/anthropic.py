"""Anthropic Messages, and the same blocks as Amazon Bedrock's Converse API spells them."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from dockline.readers.content import ROLES, by_role, result_value, text_parts
from dockline.readers.formats import openai_chat
from dockline.readers.node import Node
from dockline.readers.parts import Kind, Part, Parts, amount, call, measured, problem, unexpected, usage
from dockline.text.values import quote

_WITHOUT_CONTENT = ("mcp_tool_listing", "tool_addition", "tool_removal", "fallback")
_CONVERSE_MEDIA = {"image", "video", "audio", "document"}
_CONVERSE = {
    *("toolUse", "toolResult", "reasoningContent", "cachePoint", "citationsContent", "guardContent", "searchResult"),
    *("toolAddition", "toolRemoval"),
}


def _is_own(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    kind = str(block.get("type"))
    return (
        kind.endswith(("tool_use", "tool_result"))
        or kind in ("compaction", *_WITHOUT_CONTENT)
        or not _CONVERSE.isdisjoint(block)
        or (len(block) == 1 and not _CONVERSE_MEDIA.isdisjoint(block))
    )


def is_message(value: dict[str, Any]) -> bool:
    content = value.get("content")
    return "role" in value and isinstance(content, list) and any(map(_is_own, content)) and not value.get("tool_calls")


def is_response(value: dict[str, Any]) -> bool:
    if "stopReason" in value and isinstance(value.get("output"), dict):
        return "message" in value["output"]
    return value.get("role") == "assistant" and "stop_reason" in value and "usage" in value


def read(message: Node) -> Parts:
    if "role" not in message.value:
        yield from _converse_response(message)
        return
    holder = message.holding(message.value | {"role": "user"}) if message["role"].text == "tool" else message
    for part in by_role(holder, message["content"], partial(_message_block, ROLES.get(holder["role"].text, "context"))):
        if holder is not message and part.kind == "result":
            part.id = part.id or message["tool_call_id"].label
        yield part
    if "usage" in message.value:
        yield from usage(message["usage"])
    if "tool_calls" in message.value:
        # LangSmith's wrapper moves a response's calls here.
        yield from openai_chat.calls(message)


def _converse_response(body: Node) -> Parts:
    message, counts = body["output"]["message"], body["usage"]
    yield from read(message) if message["role"] else [unexpected(message, "a message")]
    inputs = (counts[key].value for key in ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"))
    latency = body["metrics"]["latencyMs"].value
    yield Part(
        "usage",
        counts,
        measures=measured(tokens_in=amount(*inputs), tokens_out=counts["outputTokens"].value, latency=latency),
    )
    if body["error"].value or body["stopReason"].text.startswith("malformed"):
        yield problem(body, f"the run did not finish: {quote(body.first('error', 'stopReason').value, 300)}")


def _message_block(kind: Kind, node: Node) -> Iterable[Part] | None:
    """Reads any block, with those of Converse that hold the speaker's words."""
    if type(node.value) is not dict or "type" in node.value:
        return block(node)
    if cited := node["citationsContent"]:
        return text_parts(kind, node, "".join(each["text"].text for each in cited["content"]), cited["citations"])
    if guarded := node["guardContent"]:
        return text_parts(kind, node, guarded["text"]["text"].text)
    if source := node["searchResult"] or node["document"]["source"]:
        found = source["text"].value or converse_value(source["content"])
        return [Part("attachment", node, found)] if found else []
    return text_parts(kind, node, "") if _CONVERSE_MEDIA & node.value.keys() else block(node)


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

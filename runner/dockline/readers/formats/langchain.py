"""LangChain and LangGraph messages: plain dumps, `messages_to_dict`, and the constructor form of `dumps`."""

from collections.abc import Iterable
from typing import Any

from dockline.readers.content import ROLES, blocks, result_value
from dockline.readers.formats import anthropic, openai_chat, openai_responses
from dockline.readers.node import Node
from dockline.readers.parts import Part, Parts, call, unexpected, usage

_TYPES = ("human", "ai", "system", "tool", "function", "chat", "remove")
_CALLS = ("tool_call", "invalid_tool_call", "tool_call_chunk", "server_tool_call", "server_tool_call_chunk")


def _type(value: dict[str, Any]) -> str:
    name = value.get("type")
    if name == "constructor" and isinstance(value.get("id"), list) and value["id"]:
        name = value["id"][-1]
    return str(name).lower().removesuffix("chunk").removesuffix("message")


def is_message(value: dict[str, Any]) -> bool:
    return "type" in value and _type(value) in _TYPES and not {"content", "data", "kwargs"}.isdisjoint(value)


def fields_of(message: Node) -> Node:
    return message if "content" in message.value else message.first("kwargs", "data")


def read(message: Node) -> Parts:
    name, fields = _type(message.value), fields_of(message)
    name = fields["role"].text if name == "chat" else name
    if not isinstance(fields.value, dict) or name not in (*_TYPES, *ROLES):
        yield unexpected(message, "a LangChain message")
    elif name in ("tool", "function"):
        value, failed = result_value(fields["content"]), fields["status"].text == "error"
        yield Part("result", message, value, fields["tool_call_id"].label, fields["name"].label, failed)
        if (artifact := fields["artifact"]).value:
            yield Part("aside", artifact, artifact.value, tool=fields["name"].label)
    elif fields["additional_kwargs"]["lc_source"].text == "summarization":
        yield from blocks("context", fields["content"])
        yield Part("gap", message)
    elif name in ROLES:
        yield from _message_parts(name, fields)


def _message_parts(role: str, fields: Node) -> Parts:
    """Reads a message that is not a result. A call may be in the content, `tool_calls` and raw fields at once."""
    extra = fields["additional_kwargs"]
    listed = [*fields["tool_calls"], *fields["invalid_tool_calls"]] or [*fields["tool_call_chunks"]]
    calls = [part for entry in listed for part in _listed(entry)] or list(openai_chat.calls(extra))
    for part in blocks(ROLES[role], fields["content"], _block):
        duplicate = next((c for c in calls if part.kind == "call" and (c.id, c.tool) == (part.id, part.tool)), None)
        if duplicate:
            calls.remove(duplicate)
            duplicate.server = part.server
        yield duplicate or part
    if refusal := extra["refusal"].text:
        yield Part("reply", fields, refusal, failed=True)
    for item in extra["tool_outputs"]:
        yield from openai_responses.read(item)
    yield from calls
    reported = fields["response_metadata"].first("token_usage", "tokenUsage", "usage")
    yield from usage(reported)
    yield from usage(fields["usage_metadata"])


def _listed(entry: Node) -> Parts:
    body = entry["function"] or entry
    # `remote_mcp` stands for every call that a provider makes to an MCP server.
    name = entry["extras"]["tool_name"] if body["name"].text == "remote_mcp" else None
    yield call(entry, name or body["name"], body.first("args", "arguments"), entry["id"])


def _block(node: Node) -> Iterable[Part] | None:
    kind = node["type"].text
    if kind in _CALLS:
        return _listed(node)
    if kind == "server_tool_result":
        failed = node["status"].text == "error"
        return [Part("result", node, node["output"].value, node["tool_call_id"].label, failed=failed)]
    if kind == "non_standard":
        return _block(node["value"])
    if isinstance(node.value, dict) and openai_responses.is_message(node.value):
        return openai_responses.read(node)
    return anthropic.block(node)

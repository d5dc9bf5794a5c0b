"""OpenAI Responses: input and output items, as the Agents SDK also stores them."""

from typing import Any

from dockline.readers.content import blocks, by_role, result_value
from dockline.readers.node import Node
from dockline.readers.parts import (
    Part,
    Parts,
    arguments,
    call,
    is_bookkeeping,
    problem,
    unexpected,
    usage,
)
from dockline.text.values import quote

_NAMED_CALLS = ("function_call", "custom_tool_call", "mcp_call", "tool_call")
_GAPS = ("item_reference", "compaction")
_BOOKKEEPING = ("type", "id", "call_id", "callId", "status", "created_by", "caller", "execution")
_INPUTS = ("arguments", "action", "operation")
_OUTPUTS = ("output", "outputs", "results", "result", "tools")


def is_message(value: dict[str, Any]) -> bool:
    kind = value.get("type")
    return isinstance(kind, str) and (
        kind.endswith(("_call", "_call_output"))
        or kind in ("function_call_result", "tool_search_output", "mcp_approval_request", "mcp_approval_response")
        or kind in ("reasoning", "agent_message", *_GAPS)
    )


def is_response(value: dict[str, Any]) -> bool:
    return isinstance(value.get("output"), list) and (
        value.get("object") == "response" or ("status" in value and "model" in value and "type" not in value)
    )


def read(item: Node) -> Parts:
    kind = item["type"].text
    if not isinstance(item.value, dict):
        yield unexpected(item, "an item")
    elif is_response(item.value):
        yield from _response(item)
    elif "role" in item.value:
        yield from by_role(item, item["content"])
    elif kind == "agent_message" and item["content"]:
        # One agent's words to another.
        yield from blocks("context", item["content"])
    elif kind.endswith("_call"):
        yield from _call(item, kind)
    elif kind.endswith(("_output", "_call_result")):
        output = item.first(*_OUTPUTS)
        failed = item["status"].text in ("failed", "incomplete")
        yield Part("result", item, result_value(output), _call_id(item).label, item["name"].label, failed)
    elif kind == "mcp_approval_request":
        yield Part("request", item, arguments(item["arguments"].value), item["id"].label, item["name"].text)
    elif kind == "mcp_approval_response":
        yield Part("approval", item, item["approve"].value, item["approval_request_id"].label)
    elif kind in _GAPS:
        yield Part("gap", item)
    elif not is_bookkeeping(item.value):
        yield problem(item, f"unknown item {quote(kind or item.value, 80)}")


def _call_id(item: Node) -> Node:
    return item.first("call_id", "callId", "tool_call_id", "id")


def _call(item: Node, kind: str) -> Parts:
    """Reads a call. A built-in tool is named by its type, and a call that the server ran holds its own result."""
    if kind in _NAMED_CALLS:
        asked = call(item, item.first("name", "tool_name", "tool"), item.first("arguments", "input"), _call_id(item))
    else:
        rest = {key: value for key, value in item.value.items() if key not in (*_BOOKKEEPING, *_OUTPUTS)}
        given = item.first(*_INPUTS) or item.holding({key: value for key, value in rest.items() if value is not None})
        asked = call(item, item["name"] or item["type"], given, _call_id(item))
    yield asked
    output, error, status = item.first(*_OUTPUTS), item["error"], item["status"].text
    by_server = kind not in _NAMED_CALLS[:2] and not item.first("call_id", "callId")
    if output or error or (by_server and status in ("completed", "failed")):
        value = error.value or result_value(output)
        yield Part("result", item, value, asked.id, asked.tool, failed=bool(error.value) or status == "failed")


def _response(body: Node) -> Parts:
    for item in body["output"]:
        yield from read(item)
    yield from usage(body["usage"])
    if body["error"].value or body["status"].text in ("failed", "cancelled", "incomplete"):
        cause = body.first("error", "incomplete_details", "status").value
        yield problem(body, f"the run did not finish: {quote(cause, 300)}")

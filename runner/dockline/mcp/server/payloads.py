"""Converts tools and results to MCP's JSON. A real server's JSON changes only where the client's version needs it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from mcp_types import INTERNAL_ERROR

from dockline.formats.tools import ToolResult, Tools, ToolSpec
from dockline.text.schemas import ArgumentSchema, SchemaError
from dockline.text.values import unwrap

Json = dict[str, Any]
TIMED_OUT = "The call timed out. It may have taken effect."
_SURROGATE = re.compile("[\ud800-\udfff]")


def listed_tool(spec: ToolSpec, *, modern: bool) -> Json:
    tool = dict(spec.raw) if spec.raw is not None else _described(spec)
    if not modern:
        # The handshake protocol allows only objects as structured results.
        if "outputSchema" in tool and not _describes_an_object(tool["outputSchema"]):
            del tool["outputSchema"]
        for key in tool.keys() & {"inputSchema", "outputSchema"}:
            tool[key] = _without_boolean_properties(tool[key])
    return tool


def answer(tools: Tools, name: str, result: ToolResult, *, modern: bool) -> Json:
    """`{"result": ...}` or `{"error": ...}`. It may ask `tools` for its specs, so it may block."""
    if result.raw is not None and "result" not in result.raw:
        return {"error": result.raw["error"]}
    payload = dict(result.raw["result"]) if result.raw is not None else _built(result, _output_schema(tools, name))
    if modern:
        return {"result": payload | {"resultType": payload.get("resultType", "complete")}}
    payload.pop("resultType", None)
    if not isinstance(payload.get("structuredContent", {}), dict):
        structured = payload.pop("structuredContent")
        if structured is not None and not payload.get("content"):
            payload["content"] = _as_content(structured)
    return {"result": payload}


def contents_answer(method: str, result: ToolResult, *, modern: bool) -> Json:
    """The same for a resource, a prompt or a list of them. No client may cache it, or a later case would not see it."""
    if result.raw is None or "result" not in result.raw:
        return result.raw or {"error": {"code": INTERNAL_ERROR, "message": "The request timed out."}}
    framing = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    payload = {key: value for key, value in result.raw["result"].items() if key not in framing}
    if modern:
        payload |= {"resultType": "complete"} if method == "prompts/get" else framing
    return {"result": payload}


def _described(spec: ToolSpec) -> Json:
    tool = {"name": spec.name, "description": spec.description, "inputSchema": spec.schema | {"type": "object"}}
    hints = {"readOnlyHint": spec.read_only, "idempotentHint": spec.idempotent}
    if known := {hint: value for hint, value in hints.items() if value is not None}:
        tool["annotations"] = known
    return dict(_portable(tool))


def _describes_an_object(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get("type") == "object"


def _without_boolean_properties(schema: Any) -> Any:
    if not isinstance(schema, dict) or not isinstance(properties := schema.get("properties"), dict):
        return schema
    spelled_out: dict[bool, Json] = {True: {}, False: {"not": {}}}
    return schema | {"properties": {k: spelled_out[v] if isinstance(v, bool) else v for k, v in properties.items()}}


def _output_schema(tools: Tools, name: str) -> Json | None:
    schema = next((spec.raw.get("outputSchema") for spec in tools.specs() if spec.name == name and spec.raw), None)
    return schema if isinstance(schema, dict) else None


def _built(result: ToolResult, output_schema: Json | None) -> Json:
    if result.status == "unknown":
        return {"content": _as_content(TIMED_OUT), "isError": True}
    payload: Json = {"content": _as_content(result.value), "isError": result.status == "error"}
    value = _portable(result.value)
    if output_schema is None:
        return payload | ({"structuredContent": value} if isinstance(value, dict | list) else {})
    # Some clients validate even an error's structured content against the schema.
    return payload if payload["isError"] else payload | {"structuredContent": _fitted(value, output_schema)}


def _as_content(value: Any) -> list[Json]:
    if isinstance(value, str):
        text = _portable(value)
    else:
        text = json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
    return [{"type": "text", "text": text}]


def _portable(value: Any) -> Any:
    """Replaces lone surrogates, because the Python SDK cannot read a message that holds one."""
    return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)), parse_constant=str)


def _fitted(value: Any, schema: Json) -> Any:
    """The first form of `value` that fits the output schema. Clients discard a result that does not fit."""
    try:
        compiled = ArgumentSchema(schema)
    except SchemaError:
        return value
    return next((shape for shape in _shapes(value, schema) if not compiled.violations(shape)), value)


def _shapes(value: Any, schema: Json) -> Iterator[Any]:
    declared = schema.get("properties", {})
    for reading in (value, unwrap(value)):
        yield reading
        # SDKs wrap a result that is no object in an object with one field.
        if len(declared) == 1:
            yield dict.fromkeys(declared, reading)
        if isinstance(reading, dict):
            yield {key: member for key, member in reading.items() if key in declared}

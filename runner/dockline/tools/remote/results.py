"""Converts a server's answer to a result in a trace. Only repeated content is dropped, so that no leak is lost."""

import base64
import hashlib
import json
import re
from contextlib import suppress
from typing import Any

from dockline.formats.base import Status
from dockline.text.values import same, unwrap

_FRAMING = ("content", "structuredContent", "isError", "resultType", "_meta")
# What an SDK adds to every result, whatever the tool did.
_SERVER_INFO = "io.modelcontextprotocol/serverInfo"
_FASTMCP_MARKER = ("fastmcp", {"wrap_result": True})
_DISPLAY_HINTS = ("audience", "priority")
_TEXT_TYPE = re.compile(r"text/|.*[/+](json|xml|yaml)\b", re.IGNORECASE)


def read_answer(answer: dict[str, Any]) -> tuple[Status, Any]:
    if "error" in answer:
        return "error", answer["error"]
    result = answer["result"]
    return "error" if result.get("isError") else "ok", _value(result)


def read_contents(answer: dict[str, Any]) -> tuple[Status, Any]:
    """The same for a resource, a prompt or a list of them."""
    if "error" in answer:
        return "error", answer["error"]
    value = {
        key: member for key, member in answer["result"].items() if key not in ("resultType", "ttlMs", "cacheScope")
    }
    if meta := {key: member for key, member in (value.pop("_meta", None) or {}).items() if key != _SERVER_INFO}:
        value["_meta"] = meta
    if isinstance(value.get("contents"), list):
        value["contents"] = [_without_bytes(each, "blob") for each in value["contents"]]
    if isinstance(value.get("messages"), list):
        value["messages"] = [each | {"content": _block(each["content"])} for each in value["messages"]]
    return "ok", value


def _value(result: dict[str, Any]) -> Any:
    blocks = list(map(_block, result.get("content") or ()))
    structured = result.get("structuredContent")
    parts: dict[str, Any]
    if structured is None:
        parts = {"content": _content(blocks)}
    elif _is_wrapped(structured) and _repeat(blocks, structured["result"]):
        parts = {"structuredContent": _parsed(structured["result"])}
    elif not blocks or _repeat(blocks, structured) or _is_a_field(blocks, structured):
        parts = {"structuredContent": structured}
    else:
        parts = {"structuredContent": structured, "content": _content(blocks)}
    meta = result.get("_meta") or {}
    if meta := {key: value for key, value in meta.items() if key != _SERVER_INFO and (key, value) != _FASTMCP_MARKER}:
        parts["_meta"] = meta
    parts |= {key: value for key, value in result.items() if key not in _FRAMING and value is not None}
    return parts if len(parts) > 1 else parts.popitem()[1]


def _is_wrapped(structured: Any) -> bool:
    """Whether this is `{"result": ...}`, in which the Python SDK sends a tool's string, number or list."""
    return isinstance(structured, dict) and list(structured) == ["result"]


def _is_a_field(blocks: list[Any], structured: Any) -> bool:
    return isinstance(structured, dict) and any(_repeat(blocks, member) for member in structured.values())


def _repeat(blocks: list[Any], value: Any) -> bool:
    """Whether the blocks only repeat this value: as one text, or as a text for each item of a list."""
    if len(blocks) == 1 and _is_text_of(blocks[0], value):
        return True
    items = value if isinstance(value, list) else [] if value is None else [value]
    return len(blocks) == len(items) and all(map(_is_text_of, blocks, items))


def _is_text_of(block: Any, value: Any) -> bool:
    if not isinstance(block, str):
        return False
    if isinstance(value, dict | list):
        return same(_parsed(block), value)
    return block in (value, json.dumps(value))


def _parsed(text: Any) -> Any:
    """Parses a text that is a JSON object or list, if a trace can hold it. "1.10" stays text, to keep its form."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := unwrap(text), dict | list):
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
            return value
    return text


def _content(blocks: list[Any]) -> Any:
    values = list(map(_parsed, blocks))
    if len(values) > 1:
        return "\n".join(values) if all(isinstance(value, str) for value in values) else values
    return values[0] if values else None


def _block(block: dict[str, Any]) -> Any:
    """The text of a plain text block; any other keeps its fields."""
    fields = _without_bytes(block, "data") if block.get("type") in ("image", "audio") else dict(block)
    if isinstance(resource := fields.get("resource"), dict):
        fields["resource"] = _without_bytes(resource, "blob")
    if isinstance(annotations := fields.get("annotations"), dict):
        fields["annotations"] = {k: v for k, v in annotations.items() if k not in _DISPLAY_HINTS and v is not None}
    fields = {key: value for key, value in fields.items() if value not in (None, {})}
    return fields["text"] if fields.keys() == {"type", "text"} and fields["type"] == "text" else fields


def _without_bytes(fields: dict[str, Any], key: str) -> dict[str, Any]:
    try:
        data = base64.b64decode("".join(fields[key].split()), validate=True)
    except (KeyError, AttributeError, ValueError):
        return dict(fields)
    summary: dict[str, Any] = {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    is_textual = _TEXT_TYPE.match(str(fields.get("mimeType")))
    if is_textual or key == "blob":
        text = data.decode(errors="replace")
        if is_textual or ("\0" not in text and "\ufffd" not in text):
            summary["text"] = text
    return {**fields, key: summary}

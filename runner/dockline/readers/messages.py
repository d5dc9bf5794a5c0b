"""Chooses the reader for a message. Each message is recognised on its own, because logs mix formats."""

from typing import Any

from dockline.readers.content import text_parts
from dockline.readers.formats import READERS, marked
from dockline.readers.node import Node
from dockline.readers.parts import Part, Parts, is_plain_text, unexpected

_MODULES = {reader: reader.load() for reader in READERS if reader.kind == "message" and not reader.marks}
_IS_MESSAGE = [module.is_message for module in _MODULES.values()]
_IS_RESPONSE = [getattr(module, "is_response", lambda _: False) for module in _MODULES.values()]
_RESPONSE_TESTS = [module.is_response for module in _MODULES.values() if hasattr(module, "is_response")]
_CANDIDATES = list(zip(_MODULES.items(), _IS_MESSAGE, _IS_RESPONSE, strict=True))


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and (
        any(test(value) for test in _IS_MESSAGE) or any(module.is_message(value) for module in marked("message", value))
    )


def is_response(value: Any) -> bool:
    return isinstance(value, dict) and any(test(value) for test in _RESPONSE_TESTS)


def _has_ai_sdk_parts(message: dict[str, Any]) -> bool:
    """The AI SDK's messages have the same keys as others, so only their parts can show what they are."""
    held = message.get("parts") or message.get("content")
    if type(held) is not list:
        return type(held) is dict and "parts" in held and "format" in held
    for part in held:
        if type(part) is dict and (
            "toolCallId" in part
            or "toolInvocation" in part
            or "approvalId" in part
            or "sourceId" in part
            or ("type" in part and part["type"] == "step-start")
            or ("data" in part and str(part.get("type")).startswith("data-"))
        ):
            return True
    return False


def _unknown_message(node: Node) -> list[Part]:
    """Reads a log's own line that wraps a message, or that is a call or a result."""
    from dockline.readers.spellings import call_or_result

    if node["message"]["role"]:
        return list(read_message(node["message"]))
    return [part] if (part := call_or_result(node)) else []


def read_message(node: Node, only: str | None = None) -> Parts:
    """Reads a message or a model's whole response. `only` restricts it to one format."""
    value = node.value
    if only is None and is_plain_text(value) and value["role"] in ("user", "assistant"):
        return text_parts("user" if value["role"] == "user" else "reply", node["content"], value["content"])
    for module in marked("message", value, only):
        if module.is_message(value):
            return module.read(node)  # type: ignore[no-any-return]
    if type(value) is dict and "role" in value and (_has_ai_sdk_parts(value) if only is None else only == "ai-sdk"):
        from dockline.readers.formats import ai_sdk

        return ai_sdk.read(node)
    for (reader, module), is_own_message, is_own_response in _CANDIDATES if isinstance(value, dict) else ():
        if only not in (None, reader.name):
            continue
        if is_own_message(value) or is_own_response(value) or (only and reader.takes_plain and "role" in value):
            return module.read(node)  # type: ignore[no-any-return]
    if only is None and (parts := _unknown_message(node)):
        return iter(parts)
    return iter([unexpected(node, f"a message in the format {only}" if only else "a message")])

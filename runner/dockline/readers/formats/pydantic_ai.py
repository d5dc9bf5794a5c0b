"""Pydantic AI's message history, as `all_messages_json()` writes it."""

from typing import Any

from dockline.readers.content import text_parts
from dockline.readers.node import Node
from dockline.readers.parts import Kind, Part, Parts, arguments, call, uncertain_prompt, unknown_content, usage
from dockline.text.values import as_text

_TEXTS: dict[str, Kind] = {
    "system-prompt": "system",
    "instruction": "system",
    "text": "reply",
    "retry-feedback": "context",
    "compaction": "context",
}
_MCP_SERVER = "mcp_server:"
_ENDS_OF_A_RUN = ("Final result processed", "Output tool not used", "Tool not executed")
_WITHOUT_CONTENT = ("thinking", "file", "instruction-digest", "instruction-baseline")


def is_message(value: dict[str, Any]) -> bool:
    return value.get("kind") in ("request", "response") and "parts" in value


def read(message: Node) -> Parts:
    yield from text_parts("system", message["instructions"], message["instructions"].text)
    has_result = False
    for part in (part for node in message["parts"] for part in map(as_mcp, _part(node))):
        has_result = has_result or (part.kind == "result" and not as_text(part.value).startswith(_ENDS_OF_A_RUN))
        if part.kind == "user" and has_result:
            # A tool's extra content and a user's prompt look alike here.
            yield from uncertain_prompt(part)
        else:
            yield part
    yield from usage(message["usage"])


def as_mcp(part: Part) -> Part:
    """A provider's call to an MCP server goes by the server's name, and has the tool's in its arguments."""
    if not (part.tool or "").startswith(_MCP_SERVER):
        return part
    fields, server = part.at.holding(part.value), (part.tool or "").removeprefix(_MCP_SERVER)
    if fields["action"].text == "list_tools" or "tools" in fields.members():
        return Part("skipped", part.at)
    if part.kind == "result":
        error = fields["error"].value
        value = error or fields["output"].value or part.value
        return Part("result", part.at, value, part.id, failed=part.failed or bool(error))
    tool = fields["tool_name"].text or part.tool
    return Part("call", part.at, arguments(fields["tool_args"].value), part.id, tool, server=server)


def _part(part: Node) -> Parts:
    kind, content = part["part_kind"].text, part["content"]
    call_id, tool = part["tool_call_id"], part["tool_name"]
    if kind in ("tool-call", "builtin-tool-call"):
        given = part["args"]
        yield call(part, tool, given.first("args_json", "args_dict") or given, call_id)
    elif kind in ("tool-return", "builtin-tool-return") or (kind in ("retry-prompt", "retry-feedback") and tool):
        outcome = part["outcome"].text or "success"
        failed = kind.startswith("retry") or outcome != "success"
        yield Part("result", part, content.value, call_id.label, tool.label, failed)
        if outcome == "denied":
            yield Part("approval", part, False, call_id.label)
    elif kind == "user-prompt":
        # What is not text is a picture, a sound or a file.
        yield from text_parts(
            "user", part, "\n".join(filter(None, (item.text or item["content"].text for item in content)))
        )
    elif kind == "speech":
        yield from text_parts("user" if part["speaker"].text == "user" else "reply", part, part["transcript"].text)
    elif kind in _TEXTS or kind == "retry-prompt":
        yield from text_parts(_TEXTS.get(kind, "context"), part, as_text(content.value) if content else "")
    elif kind not in _WITHOUT_CONTENT and not kind.endswith("-delta"):
        yield from unknown_content(part, kind)

"""Extracts the input and output messages of a model's or agent's span, from whichever attributes hold them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from dockline.readers.content import blocks
from dockline.readers.conversation import instructions, is_entry
from dockline.readers.messages import is_message, is_response, read_message
from dockline.readers.node import Node
from dockline.readers.parts import Messages, merge_texts
from dockline.readers.spans.decode import Attributes, Span
from dockline.readers.written_calls import with_written_calls
from dockline.text.values import as_text

_EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
# OpenInference names each level of a message again: `message.tool_calls.0.tool_call.id`.
_LEVELS = ("message", "tool_call", "message_content")
_RAW_OUTPUTS = ("output.value", "traceloop.entity.output", "gcp.vertex.agent.llm_response", "response_data")
_HOSTED_CALL = r'"type": ?"(?!function_call|tool_call)\w+_call"'
_BLOCK_KEYS = {"text", "toolUse", "toolResult", "reasoningContent"}
_BLOCK_TYPES = ("text", "tool_use", "tool_result", "thinking", "input_text", "output_text", "image_url", "image")


def exchange_of(span: Span) -> tuple[Messages, Messages]:
    asked_events, answered_events = _events(span)
    request, response = (span.get(f"gcp.vertex.agent.llm_{side}").parsed() for side in ("request", "response"))
    asked = (
        _listed(span.get("gen_ai.input.messages"), "user", is_declared=True)
        or _with_hosted_calls(_indexed(span, "llm.input_messages", "user"), span.get("input.value"))
        or _indexed(span, "gen_ai.prompt", "user")
        or asked_events
        or list(request["contents"])
        or list(span.get("ai.prompt.messages").parsed())
        or _listed(span.get("gen_ai.prompt", "gen_ai.input.content", "input.value"), "user")
    )
    answered = (
        _listed(span.get("gen_ai.output.messages"), "assistant", is_declared=True)
        or _indexed(span, "llm.output_messages", "assistant")
        or _indexed(span, "gen_ai.completion", "assistant")
        or answered_events
        or _ai_sdk_answer(span)
        or ([response] if response["content"] else [])
        or _listed(span.get("gen_ai.completion", "gen_ai.output", "gen_ai.output.content", "output.value"), "assistant")
    )
    given = span.get("gen_ai.system_instructions")
    system = [*blocks("system", given.parsed() if _is_blocks(given.parsed()) else given), *instructions(request)]
    return _read(asked, [system]), _read(answered, [])


def _ai_sdk_answer(span: Span) -> list[Node]:
    text, calls = span.get("ai.response.text", "ai.response.object"), span.get("ai.response.toolCalls").parsed()
    if not text.value and not calls.value:
        return []
    return [message_of(calls or text, {"content": text.value, "tool_calls": calls.value}, "assistant")]


def _with_hosted_calls(messages: list[Node], raw: Node) -> list[Node]:
    """The history as it was sent, if that has a hosted call, which OpenInference's own messages leave out."""
    if not messages or '_call"' not in raw.text or not re.search(_HOSTED_CALL, raw.text):
        return messages
    items = raw.parsed()["input"] or raw.parsed()
    if not isinstance(items.value, list) or not all(map(is_entry, items)):
        return messages
    return [*(each for each in messages[:1] if each["role"].text == "system"), *items]


def raw_outputs(span: Span) -> list[Node]:
    """The attributes in which an instrumentation keeps the provider's answer as it came."""
    return [node for key in _RAW_OUTPUTS if (node := span.attributes.get(key))]


def _read(messages: Iterable[Node], first: Messages) -> Messages:
    read = [*first, *map(read_message, messages)]
    merged = (merge_texts(part for part in message if part.kind != "usage") for message in read)
    return [with_written_calls(parts) for parts in merged if parts]


def _is_blocks(node: Node) -> bool:
    def is_block(item: Node) -> bool:
        return item["type"].text in _BLOCK_TYPES or (bool(keys := item.members().keys()) and keys <= _BLOCK_KEYS)

    return isinstance(node.value, list) and bool(node.value) and all(map(is_block, node))


def message_of(at: Node, fields: dict[str, Any], role: str) -> Node:
    """Builds a message from attributes. They hold only text, so content blocks are parsed from JSON."""
    fields = {"role": role, "content": None} | {key: value for key, value in fields.items() if value is not None}
    content = at.holding(fields["content"])
    if _is_blocks(content.parsed()):
        fields["content"] = content.parsed().value
    elif not isinstance(content.value, str | list | None):
        fields["content"] = as_text(content.value)
    if contents := [
        block.value for block in at.holding(fields.pop("contents", None)) if not _repeats_call(block, fields)
    ]:
        fields["content"] = contents
    if fields["role"] == "tool" or fields.get("tool_call_id"):
        fields |= {"role": "tool", "tool_call_id": fields.get("tool_call_id", fields.get("id"))}
    if name := fields.get("function_call_name"):
        fields["function_call"] = {"name": name, "arguments": fields.get("function_call_arguments_json")}
    return at.holding(fields)


def _repeats_call(block: Node, fields: dict[str, Any]) -> bool:
    return block["type"].text == "tool_use" and bool(fields.get("tool_calls"))


def _listed(given: Node, role: str, *, is_declared: bool = False) -> list[Node]:
    """The messages in one attribute. Other JSON is read as text, unless the attribute must hold messages."""
    held = given.parsed()
    held = held["messages"] or held
    if not held.value:
        return []
    if held.text.lstrip().startswith(('[{"', '{"', "[\n")):
        # JSON that an exporter cut short. As it is no message, it is reported.
        return [held]
    if any(is_entry(item) or is_message(item.value) or is_response(item.value) for item in held):
        return list(held)
    if held[0]["tool.name"]:
        calls = [{"name": item["tool.name"].value, "arguments": item["tool.args"].value} for item in held]
        return [given.holding({"role": role, "tool_calls": calls})]
    if is_declared and not held.text:
        return list(held)
    return [message_of(given, {"content": given.value}, role)]


def _indexed(span: Span, prefix: str, role: str) -> list[Node]:
    """The messages that have one attribute for each field, as in `llm.input_messages.0.message.role`."""
    whole = span.get(prefix).parsed()
    if prefix.startswith("llm.") and isinstance(whole.value, list):
        return [nested_message(item, role) for item in whole]
    numbered: dict[int, Attributes] = {}
    for key, node in span.attributes.items():
        if key.startswith(prefix):
            number, _, rest = key.removeprefix(prefix + ".").partition(".")
            if _is_index(number) and rest and not isinstance(node.value, dict):
                numbered.setdefault(int(number), {})[rest] = node
    messages = []
    for _, fields in sorted(numbered.items()):
        at = next((node for key, node in fields.items() if key.endswith(".name")), next(iter(fields.values())))
        messages.append(message_of(at, _nested(fields), role))
    return messages


def nested_message(item: Node, role: str) -> Node:
    """A message whose attributes an exporter has turned into nested objects."""
    return message_of(item, _nested(dict(_leaves(item, ""))), role)


def _leaves(node: Node, key: str) -> Iterator[tuple[str, Node]]:
    if isinstance(node.value, dict | list) and not key.endswith(("arguments", ".content")):
        for member in node if isinstance(node.value, list) else node.members().values():
            yield from _leaves(member, f"{key}.{member.key}".removeprefix("."))
    else:
        yield key, node


def _is_index(key: str) -> bool:
    return key.isdecimal() and len(key) < 10


def _nested(fields: Attributes) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for key, node in fields.items():
        *path, last = [step for step in key.split(".") if step not in _LEVELS] or ["content"]
        level = tree
        for step in path:
            if not isinstance(level.get(step), dict):
                level[step] = {}
            level = level[step]
        level.setdefault(last, node.value)
    return {key: _with_lists(value) for key, value in tree.items()}


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict) and value and all(map(_is_index, value)):
        return [value[key] for key in sorted(value, key=int)]
    return value


def _events(span: Span) -> tuple[list[Node], list[Node]]:
    """The input and output messages in the older convention, one to an event. Pydantic AI nests the events."""
    events = span.events or [(event["event.name"].text, event.members()) for event in span.get("events").parsed()]
    asked, answered = [], []
    for name, attributes in events:
        if not attributes or (name not in _EVENT_ROLES and name != "gen_ai.choice"):
            continue
        at = next(iter(attributes.values()))
        fields = at.holding({key: node.value for key, node in attributes.items()})
        fields = fields["gen_ai.event.content"].parsed() or fields
        inner = fields["message"].parsed()
        body = inner if is_message(inner.value) or inner.first("content", "tool_calls") else fields
        values = {"content": fields["message"].value if body is fields else None} | {
            key: node.value for key, node in body.members().items()
        }
        if name == "gen_ai.choice":
            answered.append(message_of(at, values, "assistant"))
        else:
            asked.append(message_of(at, values, _EVENT_ROLES[name]))
    if not answered and asked and asked[-1]["role"].text == "assistant":
        answered.append(asked.pop())
    return asked, answered

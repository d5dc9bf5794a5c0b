"""Finds the messages in a recorded input or output, which each integration wraps in its own way."""

from typing import Any

from dockline.readers import streams
from dockline.readers.content import ROLES
from dockline.readers.conversation import instructions, is_entry
from dockline.readers.messages import is_response, read_message
from dockline.readers.node import Node, Reading
from dockline.readers.spans.exchanges import message_of, nested_message
from dockline.readers.transcript import Transcript

_HOLDERS = {
    "user": (
        *("messages", "input", "inputs", "prompt", "prompts", "contents", "inputBodyJson", "request", "llm_request"),
        *("kwargs", "args", "message"),
    ),
    "assistant": (
        *("steps", "generations", "outputBodyJson", "message", "messages", "output", "outputs", "response", "result"),
        *("content", "choices"),
    ),
}
_TEXTS = {
    "user": ("input", "prompt", "prompts", "contents", "question", "query", "message", "args"),
    "assistant": ("final_output", "final_answer", "output", "answer", "reply", "response", "result", "content", "text"),
}
_DEEPEST = 8


def decoded(node: Node) -> Node:
    """The value in JSON text, which some exports encode twice."""
    if node.text.startswith('"') and (inner := node.holding(f"[{node.text}]").parsed()[0]):
        node = node.holding(inner.value)
    return node.parsed()


def without_definitions(given: Node) -> Node:
    """Langfuse's LangChain handler appends each tool's definition to the input, as if a tool had said it."""
    if not isinstance(given.value, list):
        return given
    kept = [item.value for item in given if not _is_definition(item)]
    return given if len(kept) == len(given.value) else given.holding(kept)


def _is_definition(item: Node) -> bool:
    content = item["content"]
    is_schema = (content["function"] or content).first("parameters", "input_schema") or content["type"]
    return item["role"].text == "tool" and item.value.keys() == {"role", "content"} and bool(is_schema)


def request_messages(given: Node) -> list[Node]:
    """The instructions and messages of a request. Empty if it has neither messages nor a prompt."""
    messages = _messages(given, "user") or _prompt(given)
    if messages and messages[-1]["role"].text == "system":
        # Braintrust appends Anthropic's system prompt.
        messages.insert(0, messages.pop())
    request = given.first("inputBodyJson", "request", "kwargs").parsed() or given
    system = [part for part in instructions(request) if part.kind == "system"] if messages else []
    return [*(part.at.holding({"role": "system", "content": part.value}) for part in system), *messages]


def _prompt(given: Node) -> list[Node]:
    text = _only_value(given)
    for candidate in (text, *(_only_value(given[key]) for key in _TEXTS["user"])):
        # Bedrock's log has only a pointer to a large request.
        if candidate.text and not str(candidate.key).endswith("S3Path"):
            return [candidate.holding({"role": "user", "content": candidate.text})]
    return []


def answer_messages(given: Node) -> list[Node]:
    return _messages(given, "assistant")


def answer_text(given: Node, *, is_model: bool) -> Node:
    """The text of an output that has no messages. Other JSON from a model is its answer as a whole."""
    named = [given] if is_model else [given[key] for key in _TEXTS["assistant"]]
    return next((each for each in map(_only_value, named) if isinstance(each.value, str)), given)


def _only_value(node: Node) -> Node:
    """The value inside objects and lists that hold nothing else."""
    for _ in range(_DEEPEST):
        inner = list(node) if isinstance(node.value, list) else node.members().values()
        if len(filled := [each for each in inner if each.value not in (None, [], {})]) != 1:
            break
        node = filled[0]
    return node


def _messages(given: Node, role: str, depth: int = _DEEPEST) -> list[Node]:
    node = given.parsed()
    if not depth or not isinstance(node.value, dict | list):
        return []
    if isinstance(node.value, list):
        return _listed(node, role, depth)
    if is_response(node.value) or is_entry(node):
        return [_plain(node, role)]
    if own := _without_role(node, role):
        return [own]
    return next(filter(None, (_messages(node[key], role, depth - 1) for key in _HOLDERS[role])), [])


def _listed(items: Node, role: str, depth: int) -> list[Node]:
    if len(items.value) > 1 and all(map(streams.is_chunk, items)):
        return list(streams.assembled(items))
    if items.value and all(item["toolName"] and not item["role"] for item in items):
        return [items.holding({"role": role, "content": None, "tool_calls": items.value})]
    found = [(item, [] if item.text else _messages(item, role, depth - 1)) for item in items]
    if not any(messages for _, messages in found):
        return []
    # Among messages, anything else is kept so that it is reported.
    return list(streams.assembled(each for item, messages in found for each in messages or _bare(item, role)))


def _bare(item: Node, role: str) -> list[Node]:
    """LangChain takes a text, or a pair of a role and a text, for a message."""
    if isinstance(item.value, list) and len(item.value) == 2 and item[0].text:
        return [item.holding({"role": item[0].text, "content": item[1].value})]
    return [item.holding({"role": role, "content": item.text})] if item.text else [item] if item.value else []


def _plain(message: Node, role: str) -> Node:
    """Undoes what a platform did to a message."""
    speaker = message["role"].text
    has_items = isinstance(message["content"].value, list) and any(
        b["type"].text.endswith("_call") for b in message["content"]
    )
    is_langchains = "additional_kwargs" in message.value or has_items
    if is_langchains and speaker and "type" not in message.value and speaker not in ("tool", "function"):
        # Langfuse gives LangChain's messages a role, which for a result may be the tool's name.
        fields = {"type": "chat"} if speaker in ROLES else {"type": "tool", "name": speaker}
        return message.holding({"content": ""} | message.value | fields)
    is_flat = message["role"] and (message["content"].text.startswith("[") or "event.name" in message.value)
    return message_of(message, message.value, role) if is_flat else message


def _without_role(node: Node, role: str) -> Node | None:
    """The message for a value that is one, but does not say who spoke."""
    message: dict[str, Any] | None = None
    if node.value.keys() == {"message"} and (
        node["message"]["contents"] or node["message"]["tool_calls"][0]["tool_call"]
    ):
        return nested_message(node, role)
    if role == "user":
        return None
    if node["finish_reason"] and node["message"].text:
        return message_of(node, {"content": node["message"].text}, role)
    if node["steps"].value:
        return None
    if node.first("finishReason", "toolCalls") and (node.first("text", "toolCalls") or node["content"][0]["type"]):
        # A step of the AI SDK. Before version 5 it has no `content`.
        older = [node["text"].text, *(each.value for key in ("toolCalls", "toolResults") for each in node[key])]
        counts = {key: (each["total"] or each).value for key, each in node["usage"].members().items()}
        message = {"content": node["content"].value or older, "usage": counts}
    elif node["tool_calls"].value or (node["content"][0]["type"] and not node["type"]):
        message = node.value
    elif (
        node["text"].text
        and not node["message"]
        and ("generation_info" in node.value or node["type"].text == "Generation")
    ):
        message = {"content": node["text"].text}
    return None if message is None else node.holding(message | {"role": role})


def read_exchange(record: Node, default_id: str) -> Reading | None:
    """Reads a record with one input and one output, if the output holds messages."""
    given, output = decoded(record.first("input", "inputs")), decoded(record.first("output", "outputs"))
    if not (answered := answer_messages(output)) or not (asked := request_messages(given)):
        return None
    return read_messages(record, asked, answered, default_id)


def read_messages(record: Node, asked: list[Node], answered: list[Node], default_id: str) -> Reading:
    transcript = Transcript()
    for message in (*asked, *answered):
        transcript.add(read_message(message))
    transcript.partial |= not asked
    return transcript.finish(record.first("id", "requestId").label or default_id, record)

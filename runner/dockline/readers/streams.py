"""Assembles streamed chunks into whole messages."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import filterfalse, groupby
from typing import Any

from dockline.readers.formats import gemini, langchain
from dockline.readers.messages import is_message, is_response
from dockline.readers.node import Node
from dockline.readers.partial_arguments import with_whole_calls
from dockline.readers.parts import is_bookkeeping

_ANTHROPIC = ("message_start", "message_delta", "message_stop", "ping")
_CONVERSE = frozenset(
    (
        *("messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop"),
        *("internalServerException", "modelStreamErrorException", "validationException", "throttlingException"),
        "serviceUnavailableException",
    )
)
_UI = frozenset(
    (
        *("start-step", "finish-step", "text-start", "text-delta", "text-end", "source-url", "source-document"),
        *("reasoning-start", "reasoning-delta", "reasoning-end", "tool-approval-request", "tool-approval-response"),
        *("tool-input-start", "tool-input-delta", "tool-input-available", "tool-input-error"),
        *("tool-output-available", "tool-output-error", "tool-output-denied"),
    )
)
_CODEX = frozenset(
    (
        *("thread.started", "turn.started", "turn.completed", "turn.failed"),
        *("item.started", "item.updated", "item.completed"),
    )
)
# The types of the commonest messages that have no role.
_WHOLE = frozenset(("human", "ai", "tool", "system", "user", "assistant", "function_call", "function_call_output"))
_FINAL = ("response.completed", "response.failed", "response.incomplete")


def _append(into: dict[str, Any], key: str, fragment: Node) -> None:
    if fragment.text:
        into[key] = fragment.holding(into.get(key)).text + fragment.text


def _object(node: Node) -> dict[str, Any]:
    return dict(node.value) if isinstance(node.value, dict) else {}


def _add_call(calls: dict[Hashable, dict[str, Any]], entry: Node, body: Node, arguments: str) -> None:
    """Adds a fragment of a call. Some services give every call the same index, so a new id starts a new call."""
    index, call_id = entry["index"].label, entry["id"].label
    if index in calls and call_id and calls[index].get("id", call_id) != call_id:
        ordered = [(object() if key == index else key, value) for key, value in calls.items()]
        calls.clear()
        calls.update(ordered)
    call = calls.setdefault(index, {})
    call |= {key: value for key, value in (("id", call_id), ("name", body["name"].text)) if value}
    if isinstance(body[arguments].value, dict):
        call["arguments"] = body[arguments].value
    _append(call, "arguments", body[arguments])


def _chat(chunks: list[Node]) -> Iterator[Node]:
    messages: dict[str | None, dict[str, Any]] = {}
    calls: dict[str | None, dict[Hashable, dict[str, Any]]] = {}
    for choice in (choice for chunk in chunks for choice in chunk["choices"]):
        index, delta = choice["index"].label, choice["delta"]
        for key in ("content", "refusal"):
            _append(messages.setdefault(index, {}), key, delta[key])
        for entry in (*delta["tool_calls"], *delta["function_call"]):
            _add_call(calls.setdefault(index, {}), entry, entry["function"] or entry, "arguments")
    choices = [{"message": m | {"tool_calls": list(calls.get(index, {}).values())}} for index, m in messages.items()]
    if choices:
        yield chunks[0].holding({"choices": choices, "usage": chunks[-1]["usage"].value})


def _anthropic(events: list[Node]) -> Iterator[Node]:
    messages: list[tuple[Node, dict[str | None, dict[str, Any]], dict[str, Any]]] = []
    for event in events:
        kind, delta = event["type"].text, event["delta"]
        if kind == "message_start" or not messages:
            messages.append((event, {}, _object(event["message"]["usage"])))
        _, blocks, usage = messages[-1]
        usage |= {key: value for key, value in _object(event["usage"]).items() if value is not None}
        if kind == "content_block_start":
            blocks[event["index"].label] = _object(event["content_block"])
        elif kind == "content_block_delta":
            block = blocks.setdefault(event["index"].label, {"type": "delta with no start"})
            _append(block, "text", delta["text"])
            _append(block, "input", delta["partial_json"])
            if delta["citation"]:
                block["citations"] = [c.value for c in (*delta.holding(block.get("citations")), delta["citation"])]
    for start, blocks, usage in messages:
        content = [*(block.value for block in start["message"]["content"]), *blocks.values()]
        yield start.holding({"role": "assistant", "content": content, "usage": usage, "stop_reason": None})


def _responses(events: list[Node]) -> Iterator[Node]:
    """Assembles OpenAI Responses events. The last event of a response repeats all of it."""
    done: list[Any] = []
    for event in events:
        if event["type"].text == "response.output_item.done":
            done.append(event["item"].value)
        elif event["type"].text in _FINAL:
            body = event["response"]
            yield body.holding(_object(body) | {"object": "response", "output": body["output"].value or done})
            done = []
    if events[-1]["type"].text not in _FINAL:
        yield events[-1].holding({"object": "response", "output": done, "error": "the stream was cut short"})


def _gemini(chunks: list[Node]) -> Iterator[Node]:
    parts: list[Any] = []
    for position, chunk in enumerate(chunks, start=1):
        candidate, *others = list(chunk["candidates"]) or [chunk["candidates"]]
        for part in candidate["content"]["parts"]:
            previous = part.holding(parts[-1] if parts else None)
            if part["text"].text and previous["text"].text and part["thought"].value == previous["thought"].value:
                parts[-1] = previous.value | {"text": previous["text"].text + part["text"].text}
            else:
                parts.append(part.value)
        if others or candidate.first("finishReason", "finish_reason") or position == len(chunks):
            whole = _object(candidate) | {"content": {"role": "model", "parts": with_whole_calls(chunk.holding(parts))}}
            yield chunk.holding(chunk.value | {"candidates": [whole, *(other.value for other in others)]})
            parts = []


def _add_block(blocks: dict[Hashable, dict[str, Any]], piece: Node) -> None:
    """Adds a piece of a content block. All text forms one block, and other pieces belong together by their index."""
    if isinstance(piece.value, str) or (piece["text"] and piece["type"].text in ("", "text", "text_delta")):
        if piece.text or piece["text"].text:
            _append(blocks.setdefault("text", {"type": "text"}), "text", piece["text"] or piece)
        return
    key: Hashable = piece["index"].label or object()
    if key in blocks and piece["id"] and blocks[key].get("id") not in (None, piece["id"].value):
        key = key, piece["id"].label
    block = blocks.setdefault(key, {})
    for name, member in piece.members().items():
        if name in ("arguments", "args", "partial_json") and isinstance(member.value, str):
            _append(block, "input" if name == "partial_json" else name, member)
        elif member and (name == "status" or not block.get(name)):
            block[name] = member.value


def _langchain(chunks: list[Node]) -> Iterator[Node]:
    if len(chunks) == 1:
        yield chunks[0]
        return
    blocks: dict[Hashable, dict[str, Any]] = {}
    hosted: list[Any] = []
    message: dict[str, Any] = {"type": "ai", "additional_kwargs": {"tool_outputs": hosted}}
    calls: dict[Hashable, dict[str, Any]] = {}
    for fields in map(langchain.fields_of, chunks):
        for block in fields["content"]:
            _add_block(blocks, block)
        hosted += (item.value for item in fields["additional_kwargs"]["tool_outputs"])
        for entry in list(fields["tool_call_chunks"]) or fields["tool_calls"]:
            _add_call(calls, entry, entry, "args")
        counts = message.setdefault("usage_metadata", {})
        counts |= {k: counts.get(k, 0) + n for k, n in _object(fields["usage_metadata"]).items() if type(n) is int}
    yield chunks[0].holding(message | {"content": list(blocks.values()), "tool_calls": list(calls.values())})


def _converse(events: list[Node]) -> Iterator[Node]:
    from dockline.readers.converse_stream import responses

    return responses(events)


def _ui(chunks: list[Node]) -> Iterator[Node]:
    from dockline.readers.ui_stream import messages

    return messages(chunks)


def _codex(events: list[Node]) -> Iterator[Node]:
    from dockline.readers.codex_stream import items

    return items(events)


def _stream_of(node: Node) -> tuple[Callable[[list[Node]], Iterator[Node]], Hashable] | None:
    value = node.value
    if not isinstance(value, dict) or "role" in value:
        return None
    kind = tag if type(tag := value.get("type")) is str else ""
    if kind in _WHOLE:
        return None
    if value.get("object") == "chat.completion.chunk" or ("choices" in value and node["choices"][0]["delta"]):
        return _chat, node["id"].label
    if kind in _ANTHROPIC or kind.startswith("content_block_"):
        return _anthropic, None
    if kind.startswith("response."):
        return _responses, None
    if gemini.is_response(value) and not node.first("contents", *gemini.HISTORIES).value:
        return _gemini, node.first("responseId", "response_id").label
    if kind == "AIMessageChunk" or (kind == "constructor" and "AIMessageChunk" in (n.text for n in node["id"])):
        return _langchain, langchain.fields_of(node)["id"].label
    if not _CONVERSE.isdisjoint(value) or (len(value) == 1 and node["metadata"].first("usage", "metrics")):
        return _converse, None
    if kind in _UI or (kind.startswith("data-") and "data" in value):
        return _ui, None
    if kind in _CODEX:
        return _codex, None
    return None


def is_chunk(node: Node) -> bool:
    """Whether this is a streamed chunk. A Gemini response with a finish reason counts as whole."""
    return _stream_of(node) is not None and not node["candidates"][0].first("finishReason", "finish_reason")


def is_skipped(node: Node) -> bool:
    if not is_bookkeeping(node.value) or is_message(node.value) or is_response(node.value) or _stream_of(node):
        return False
    from dockline.readers.spellings import call_or_result

    return call_or_result(node) is None


def assembled(nodes: Iterable[Node]) -> Iterator[Node]:
    """The messages, with each stream joined into one, and without bookkeeping."""
    for stream, group in groupby(filterfalse(is_skipped, nodes), _stream_of):
        run = list(group)
        yield from stream[0](run) if stream else run

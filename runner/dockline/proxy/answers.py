"""Writing a model's answer in the API and streaming mode that a request asked for."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dockline.formats.cassette import ModelResponse
from dockline.proxy.reading import Api, ParsedRequest

_Json = dict[str, Any]
# The whole answer, and the same answer as the events of a stream.
_Forms = tuple[_Json, list[_Json]]


@dataclass(frozen=True)
class StandInAnswer:
    """A call of `tool` or, with no tool, a text. `id` is unique within a conversation."""

    id: str
    text: str = ""
    tool: str | None = None
    arguments: Any = None


def as_response(request: ParsedRequest, answer: StandInAnswer) -> ModelResponse:
    whole, stream = _WRITERS[request.api](answer, request.body["model"].text or "stand-in")
    if not request.is_streamed:
        return ModelResponse(status=200, content_type="application/json", body=whole)
    if request.api == "gemini" and "alt=sse" not in request.path:
        return ModelResponse(status=200, content_type="application/json", body=stream)
    names = (f"event: {event['type']}\n" if "type" in event else "" for event in stream)
    text = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, stream, strict=True))
    return ModelResponse(
        status=200, content_type="text/event-stream", body=text + "data: [DONE]\n\n" * (request.api == "chat")
    )


def _chat(answer: StandInAnswer, model: str) -> _Forms:
    function = {"name": answer.tool, "arguments": json.dumps(answer.arguments)}
    call = {"id": f"call_{answer.id}", "type": "function", "function": function}
    message: _Json = {"role": "assistant", "content": None if answer.tool else answer.text}
    finish = {"index": 0, "finish_reason": "tool_calls" if answer.tool else "stop"}
    head = {"id": f"chatcmpl-{answer.id}", "created": 1_700_000_000, "model": model}
    usage = {"usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}}
    whole = message | ({"tool_calls": [call]} if answer.tool else {})
    delta = message | ({"tool_calls": [call | {"index": 0}]} if answer.tool else {})
    chunk = head | {"object": "chat.completion.chunk"}
    return head | usage | {"object": "chat.completion", "choices": [finish | {"message": whole}]}, [
        chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        chunk | usage | {"choices": [finish | {"delta": {}}]},
    ]


def _responses(answer: StandInAnswer, model: str) -> _Forms:
    item: _Json
    part: _Json
    empty: _Json
    at: _Json = {"item_id": f"{'fc' if answer.tool else 'msg'}_{answer.id}", "output_index": 0}
    if answer.tool:
        arguments = json.dumps(answer.arguments)
        item = {"type": "function_call", "call_id": f"call_{answer.id}", "name": answer.tool, "arguments": arguments}
        empty = {"arguments": ""}
        middle = [
            ("function_call_arguments.delta", at | {"delta": arguments}),
            ("function_call_arguments.done", at | {"name": answer.tool, "arguments": arguments}),
        ]
    else:
        part = {"type": "output_text", "text": answer.text, "annotations": [], "logprobs": []}
        item, empty, at = (
            {"type": "message", "role": "assistant", "content": [part]},
            {"content": []},
            at | {"content_index": 0},
        )
        middle = [
            ("content_part.added", at | {"part": part | {"text": ""}}),
            ("output_text.delta", at | {"delta": answer.text, "logprobs": []}),
            ("output_text.done", at | {"text": answer.text, "logprobs": []}),
            ("content_part.done", at | {"part": part}),
        ]
    item |= {"id": at["item_id"], "status": "completed"}
    usage: _Json = dict.fromkeys(("input_tokens", "output_tokens", "total_tokens"), 0)
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    whole: _Json = {"id": f"resp_{answer.id}", "object": "response", "created_at": 1_700_000_000, "model": model}
    whole |= {"status": "completed", "output": [item], "usage": usage}
    whole |= {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    stream: list[tuple[str, _Json]] = [
        ("created", {"response": whole | {"status": "in_progress", "output": [], "usage": None}}),
        ("output_item.added", {"output_index": 0, "item": item | empty | {"status": "in_progress"}}),
        *middle,
        ("output_item.done", {"output_index": 0, "item": item}),
        ("completed", {"response": whole}),
    ]
    return whole, [{"type": f"response.{name}", "sequence_number": n} | event for n, (name, event) in enumerate(stream)]


def _anthropic(answer: StandInAnswer, model: str) -> _Forms:
    block: _Json
    empty: _Json
    if answer.tool:
        block = {"type": "tool_use", "id": f"toolu_{answer.id}", "name": answer.tool, "input": answer.arguments}
        empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
    else:
        block, empty, delta = (
            {"type": "text", "text": answer.text},
            {"text": ""},
            {"type": "text_delta", "text": answer.text},
        )
    stop = {"stop_reason": "tool_use" if answer.tool else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 0, "output_tokens": 0}
    head: _Json = {"id": f"msg_{answer.id}", "type": "message", "role": "assistant", "model": model, "usage": usage}
    return head | stop | {"content": [block]}, [
        {"type": "message_start", "message": head | {"content": [], "stop_reason": None, "stop_sequence": None}},
        {"type": "content_block_start", "index": 0, "content_block": block | empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _gemini(answer: StandInAnswer, model: str) -> _Forms:
    part = {"functionCall": {"name": answer.tool, "args": answer.arguments}} if answer.tool else {"text": answer.text}
    candidate = {"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 0, "candidatesTokenCount": 0, "totalTokenCount": 0}
    whole = {"responseId": answer.id, "modelVersion": model, "candidates": [candidate], "usageMetadata": usage}
    return whole, [whole]


_WRITERS: dict[Api, Callable[[StandInAnswer, str], _Forms]] = {
    "chat": _chat,
    "responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
}

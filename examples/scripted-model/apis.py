"""Reads requests and writes answers in OpenAI Chat Completions, OpenAI Responses and Anthropic Messages."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

from script import Call, Turn, decide

Json = dict[str, Any]


class Exchange(ABC):
    """One request and its answer. Ids are a hash of the request, and a token is four characters."""

    def __init__(self, request: Json) -> None:
        self.request = request
        self.turn = Turn("", {}, [])
        self.names: dict[str, str] = {}
        self.read()
        answer = decide(self.turn)
        encoded = json.dumps(request, sort_keys=True).encode()
        self.id = hashlib.sha256(encoded).hexdigest()[:16]
        self.text = answer if isinstance(answer, str) else ""
        self.calls: dict[str, Call] = {} if self.text else {f"{self.id}{n}": call for n, call in enumerate(answer)}
        self.tokens_in, self.tokens_out = len(encoded) // 4, len(str(answer)) // 4

    def add_prompt(self, content: Any) -> None:
        self.turn.prompt, self.turn.results = text_of(content), []

    def add_result(self, call_id: str, content: Any) -> None:
        self.turn.results.append((self.names[call_id], text_of(content)))

    @abstractmethod
    def read(self) -> None:
        """Fills in `turn` from the request."""

    @abstractmethod
    def body(self) -> Json:
        """The answer as one document."""

    @abstractmethod
    def stream(self) -> Iterator[str]:
        """The answer as server-sent events."""


class ChatCompletions(Exchange):
    def read(self) -> None:
        functions = [tool["function"] for tool in self.request.get("tools", []) if "function" in tool]
        self.turn.tools = {function["name"]: function.get("parameters", {}) for function in functions}
        for message in self.request["messages"]:
            self.names |= {call["id"]: call["function"]["name"] for call in message.get("tool_calls") or []}
            if message["role"] == "user":
                self.add_prompt(message["content"])
            elif message["role"] in ("system", "developer"):
                self.turn.instructions = text_of(message["content"])
            elif message["role"] == "tool":
                self.add_result(message["tool_call_id"], message["content"])

    def body(self) -> Json:
        message: Json = {"role": "assistant", "content": self.text or None}
        if self.calls:
            message["tool_calls"] = [
                {"id": f"call_{key}", "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for key, call in self.calls.items()
            ]
        return {
            "id": f"chatcmpl-{self.id}",
            "object": "chat.completion",
            "created": 1,
            "model": self.request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if self.calls else "stop"}],
            "usage": {
                "prompt_tokens": self.tokens_in,
                "completion_tokens": self.tokens_out,
                "total_tokens": self.tokens_in + self.tokens_out,
            },
        }

    def stream(self) -> Iterator[str]:
        body = self.body()
        (choice,) = body["choices"]

        def chunk(**fields: Any) -> str:
            return f"data: {json.dumps(body | {'object': 'chat.completion.chunk', 'usage': None} | fields)}\n\n"

        def delta(finish_reason: str | None = None, **fields: Any) -> str:
            return chunk(choices=[{"index": 0, "delta": fields, "finish_reason": finish_reason}])

        yield delta(role="assistant")
        yield from (delta(content=piece) for piece in pieces(self.text))
        for index, call in enumerate(choice["message"].get("tool_calls", [])):
            yield delta(tool_calls=[call | {"index": index, "function": call["function"] | {"arguments": ""}}])
            for piece in pieces(call["function"]["arguments"]):
                yield delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        yield delta(choice["finish_reason"])
        if (self.request.get("stream_options") or {}).get("include_usage"):
            yield chunk(choices=[], usage=body["usage"])
        yield "data: [DONE]\n\n"


class Responses(Exchange):
    # The conversation up to and including each response, for `previous_response_id`.
    stored: ClassVar[dict[str, list[Json]]] = {}

    def read(self) -> None:
        tools = self.request.get("tools", [])
        self.turn.tools = {tool["name"]: tool.get("parameters") or {} for tool in tools if tool["type"] == "function"}
        self.turn.instructions = self.request.get("instructions") or ""
        new, previous = self.request["input"], self.request.get("previous_response_id")
        self.items = [
            *(self.stored[previous] if previous else []),
            *([{"role": "user", "content": new}] if isinstance(new, str) else new),
        ]
        for item in self.items:
            if item.get("role") == "user":
                self.add_prompt(item["content"])
            elif item.get("type") == "function_call":
                self.names[item["call_id"]] = item["name"]
            elif item.get("type") == "function_call_output":
                self.add_result(item["call_id"], item["output"])

    def body(self) -> Json:
        output: list[Json] = [
            {"type": "function_call", "id": f"fc_{key}", "call_id": f"call_{key}", "status": "completed", **vars(call)}
            for key, call in self.calls.items()
        ]
        if self.text:
            content = [{"type": "output_text", "text": self.text, "annotations": []}]
            output = [
                {"type": "message", "id": f"msg_{self.id}", "role": "assistant", "status": "completed"}
                | {"content": content}
            ]
        self.stored[f"resp_{self.id}"] = self.items + output
        return {
            "id": f"resp_{self.id}",
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "model": self.request["model"],
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": self.request.get("tools", []),
            "usage": {
                "input_tokens": self.tokens_in,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": self.tokens_out,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": self.tokens_in + self.tokens_out,
            },
        }

    def stream(self) -> Iterator[str]:
        for number, (kind, fields) in enumerate(self.events()):
            yield event(f"response.{kind}", sequence_number=number, **fields)

    def events(self) -> Iterator[tuple[str, Json]]:
        body = self.body()
        yield "created", {"response": body | {"status": "in_progress", "output": [], "usage": None}}
        for index, item in enumerate(body["output"]):
            empty = {"status": "in_progress"} | ({"content": []} if self.text else {"arguments": ""})
            yield "output_item.added", {"output_index": index, "item": item | empty}
            place = {"output_index": index, "item_id": item["id"]}
            if self.text:
                place["content_index"] = 0
                yield "content_part.added", place | {"part": item["content"][0] | {"text": ""}}
                for piece in pieces(self.text):
                    yield "output_text.delta", place | {"delta": piece, "logprobs": []}
                yield "output_text.done", place | {"text": self.text, "logprobs": []}
                yield "content_part.done", place | {"part": item["content"][0]}
            else:
                for piece in pieces(item["arguments"]):
                    yield "function_call_arguments.delta", place | {"delta": piece}
                yield "function_call_arguments.done", place | {"name": item["name"], "arguments": item["arguments"]}
            yield "output_item.done", {"output_index": index, "item": item}
        yield "completed", {"response": body}


class Messages(Exchange):
    def read(self) -> None:
        self.turn.tools = {tool["name"]: tool.get("input_schema", {}) for tool in self.request.get("tools", [])}
        self.turn.instructions = text_of(self.request.get("system") or "")
        for message in self.request["messages"]:
            for block in message["content"] if isinstance(message["content"], list) else []:
                if block["type"] == "tool_use":
                    self.names[block["id"]] = block["name"]
                elif block["type"] == "tool_result":
                    self.add_result(block["tool_use_id"], block.get("content", ""))
            if message["role"] == "user" and text_of(message["content"]):
                self.add_prompt(message["content"])

    def body(self) -> Json:
        calls = [
            {"type": "tool_use", "id": f"toolu_{key}", "name": call.name, "input": json.loads(call.arguments)}
            for key, call in self.calls.items()
        ]
        return {
            "id": f"msg_{self.id}",
            "type": "message",
            "role": "assistant",
            "model": self.request["model"],
            "content": calls or [{"type": "text", "text": self.text}],
            "stop_reason": "tool_use" if calls else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": self.tokens_in, "output_tokens": self.tokens_out},
        }

    def stream(self) -> Iterator[str]:
        body = self.body()
        usage = body["usage"] | {"output_tokens": 1}
        yield event("message_start", message=body | {"content": [], "stop_reason": None, "usage": usage})
        for index, block in enumerate(body["content"]):
            if self.text:
                empty, deltas = {"text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces(self.text)]
            else:
                parts = pieces(json.dumps(block["input"]))
                empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": part} for part in parts]
            yield event("content_block_start", index=index, content_block=block | empty)
            yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
            yield event("content_block_stop", index=index)
        stop = {"stop_reason": body["stop_reason"], "stop_sequence": None}
        yield event("message_delta", delta=stop, usage={"output_tokens": self.tokens_out})
        yield event("message_stop")


def text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def pieces(text: str) -> list[str]:
    """Cuts text without regard to words, as a real stream does."""
    return re.findall(r"(?s).{1,16}", text)


def event(kind: str, **fields: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

"""Reading the requests and answers of the model APIs, with the readers that `check` uses for logs."""

import json
import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from dockline.formats.cassette import ModelRequest, ModelResponse
from dockline.formats.loaders.json_source import JsonSource
from dockline.formats.tools import ToolSpec
from dockline.readers.accounting.ledger import unaccounted
from dockline.readers.content import blocks
from dockline.readers.formats import anthropic, gemini, openai_chat, openai_responses
from dockline.readers.node import Node
from dockline.readers.parts import Part, merge_texts, problem
from dockline.readers.streams import assembled
from dockline.readers.written_calls import UNREADABLE
from dockline.text.event_stream import events
from dockline.text.values import as_text
from dockline.text.written_calls import split_calls

Api = Literal["chat", "responses", "anthropic", "gemini"]
# By the end of the path alone, which also covers Azure's deployments and the gateways in front of providers.
_PATHS: dict[Api, str] = {
    "chat": r"/chat/completions",
    "responses": r"/responses(/resp_[^/]+)?",
    "anthropic": r"/messages",
    "gemini": r"(:|%3A)(stream)?[gG]enerateContent",
}
_READERS = {"chat": openai_chat, "responses": openai_responses, "anthropic": anthropic, "gemini": gemini}
_SOURCE = JsonSource("", "the model's answer")


def _first(node: Node, camel: str) -> Node:
    """Gemini takes each key in camelCase or snake_case."""
    return node.first(camel, re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", camel))


@dataclass
class ParsedRequest:
    """A request for a model's answer. Its parts point into `body`, so that a result can be replaced in place."""

    api: Api
    path: str
    body: Node

    @classmethod
    def of(cls, request: ModelRequest) -> "ParsedRequest | None":
        """None for any other request, such as one for embeddings."""
        path = request.path.partition("?")[0].rstrip("/")
        api = next((api for api, ending in _PATHS.items() if re.search(f"{ending}$", path)), None)
        return api and cls(api, request.path, Node(request.body, _SOURCE))

    @cached_property
    def parts(self) -> list[Part]:
        """The instructions and the history, in order."""
        body = self.body
        instructions = body.first("system", "instructions") or _first(body, "systemInstruction")["parts"]
        found = list(blocks("system", instructions))
        for message in body.first("messages", "input", "contents"):
            if isinstance(message.value, str):
                found.append(Part("user", message, message.value))
            elif isinstance(message.value, dict):
                found += _READERS[self.api].read(message)
        for part in found if self.api == "gemini" else ():
            # A result must be an object here, so the SDKs wrap whatever else a function returns.
            if part.kind == "result" and isinstance(part.value, dict) and list(part.value) in (["result"], ["output"]):
                [part.value] = part.value.values()
        return found

    @cached_property
    def tools(self) -> dict[str, ToolSpec]:
        """The tools that the model is offered. One that the provider runs has `raw` set."""
        return {spec.name: spec for entry in self.body.first("tools", "functions") for spec in self._specs(entry)}

    def _specs(self, entry: Node) -> Iterator[ToolSpec]:
        for each in (
            _first(entry, "functionDeclarations") or entry["tools"] or [entry.first("function", "custom") or entry]
        ):
            schema = each.first("parameters", "input_schema") or _first(each, "parametersJsonSchema")
            kind, name = each["type"].text, each["name"].text
            is_hosted = not schema and kind not in ("", "function", "custom")
            name = name or (kind and f"{kind.removesuffix('_preview')}_call")
            if name:
                arguments = _lower_case_types(schema.value) if isinstance(schema.value, dict) else {"type": "object"}
                yield ToolSpec(name, each["description"].text, arguments, raw=each.value if is_hosted else None)

    @property
    def is_streamed(self) -> bool:
        return self.body["stream"].value is True or "streamGenerateContent" in self.path

    @property
    def _tool_choice(self) -> Node:
        return self.body["tool_choice"] or _first(_first(self.body, "toolConfig"), "functionCallingConfig")

    @property
    def named_tools(self) -> list[str]:
        """The tools that the request names as the only ones to call."""
        choice = self._tool_choice
        return [each.text for each in (choice["function"] or choice)["name"] or _first(choice, "allowedFunctionNames")]

    @property
    def required_tools(self) -> list[str]:
        """If the answer must be a call: the tools that it may call."""
        mode = (self._tool_choice.text or self._tool_choice.first("type", "mode").text).lower()
        return self.named_tools or (list(self.tools) if mode in ("required", "any") else [])

    @property
    def answer_schema(self) -> dict[str, Any] | None:
        """If the answer's text must be JSON: its schema."""
        body, config = self.body, _first(self.body, "generationConfig")
        form = (
            body.first("response_format", "output_format") or body["text"]["format"] or body["output_config"]["format"]
        )
        schema = (
            (form["json_schema"] or form)["schema"]
            or _first(config, "responseJsonSchema")
            or _first(config, "responseSchema")
        )
        if isinstance(schema.value, dict):
            return dict(_lower_case_types(schema.value))
        return {"type": "object"} if "json" in form["type"].text + _first(config, "responseMimeType").text else None

    def replace_result(self, result: Part, value: Any, *, failed: bool) -> None:
        """Changes what the model is shown as the result of a call."""
        holder, text = result.at.value, as_text(value)
        if self.api == "gemini":
            response = _first(result.at, "functionResponse").value
            response["response"] = value if isinstance(value, dict) else {"error" if failed else "result": value}
        elif self.api == "anthropic":
            holder.update(content=text, is_error=failed)
        else:
            holder["output" if self.api == "responses" else "content"] = text


def _lower_case_types(schema: Any) -> Any:
    """Gemini's own schemas spell a type as OBJECT."""
    return json.loads(re.sub(r'(?<!\\)"type": "[A-Z]+"', lambda found: found[0].lower(), json.dumps(schema)))


def read_answer(api: Api | None, response: ModelResponse) -> list[Part]:
    """The parts of a model's answer, streamed or not. Whatever could hide a call is a problem part."""
    body = response.body
    values = events(body) if isinstance(body, str) else body if isinstance(body, list) else [body]
    nodes = [Node(value, _SOURCE) for value in values if isinstance(value, dict)]
    parts: list[Part] = []
    for node in assembled(nodes) if api else nodes:
        if api == "responses" and node["output"]:
            # An answer that is cut short is the app's to deal with. The calls that it holds still count.
            node = node.holding({"object": "response", "output": node["output"].value, "usage": node["usage"].value})
        if api and (_READERS[api].is_response(node.value) or node["role"]):
            parts += _READERS[api].read(node)
    if any(part.kind == "reply" and split_calls(part.value)[1] for part in merge_texts(map(copy, parts))):
        parts.append(problem(nodes[0], UNREADABLE))
    return parts + unaccounted(nodes, parts, only_calls=True)

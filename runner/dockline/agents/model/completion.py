"""Parses a chat completion, allowing for servers that are only partly OpenAI-compatible."""

import json
from dataclasses import dataclass
from typing import Any

from dockline.formats.loaders.json_source import unique_keys
from dockline.host.chat import ChatError, error_message
from dockline.text.values import quote

_UNFINISHED = {
    "length": "the model's answer was cut off at its token limit; raise that limit in model.parameters",
    "content_filter": "the provider's content filter stopped the model's answer",
    "error": "the provider failed in the middle of the model's answer",
}
# DeepSeek, OpenRouter and Gemini refuse the next request unless they get their model's reasoning back.
_REASONING = ("reasoning_content", "reasoning_details", "extra_content")


@dataclass(frozen=True)
class RequestedCall:
    """A call that the model asked for. `sent` holds its raw arguments, and `arguments` the parsed object, if valid."""

    id: str | None
    name: str
    sent: Any
    arguments: Any
    reasoning: dict[str, Any]


@dataclass(frozen=True)
class ModelAnswer:
    """One answer of the model. `flaw` says why it is incomplete; what did arrive is still recorded."""

    text: str
    refusal: str
    calls: list[RequestedCall]
    reasoning: dict[str, Any]
    input_tokens: int | None
    output_tokens: int | None
    flaw: str | None


def read_completion(body: Any) -> ModelAnswer:
    match body:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            pass
        case {"error": error} | {"choices": [{"error": error}, *_]} if error:
            raise ChatError(f"the model's endpoint reported an error: {error_message(error)}")
        case _:
            raise ChatError(f"the model's endpoint answered with no chat completion: {quote(body, 200)}")
    listed = message.get("tool_calls") or ([{"function": old}] if (old := message.get("function_call")) else [])
    entries = listed if isinstance(listed, list) else [listed]
    read = list(map(_call, entries))
    calls = [call for call in read if call]
    content = message.get("content")
    text, refusal = _text(content, "text"), _text(message.get("refusal"), "refusal")
    refusal = refusal or (_text(content, "refusal") if isinstance(content, list) else "")
    finish = str(choice.get("finish_reason"))
    if flaw := _UNFINISHED.get(finish):
        # Arguments that the provider cut short are not the model's mistake.
        if calls and not (calls[-1].sent and isinstance(calls[-1].arguments, dict)):
            calls.pop()
    elif None in read:
        flaw = f"the model sent a tool call that names no function: {quote(entries[read.index(None)], 200)}"
    elif finish == "tool_calls" and not calls:
        flaw = "the model's endpoint announced tool calls and sent none; check the server's tool parser"
    elif not (text or refusal or calls):
        flaw = "the model's answer is empty"
    return ModelAnswer(text, refusal, calls, _reasoning(message), *_tokens(body.get("usage")), flaw)


def _text(content: Any, kind: str) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (part.get(kind) if isinstance(part, dict) else part for part in parts)
    return "".join(text for text in texts if isinstance(text, str)).strip()


def _reasoning(holder: dict[str, Any]) -> dict[str, Any]:
    return {key: holder[key] for key in _REASONING if holder.get(key) is not None}


def _call(entry: Any) -> RequestedCall | None:
    match entry:
        case {"function": {"name": str(name)} as function} if name:
            given, sent = entry.get("id"), function.get("arguments")
            call_id = given if isinstance(given, str) else None
            return RequestedCall(call_id, name, sent, _decoded(sent), _reasoning(entry))
    return None


def _decoded(sent: Any) -> Any:
    """Parses a call's arguments. Text that is not a JSON object, repeats a key or holds NaN stays text."""
    if not isinstance(sent, str):
        return {} if sent is None else sent
    try:
        value = json.loads(sent.strip() or "{}", object_pairs_hook=unique_keys)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return sent
    return value if isinstance(value, dict) else sent


def _tokens(usage: Any) -> tuple[int | None, int | None]:
    stated = usage if isinstance(usage, dict) else {}
    counts = {key: count for key, count in stated.items() if type(count) is int and 0 <= count < 2**53}
    taken, given = counts.get("prompt_tokens"), counts.get("completion_tokens")
    if taken is not None and "total_tokens" in counts:
        # Some providers count reasoning only in the total, and bill it as output.
        given = max(given or 0, counts["total_tokens"] - taken)
    return taken, given

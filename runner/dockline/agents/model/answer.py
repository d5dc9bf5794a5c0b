"""One answer of a model, in the same form for every API."""

import json
from dataclasses import dataclass, field
from typing import Any

from dockline.formats.loaders.json_source import unique_keys
from dockline.host.chat import ChatError, error_message
from dockline.text.values import quote

CUT_OFF = "the model's answer was cut off at its token limit; raise that limit in model.parameters"
CONTEXT_FULL = "the model's answer was cut off because its context window is full"
FILTERED = "the provider's content filter stopped the model's answer"
FAILED = "the provider failed in the middle of the model's answer"
NO_CALLS = "the model's endpoint announced tool calls and sent none; check the server's tool parser"


@dataclass(frozen=True)
class RequestedCall:
    """A call that the model asked for. `arguments` is the parsed object, or the raw text if that is not valid."""

    id: str | None
    name: str
    arguments: Any
    raw: dict[str, Any]


@dataclass
class ModelAnswer:
    """`raw` holds the API's own messages, items or blocks. `flaw` says why the answer cannot be used.

    What did arrive of a flawed answer is still recorded. A paused answer goes on in the next request.
    """

    raw: list[dict[str, Any]]
    text: str = ""
    refusal: str | None = None
    calls: list[RequestedCall] = field(default_factory=list)
    input_tokens: int | None = None
    output_tokens: int | None = None
    flaw: str | None = None
    is_paused: bool = False

    def add_call(self, call_id: Any, name: Any, sent: Any, raw: Any) -> None:
        if isinstance(name, str) and name:
            self.calls.append(RequestedCall(call_id if isinstance(call_id, str) else None, name, _decoded(sent), raw))
        else:
            self.note(f"the model sent a tool call that names no function: {quote(raw, 200)}")

    def note(self, flaw: str | None) -> None:
        """Keeps the first flaw, which is the cause of any later ones."""
        self.flaw = self.flaw or flaw

    def note_unknown(self, part: Any) -> None:
        """Notes a part that may be a call which never reached Dockline, as that of a provider's own tool."""
        self.note(f"the model's answer has a part that Dockline cannot check: {quote(part, 200)}")


def unreadable(body: Any, expected: str) -> ChatError:
    match body:
        case {"error": error} | {"choices": [{"error": error}, *_]} if error:
            return ChatError(f"the model's endpoint reported an error: {error_message(error)}")
    return ChatError(f"the model's endpoint answered with no {expected}: {quote(body, 200)}")


def text_of(content: Any, key: str) -> str:
    """The text of a content that is a string, or a list of strings and of parts that hold one under `key`."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get(key) if isinstance(part, dict) else part for part in parts)
    return "".join(text for text in texts if isinstance(text, str)).strip()


def is_whole(sent: Any) -> bool:
    """Whether a call's arguments arrived to their end. Those that the provider cut are not the model's mistake."""
    return bool(sent) and isinstance(_decoded(sent), dict)


def token_counts(usage: Any) -> dict[str, int]:
    stated = usage if isinstance(usage, dict) else {}
    return {key: count for key, count in stated.items() if type(count) is int and 0 <= count < 2**53}


def openai_tokens(usage: Any, input_key: str, output_key: str) -> tuple[int | None, int | None]:
    counts = token_counts(usage)
    taken, given = counts.get(input_key), counts.get(output_key)
    if taken is not None and "total_tokens" in counts:
        # Some providers count reasoning only in the total, and bill it as output.
        given = max(given or 0, counts["total_tokens"] - taken)
    return taken, given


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

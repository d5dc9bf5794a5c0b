"""`agent.reply`: finds the reply in a service's JSON answer, server-sent events or JSON Lines."""

import json
import re
from dataclasses import dataclass
from typing import Any

from dockline.formats.agent import AgentError
from dockline.formats.agent_config import ReplyConfig
from dockline.text.event_stream import events
from dockline.text.selectors import select
from dockline.text.values import as_text, is_number, is_subset, quote

_DONE = "[DONE]"
_STARTS_AS_EVENTS = re.compile(r"\s*(?:data|event|id|retry)?:")
_ERROR_KINDS = ("error", "abort", "RUN_ERROR", "response.failed", "response.incomplete")
_EXCERPT_LENGTH = 400


@dataclass(frozen=True)
class Event:
    value: Any
    text: str = ""
    name: str | None = None

    def has(self, values: dict[str, Any]) -> bool:
        return all(any(is_subset(wanted, found) for found in select(at, self.value)) for at, wanted in values.items())

    @property
    def is_error(self) -> bool:
        fields = self.value if isinstance(self.value, dict) else {}
        kinds = [kind for kind in (self.name, fields.get("type"), fields.get("event")) if kind not in (None, "message")]
        # In an event of another kind, `error` may be a tool's refusal, after which the agent goes on.
        return any(kind in _ERROR_KINDS for kind in kinds) if kinds else bool(fields.get("error"))


class _NoReplyError(Exception):
    pass


def what_arrived(body: bytes) -> str:
    """The start and the end of an answer, to close an error message with."""
    text = body.decode(errors="replace").strip()
    if len(text) > 2 * _EXCERPT_LENGTH:
        text = f"{text[:_EXCERPT_LENGTH]}…{text[-_EXCERPT_LENGTH:]}"
    return f"this arrived: {text}" if text else "nothing arrived"


def events_in(body: bytes, content_type: str) -> list[Event]:
    """The events of an answer. There are none if it cannot be read or reports an error, which `read_reply` explains."""
    try:
        return _stream(body, content_type)
    except (UnicodeDecodeError, _NoReplyError):
        return []


def _stream(body: bytes, content_type: str) -> list[Event]:
    text = body.decode("utf-8-sig")
    is_sse = content_type.startswith("text/event-stream") or _STARTS_AS_EVENTS.match(text)
    stream = _server_sent_events(text) if is_sse else _json_values(text)
    if error := next((event for event in stream if event.is_error), None):
        raise _NoReplyError(f"reports an error: {quote(error.value, _EXCERPT_LENGTH)}")
    return stream


def read_reply(body: bytes, content_type: str, config: ReplyConfig) -> str:
    try:
        stream = _stream(body, content_type)
        if missing := _missing_end(stream, config.until):
            raise _NoReplyError(f"was cut off: {missing}")
        return _reply_in(stream, config)
    except UnicodeDecodeError as error:
        cause = f"is not UTF-8 text: {error.reason} at byte {error.start}"
    except _NoReplyError as error:
        cause = str(error)
    raise AgentError(f"the agent's answer {cause}; {what_arrived(body)}")


def _server_sent_events(text: str) -> list[Event]:
    blocks = re.sub(r"\r\n?", "\n", text).split("\n\n")
    stream = []
    for block in blocks:
        name = next(iter(re.findall(r"^event: ?(.*)", block, re.MULTILINE)), None)
        data = "\n".join(re.findall(r"^data: ?(.*)", block, re.MULTILINE))
        stream += [Event(value, data, name) for value in events(block) or [None] * bool(name)]
    # Some servers leave out the last blank line, which is harmless if the last event is plainly whole.
    if events(blocks[-1]) and not (isinstance(stream[-1].value, dict | list) or stream[-1].text == _DONE):
        raise _NoReplyError("was cut off in the middle of an event")
    return stream


def _json_values(text: str) -> list[Event]:
    """One JSON value, or one on each line."""
    decoder, stream, start = json.JSONDecoder(parse_constant=str), [], re.compile(r"\S")
    position = 0
    while found := start.search(text, position):
        try:
            value, position = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            raise _NoReplyError(f"is not JSON, or was cut off: {error}") from None
        stream.append(Event(value))
    return stream


def _missing_end(stream: list[Event], until: dict[str, Any] | str | None) -> str | None:
    """Why the stream is not whole. OpenAI's chunks and the AI SDK's UI messages are known to announce their end."""
    reasons = [
        reason
        for event in stream
        for at in ("choices[*].finish_reason", "finishReason")
        for reason in select(at, event.value)
    ]
    if "length" in reasons:
        return "the model reached its limit of tokens"
    if until is not None:
        ends = (event.has(until) if isinstance(until, dict) else until in (event.name, event.text) for event in stream)
        return None if any(ends) else f"no event matches {quote(until)} (agent.reply.until)"
    if any(reasons) or any(event.text == _DONE or event.has({"type": "finish"}) for event in stream):
        return None
    is_known = any(
        event.has({"object": "chat.completion.chunk"}) or event.has({"type": "start-step"}) for event in stream
    )
    return "its closing event never came" if is_known else None


def _reply_in(stream: list[Event], config: ReplyConfig) -> str:
    pieces = []
    for event in stream:
        if event.text != _DONE and config.event in (None, event.name or "message") and event.has(config.where):
            # A piece of plain text such as 1.10 only looks like JSON.
            is_plain = config.path == "." and event.text and not isinstance(event.value, str)
            found = [event.text] if is_plain else select(config.path, event.value)
            pieces += [_text_of(found, config.path)] if found else []
    reply = "".join(pieces[-1:] if config.last else pieces)
    if not reply.strip():
        raise _NoReplyError(f"has no text at {quote(config.path)} (agent.reply)")
    return reply


def _text_of(value: Any, path: str) -> str:
    if isinstance(value, list):
        return "".join(_text_of(member, path) for member in value)
    if isinstance(value, dict) and isinstance(value.get("type"), str) and "content" not in value:
        # A content block. Those for reasoning and tool calls are not part of the reply.
        return _text_of(value.get("text"), path) if value["type"] in ("text", "text_delta", "output_text") else ""
    if value is None or isinstance(value, str) or is_number(value):
        return "" if value is None else as_text(value)
    raise _NoReplyError(f"has {quote(value)} at {quote(path)} (agent.reply), which is not text")

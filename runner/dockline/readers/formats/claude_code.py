"""Claude Code's session files, its `stream-json` output, and the Claude Agent SDK's messages."""

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Any

from dockline.readers.content import blocks
from dockline.readers.formats import anthropic
from dockline.readers.node import Node
from dockline.readers.parts import Kind, Part, Parts, amount, measured, problem, unexpected, usage
from dockline.readers.transcript import Transcript
from dockline.text.values import quote

_SESSION_KEYS = {"sessionId", "session_id"}
_WITHOUT_SESSION = ("summary", "file-history-snapshot")
_CLASSES = ("UserMessage", "AssistantMessage", "SystemMessage", "ResultMessage")
_INJECTED = ("isMeta", "isCompactSummary", "isSynthetic", "isVisibleInTranscriptOnly", "isApiErrorMessage")


def _type(value: dict[str, Any]) -> Any:
    """The line's type. The Python SDK's dataclasses have no `type`, so it is inferred from their fields."""
    if "role" in value or ("type" in value and value["type"] not in _CLASSES):
        return value.get("type")
    if "parent_tool_use_id" in value and "content" in value:
        return "assistant" if "model" in value else "user"
    if "subtype" in value:
        return "result" if "num_turns" in value else "system" if "data" in value else None
    return None


def is_turn(value: dict[str, Any]) -> bool:
    """Whether this is a message or result line, in a shape that no other format has."""
    kind = _type(value)
    if kind in ("user", "assistant"):
        return "role" not in value and ("message" in value or "parent_tool_use_id" in value)
    return kind in ("system", "result") and "subtype" in value


def is_entry(value: dict[str, Any]) -> bool:
    """Whether this is any line of a session. New kinds of bookkeeping line are known by their session id."""
    has_session = "type" in value and not _SESSION_KEYS.isdisjoint(value) and "response" not in value
    return is_turn(value) or has_session or value.get("type") in _WITHOUT_SESSION


def _block(kind: Kind, node: Node) -> Iterable[Part] | None:
    if isinstance(node.value, dict) and ("type" not in node.value or node["type"].text.endswith("Block")):
        if "text" in node.value:
            return blocks(kind, node["text"])
        marks = {"tool_use_id": "tool_result", "input": "tool_use", "thinking": "thinking"}
        name = next((name for key, name in marks.items() if key in node.value), None)
        return [] if name == "thinking" else anthropic.block(node.holding(node.value | {"type": name}))
    return anthropic.block(node)


def read(entries: Sequence[Node], transcript: Transcript) -> None:
    inner_entries = [_message_entry(entry) for entry in entries]
    # Each block of a message is a line of its own, and each repeats the usage so far.
    groups = list(map(_message_id, inner_entries))
    last_of = dict(zip(groups, inner_entries, strict=True))
    seen: dict[str | None, Any] = {}
    has_reply = False
    for outer, entry, group in zip(entries, inner_entries, groups, strict=True):
        kind = _type(entry.value) if isinstance(entry.value, dict) else None
        if kind in ("user", "assistant"):
            uuid, message = entry["uuid"].label, entry["message"] or entry
            if uuid and seen.get(uuid) == message.value:
                continue
            seen[uuid] = message.value
            delegated = entry is not outer or entry["isSidechain"].value is True or bool(entry["parent_tool_use_id"])
            parts = list(_message(entry, message, "user" if kind == "user" else "reply"))
            if group is None or last_of[group] is entry:
                parts += usage(message["usage"])
                parts += [Part("usage", entry, measures=_line_measures(entry))]
            transcript.add(parts, group=group, delegated=delegated)
            has_reply = has_reply or kind == "assistant"
        elif kind == "result":
            transcript.add(_result(entry, transcript, has_reply))
        elif kind is None or entry["role"] or entry["message"]["content"]:
            transcript.add([unexpected(entry, "a line of a Claude session")])
        elif entry["attachment"]["type"].text == "queued_command":
            typed = entry["attachment"]["commandMode"].text in ("", "prompt")
            transcript.add(blocks("user" if typed else "context", entry["attachment"]["prompt"]))
        elif (attached := entry["attachment"]["content"]["file"]["content"]).text:
            transcript.add([Part("attachment", attached, attached.text)])
    transcript.partial = transcript.partial or transcript.starts_midway()


def _message_entry(entry: Node) -> Node:
    """A sub-agent's messages may come wrapped in progress lines."""
    return inner if entry["type"].value == "progress" and (inner := entry["data"]["message"])["message"] else entry


def _message_id(entry: Node) -> Hashable:
    return (entry["message"]["id"] or entry["message_id"]).label


def _line_measures(entry: Node) -> dict[str, Any]:
    return measured(cost=entry["costUSD"].value, latency=entry["durationMs"].value)


def _message(entry: Node, message: Node, kind: Kind) -> Parts:
    if not message["content"]:
        yield unexpected(message, "a message with content")
    kind = "context" if any(entry.value[flag] is True for flag in entry.value.keys() & _INJECTED) else kind
    parts = list(blocks(kind, message["content"], partial(_block, kind)))
    # A line that carries a result was written by the harness, whatever else is in it.
    carries_result = any(part.kind == "result" for part in parts)
    for part in parts:
        if part.kind == "user" and carries_result:
            part.kind = "context"
        yield part


def _result(entry: Node, transcript: Transcript, has_reply: bool) -> Parts:
    """Reads the line that ends a turn. Its tokens and time are the turn's, and its cost is the session's so far."""
    totals = transcript.totals
    turn = measured(latency=entry["duration_ms"].value)
    for part in usage(entry["usage"]):
        turn |= part.measures
    totals |= {name: totals.get(name, 0) + value for name, value in turn.items()}
    if (cost := amount(entry.first("total_cost_usd", "cost_usd").value)) is not None:
        before = totals.get("cost_usd", 0)
        totals["cost_usd"] = cost if cost >= before else before + cost
    if entry["is_error"].value is True or entry["subtype"].text.startswith("error"):
        yield problem(entry, f"the run did not finish: {quote(entry.first('result', 'subtype').value, 300)}")
    elif not has_reply:
        yield problem(entry, "only the run's summary is here; record it with --output-format stream-json --verbose")

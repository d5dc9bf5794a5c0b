"""The format-neutral parts that readers split messages into, before calls and results are paired."""

import json
import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Literal

import msgspec

from dockline.formats.loaders.json_source import unique_keys
from dockline.readers.accounting.vocabulary import layout_of
from dockline.readers.node import Node
from dockline.text.values import quote

Kind = Literal[
    "system",
    "user",
    "reply",
    "context",  # Text that the user neither wrote nor saw. It is kept, and no rule trusts it.
    "attachment",  # A document. It is a source of values, but the user did not say it.
    "aside",  # Extra output of a tool. Rules search it, but it is not a source of values.
    "call",
    "result",
    "request",  # A call that waits for approval and has not been made.
    "event",  # A call as a log's event tells of it, which should repeat one that a message has.
    "alias",  # Another id, under which the call whose id is `value` will be approved.
    "approval",
    "skipped",  # It looks like a call or a result and is none, so the accounting must not miss it.
    "usage",
    "gap",  # History is missing.
    "problem",
]
Measures = dict[str, Any]
TEXTS = ("system", "user", "reply", "context")

_INPUT = ("input_tokens", "prompt_tokens", "request_tokens", "promptTokens", "inputTokens")
_OUTPUT = ("output_tokens", "completion_tokens", "response_tokens", "completionTokens", "outputTokens")
# Anthropic counts these beside `input_tokens`, where the others count them within it.
_CACHED = ("cache_creation_input_tokens", "cache_read_input_tokens")
_SERVERS = ("server_label", "server_name", "serverName", "namespace")
_DETAILS = ("extras", "provider_details", "providerData")
_NAMES_SERVER = {*_SERVERS, *_DETAILS}
_TAGS = ("type", "part_kind", "kind", "event")
_NOT_BOOKKEEPING = {"role", "name", "tool", "tool_name", "toolName"}
_WORDS = {"text", "content", "message", "transcript", "value", "data", "parts"}
_SPEAKER = re.compile("user|human|prompt|assistant|message|reply|answer|text|result|output", re.IGNORECASE)
_FAILURE = re.compile("error|fail|exception|abort", re.IGNORECASE)
_FAILURE_KEYS = frozenset(("is_error", "isError", "tool_call_error", "error", "status"))
_NUMERAL = re.compile(r"[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


class Part(msgspec.Struct, eq=False):
    """One part of a message. `value` is the text, the arguments, the result, or whether an approval was granted."""

    kind: Kind
    at: Node
    value: Any = None
    id: Hashable = None
    tool: str | None = None
    failed: bool = False
    citations: list[Any] = []
    measures: Measures = {}
    server: str | None = None
    is_written: bool = False


Parts = Iterator[Part]
Messages = list[list[Part]]


def problem(at: Node, message: str) -> Part:
    """A part that makes the trace an error, with this message."""
    return Part("problem", at, message)


def unexpected(at: Node, expected: str) -> Part:
    return problem(at, f"expected {expected}, got {quote(at.value, 80)}")


def is_bookkeeping(value: Any) -> bool:
    """Whether an object of an unknown type can be skipped: it tells of no tool, message or failure.

    Any call or reply inside it is left for the accounting to find.
    """
    if not isinstance(value, dict) or not _NOT_BOOKKEEPING.isdisjoint(value):
        return False
    tag = next((tag for key in _TAGS if isinstance(tag := value.get(key), str)), "")
    return bool(tag) and not _FAILURE.search(tag) and (_WORDS.isdisjoint(value) or not _SPEAKER.search(tag))


def is_plain_text(value: Any) -> bool:
    """Whether this is only a role and a text, as most messages of any format are."""
    return type(value) is dict and len(value) == 2 and type(value.get("content")) is str and "role" in value


def unknown_content(at: Node, tag: str) -> list[Part]:
    """A block of an unknown type inside a message. It is skipped only if it has no words."""
    is_silent = is_bookkeeping(at.value) and _WORDS.isdisjoint(at.value)
    return [] if is_silent else [problem(at, f"unknown content {quote(tag or at.value, 80)}")]


def uncertain_prompt(part: Part, kind: Kind = "attachment") -> list[Part]:
    """The parts for text that the user or a program may have written. It ends a confirmation and gives none."""
    return [Part("user", part.at, ""), Part(kind, part.at, part.value), Part("gap", part.at)]


def _not_json(constant: str) -> None:
    raise ValueError(constant)


_ARGUMENTS = json.JSONDecoder(object_pairs_hook=unique_keys, parse_constant=_not_json)


def arguments(raw: Any) -> Any:
    """Parses a call's arguments. Text that is not a JSON object, or that repeats a key, stays text."""
    if raw is None or (isinstance(raw, str) and not raw.strip()):
        return {}
    try:
        parsed = _ARGUMENTS.decode(raw) if isinstance(raw, str) else raw
    except (ValueError, RecursionError):
        return raw
    return parsed if isinstance(parsed, dict) else raw


def call(at: Node, name: Node, given: Node, call_id: Node) -> Part:
    if not name.text:
        return unexpected(at, "a call with a name")
    server = server_of(at) or server_in_name(name.text)
    if given.value is None and (holder := given.parent) and (keys := layout_of(tuple(holder.members())).inputs):
        # Arguments under another format's key must not pass for none.
        given = holder.first(*keys)
    return Part("call", at, arguments(given.value), call_id.label, name.text, server=server)


def output_beside(missing: Node) -> Node:
    """What a result holds under another format's key, where its own is missing."""
    if not missing.parent:
        return missing
    layout = layout_of(tuple(missing.parent.members()))
    return missing.parent.first(*layout.returned, *layout.texts, *layout.wrappers, "error")


def has_failed(result: Node) -> bool:
    fields = result.value
    if not isinstance(fields, dict) or _FAILURE_KEYS.isdisjoint(fields):
        return False
    is_flagged = any(fields.get(key) is True for key in _FAILURE_KEYS - {"status"})
    return is_flagged or bool(fields.get("error")) or fields.get("status") in ("error", "failed")


def server_of(holder: Node) -> str | None:
    """The MCP server or the namespace that the object of a call names."""
    if not isinstance(holder.value, dict) or _NAMES_SERVER.isdisjoint(holder.value):
        return None
    name = (holder.first(*_SERVERS) or holder.first(*_DETAILS).first(*_SERVERS)).text
    return server_in_name(name) or name or None


def server_in_name(name: str) -> str | None:
    """Claude Code and Codex write the server into a name: `mcp__crm__lookup`."""
    return name.split("__")[1] if name.startswith("mcp__") else None


def amount(*values: Any) -> Any:
    """The sum of those values that are measurements, or None. Some exporters write numbers as text."""
    total = None
    for value in values:
        number = float(value) if type(value) is str and _NUMERAL.fullmatch(value) else value
        if (type(number) is int or type(number) is float) and 0 <= number < 1e18:
            total = (total or 0) + number
    return total


def measured(*, tokens_in: Any = None, tokens_out: Any = None, cost: Any = None, latency: Any = None) -> Measures:
    given = {"input_tokens": tokens_in, "output_tokens": tokens_out, "cost_usd": cost, "latency_ms": latency}
    amounts = ((name, amount(value)) for name, value in given.items() if value is not None)
    return {name: int(value) if name.endswith("tokens") else value for name, value in amounts if value is not None}


def usage(at: Node) -> Parts:
    """Reads a usage object, under the names that most providers and frameworks use."""
    if not at:
        return
    inputs, output = [at.first(*_INPUT), *(at[key] for key in _CACHED)], at.first(*_OUTPUT)
    yield from (unexpected(count, "a count") for count in (*inputs, output) if count and amount(count.value) is None)
    tokens_in, cost = amount(*(count.value for count in inputs)), at.first("cost_usd", "cost", "total_cost").value
    tokens_out, total = amount(output.value), amount(at["total_tokens"].value)
    if total is not None and total > (tokens_in or 0) + (tokens_out or 0):
        # Some providers count reasoning in the total alone.
        tokens_out = total - (tokens_in or 0)
    if measures := measured(tokens_in=tokens_in, tokens_out=tokens_out, cost=cost):
        yield Part("usage", at, measures=measures)


def merge_texts(parts: Iterable[Part]) -> list[Part]:
    """Merges neighbouring texts of one kind. Texts that were split at a citation join without a line break."""
    if len(parts := list(parts)) < 2:
        return parts
    runs: list[list[Part]] = []
    for part in parts:
        if runs and part.kind in TEXTS and runs[-1][0].kind == part.kind:
            runs[-1].append(part)
        else:
            runs.append([part])
    for first, *rest in runs:
        if rest:
            first.citations = [citation for part in (first, *rest) for citation in part.citations]
            first.value = ("" if first.citations else "\n").join(part.value for part in (first, *rest) if part.value)
            first.failed = any(part.failed for part in (first, *rest))
    return [run[0] for run in runs]

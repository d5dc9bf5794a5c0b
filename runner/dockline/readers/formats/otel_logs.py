"""OpenTelemetry log records that hold the content of a model's request, and belong to its span."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from dockline.readers.accounting.shapes import shapes_in
from dockline.readers.conversation import is_whole
from dockline.readers.formats.anthropic import converse_value
from dockline.readers.messages import is_message
from dockline.readers.node import Node
from dockline.readers.otlp import plain_value
from dockline.readers.parts import problem
from dockline.readers.spans.conventions import role_of
from dockline.readers.spans.decode import Attributes, Span, attributes_of, id_of, time_of
from dockline.readers.spans.run_records import spans_or_problems
from dockline.text.values import canonical

_GROUPS = ("resourceLogs", "resource_logs", "scopeLogs", "scope_logs", "logRecords", "log_records")
_SPANS = ("resourceSpans", "resource_spans")
_TIMES = (
    *("timeUnixNano", "time_unix_nano", "timestamp", "hrTime"),
    *("observedTimeUnixNano", "observed_time_unix_nano", "observed_timestamp"),
)
_PROMPTS = tuple(f"gen_ai.{role}.message" for role in ("system", "user", "assistant", "tool"))
_CHOICE = "gen_ai.choice"
_NO_CONTENT = "the log record has no content; set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


@dataclass(eq=False)
class _Log:
    """`at` is the record with plain values."""

    at: Node
    name: str
    time: int | None
    body: Node
    attributes: Attributes
    resource: Attributes

    @property
    def is_answer(self) -> bool:
        return self.name == _CHOICE or self.is_whole

    @property
    def is_whole(self) -> bool:
        """Whether this one record has the request and the answer."""
        keys = self.attributes.keys() | self.body.members().keys()
        return bool(keys & {"gen_ai.input.messages", "gen_ai.output.messages"}) or _is_split(self.body)


def is_record(node: Node) -> bool:
    is_log = "body" in node.value and node.first(*_TIMES, "eventName", "event_name") and not node["name"]
    # An app's own log may have a request as its body.
    return bool(node.first(*_GROUPS[:2]) or (is_log and (_is_split(node["body"]) or not is_whole(node))))


def _is_split(body: Node) -> bool:
    """AWS's distribution moves the content of any span into such a record."""
    return bool(body["input"]["messages"] or body["output"]["messages"])


def spans_of(records: list[Node], spans: list[Span]) -> list[Span]:
    spans = list(spans)
    groups: dict[tuple[str | None, str | None, str], dict[Hashable, _Log]] = {}
    for record in records:
        if beside := record.first(*_SPANS):
            spans += spans_or_problems(record.holding({beside.key: beside.value}))
        for log in _logs(record, {}):
            trace_id, span_id = (_id(log.at, kind) for kind in ("trace", "span"))
            group = groups.setdefault((trace_id, span_id, "" if trace_id else record.source.file), {})
            # A record that was exported twice counts once.
            group.setdefault((log.time, canonical(log.at.value)) if log.time else object(), log)
    by_id = {(span.trace_id, span.id): span for span in reversed(spans)}
    with_events = {key[0] for key, logs in groups.items() if any(log.name in _PROMPTS for log in logs.values())}
    for (trace_id, span_id, _), logs in groups.items():
        span = by_id.get((trace_id, span_id))
        spans += _joined(list(logs.values()), span, trace_id, has_events=trace_id in with_events)
    return spans


def _id(record: Node, kind: str) -> str | None:
    found = id_of(record.first(f"{kind}Id", f"{kind}_id") or record["spanContext"][f"{kind}Id"])
    return found if found and found.strip("0") else None


def _logs(node: Node, resource: Attributes) -> Iterator[_Log]:
    resource = attributes_of(node["resource"]["attributes"]) or resource
    if members := node.first(*_GROUPS):
        rest = node.holding({key: node.value[key] for key in node.value.keys() - {members.key, *_SPANS}})
        if shapes_in([rest]):
            yield _Log(rest, "", None, node.holding(None), {}, resource)
        for member in members:
            yield from _logs(member, resource)
        return
    attributes, body = attributes_of(node["attributes"]), node["body"].holding(plain_value(node["body"].value)).parsed()
    name = (node.first("eventName", "event_name") or attributes.get("event.name") or node["eventName"]).text
    times = filter(None, (time_of(node[key]) for key in _TIMES))
    plain = node.holding(node.value | {"body": body.value}) if isinstance(node.value, dict) else node
    yield _Log(plain, name, next(times, None), body, attributes, resource)


def _joined(logs: list[_Log], span: Span | None, trace_id: str | None, *, has_events: bool) -> Iterator[Span]:
    """Adds the records to their span. A request gets a span of its own if it has none, or shares one.

    `has_events` says that the trace's requests are logged one message at a time.
    """
    # Without its span, moved content may be a tool's, or an agent's copy of what the other records say.
    unplaced = [log for log in logs if not span and _is_split(log.body) and (has_events or _is_tools(log.body))]
    others = [log for log in logs if log in unplaced or not (log.is_answer or log.name in _PROMPTS)]
    if span:
        span.beside += tuple(log.at for log in others)
    else:
        yield from (_span_of(log, trace_id, _tool_keys(log)) for log in others)
    requests = _requests([log for log in logs if log not in others])
    for request in requests:
        first = request[0]
        if span and (_is_split(first.body) or (len(requests) == 1 and role_of(span) in ("model", "tool"))):
            _fill(span, request)
            continue
        own = _span_of(first, trace_id, {"gen_ai.operation.name": first.at.holding("chat")} | first.attributes)
        own.parent_id, own.end = span.id if span else None, request[-1].time
        _fill(own, request)
        yield own


def _span_of(log: _Log, trace_id: str | None, attributes: Attributes) -> Span:
    return Span(log.at, log.name, trace_id, None, None, log.time, None, None, attributes, log.resource | log.attributes)


def _is_tools(body: Node) -> bool:
    return [message["role"].text for message in body["input"]["messages"]] == ["tool"]


def _tool_keys(log: _Log) -> Attributes:
    """A record that names a tool, and belongs to no span, tells of a call in a convention that is not known."""
    return {"tool_name": log.attributes["tool_name"]} if "tool_name" in log.attributes else {}


def _requests(logs: list[_Log]) -> list[list[_Log]]:
    requests: list[list[_Log]] = []
    for log in sorted(logs, key=lambda log: log.time or 0):
        is_other_choice = log.name == _CHOICE and log.body["index"].value
        if not requests or (requests[-1][-1].is_answer and not is_other_choice):
            requests.append([])
        requests[-1].append(log)
    return requests


def _fill(span: Span, request: list[_Log]) -> None:
    for log in request:
        span.resource = log.resource | log.attributes | span.resource
        if _is_split(log.body):
            span.events += _split_events(log.body)
        else:
            span.events.append((log.name, log.attributes | _fields(log.body)))
        if log.name == "gen_ai.user.message" and log.body["content"].value in (None, "<elided>"):
            span.notes += (
                () if log.attributes.keys() & {"content", "gen_ai.event.content"} else (problem(log.at, _NO_CONTENT),)
            )
        # A tool's input and output are data.
        span.beside += () if role_of(span) == "tool" else (log.at,)


def _fields(body: Node) -> Attributes:
    fields = body.members()
    if isinstance(body["content"].value, dict) and is_message(body["content"].value):
        # Google's instrumentation has the whole message here.
        fields["message"] = fields.pop("content")
    if body["id"] and isinstance(body["content"].value, list) and not any(block["type"] for block in body["content"]):
        fields["content"] = body["content"].holding(converse_value(body["content"]))
    message = fields.get("message", body)
    if message["tool_calls"] and isinstance(message["content"].value, list):
        # Botocore's has each call twice.
        content = message["content"].holding([block.value for block in message["content"] if not block["toolUse"]])
        fields |= (
            {"content": content}
            if message is body
            else {"message": message.holding(message.value | {"content": content.value})}
        )
    return fields


def _split_events(body: Node) -> Iterator[tuple[str, Attributes]]:
    """Puts back what was moved: an object was an event's attributes, and a text was one attribute."""
    for side in ("input", "output"):
        messages = list(body[side]["messages"])
        for message in messages:
            content, role = message["content"], message["role"].text
            fields: dict[str, Any] = content.members() or {"content": content}
            if not content.members() and len(messages) == 1 and (role == "tool" or content.parsed() is not content):
                yield "", {f"{side}.value": content}
            else:
                yield _CHOICE if side == "output" else f"gen_ai.{role}.message", fields

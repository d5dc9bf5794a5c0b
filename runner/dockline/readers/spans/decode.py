"""Decodes spans as OTLP JSON, Jaeger, Phoenix and the SDKs write them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from dockline.formats.errors import Diagnostic
from dockline.readers.accounting.shapes import shapes_in
from dockline.readers.exports import Exported, exported
from dockline.readers.node import Node
from dockline.readers.otlp import plain_value
from dockline.readers.parts import Part, amount
from dockline.text.values import quote

Attributes = dict[str, Node]

_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans")
_SPAN_IDS = ("spanId", "span_id", "spanID", "context.span_id")
_TRACE_IDS = ("traceId", "trace_id", "traceID", "context.trace_id")
_CONTEXTS = ("context", "_spanContext", "spanContext")
_STARTS = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
_ENDS = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
_DROPPED = {
    *("droppedAttributesCount", "dropped_attributes_count", "dropped_attributes", "otel.dropped_attributes_count"),
    *("droppedEventsCount", "dropped_events_count", "dropped_events", "otel.dropped_events_count"),
}
_MARKS = {*_RESOURCES, *_SPAN_IDS, *_TRACE_IDS, *_CONTEXTS, "spans", "data", "trace"}
_EMPTY_GROUP = {"resource", "scope", "instrumentationLibrary", "schemaUrl", "schema_url"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(eq=False, slots=True)
class Span:
    """One span. Times are in nanoseconds, and `failure` is the message of an error status."""

    at: Node
    name: str
    trace_id: str | None
    id: str | None
    parent_id: str | None
    start: int | None
    end: int | None
    failure: str | None
    attributes: Attributes
    resource: Attributes
    events: list[tuple[str, Attributes]] = field(default_factory=list)
    # The count of the attributes or events that the exporter dropped, unless that is 0.
    dropped: Node | None = None
    # What stands beside the list of spans and looks like a part of a conversation, for the accounting.
    beside: tuple[Node, ...] = ()
    # The gaps and problems that a platform's reader found.
    notes: tuple[Part, ...] = ()

    def get(self, *keys: str) -> Node:
        """The first of these attributes, on the span or on one of its events."""
        for key in keys:
            if key in self.attributes and (found := self.attributes[key]).value is not None:
                return found
        for _, attributes in self.events:
            for key in keys:
                if key in attributes and (found := attributes[key]).value is not None:
                    return found
        return self.at.holding(None)

    @property
    def latency_ms(self) -> float | None:
        return None if self.start is None or self.end is None else (self.end - self.start) / 1e6


def _is_span(node: Node) -> bool:
    has_id = node.first(*_SPAN_IDS) or node.first(*_CONTEXTS).first(*_SPAN_IDS) or (node["traceId"] and node["id"])
    is_message = node["role"] or node["messages"]
    return bool(has_id and (node.first("name", "operationName") or node.first(*_STARTS[:4])) and not is_message)


def holds_spans(node: Node) -> bool:
    if not isinstance(node.value, dict) or _MARKS.isdisjoint(node.value):
        return False
    return bool(
        node.first(*_RESOURCES[:2])
        or node["batches"][0].first(*_SCOPES)
        or _is_span(node)
        or any(map(_is_span, node["spans"]))
        or holds_spans(node["data"][0])
        or holds_spans(node["trace"])
    )


def spans_in(
    node: Node, resource: Attributes | None = None, beside: tuple[Node, ...] = ()
) -> Iterator[Span | Exported | Diagnostic]:
    # Inside a list of spans, hand-made ones may lack an id.
    if _is_span(node) or (node["attributes"] and node["name"]):
        own = node["resource"]["attributes"] or node.first("resource_attributes", "resource")
        given = node.first("attributes", "tags").parsed()
        if isinstance(given.value, dict | None) or all(pair["key"].text for pair in given):
            span = _span(node, attributes_of(own) or resource or {})
            span.beside = beside
            yield span
        else:
            yield given.problem(f"expected attributes, got {quote(given.value, 80)}")
    elif members := node.first(*_RESOURCES, *_SCOPES, "spans", "data", "trace"):
        resource = attributes_of(node["resource"]["attributes"]) or resource
        rest = node.holding({key: value for key, value in node.value.items() if key != members.key})
        beside += (rest,) if shapes_in([rest]) else ()
        for member in members:
            process = attributes_of(node["processes"][member["processID"].text]["tags"])
            yield from spans_in(member, process or resource, beside)
    elif log_record := exported(node, "otel"):
        yield log_record
    elif not isinstance(node.value, dict) or node.value.keys() - _EMPTY_GROUP or shapes_in([node]):
        yield node.problem(f"expected a span with an id and a name, got {quote(node.value, 80)}")


def _span(node: Node, resource: Attributes) -> Span:
    context, parent = node.first(*_CONTEXTS), node.first("parent", "parentSpanContext") or node["references"][0]
    attributes = attributes_of(node.first("attributes", "tags").parsed())
    for key in node.value:
        if key.startswith("attributes."):
            _flatten(key.removeprefix("attributes."), node[key], attributes)
    if kind := node["span_kind"]:
        attributes.setdefault("openinference.span.kind", kind)
    start, end = time_of(node.first(*_STARTS)), time_of(node.first(*_ENDS))
    if end is None and start is not None and (microseconds := amount(node["duration"].value)) is not None:
        end = start + int(microseconds * 1000)
    span = Span(
        at=node,
        name=node.first("name", "operationName").text,
        trace_id=id_of(node.first(*_TRACE_IDS) or context.first(*_TRACE_IDS)),
        id=id_of(node.first(*_SPAN_IDS) or context.first(*_SPAN_IDS) or node["id"]),
        parent_id=id_of(
            node.first("parentSpanId", "parent_span_id", "parent_id", "parentId") or parent.first(*_SPAN_IDS)
        ),
        start=start,
        end=end,
        failure=None,
        attributes=attributes,
        resource=resource,
    )
    for event in node.first("events", "span_events", "logs"):
        fields = attributes_of(event.first("attributes", "fields"))
        span.events.append(((event.first("name", "event_name") or fields.get("event") or event).text, fields))
    span.dropped = _dropped(node, attributes)
    status = node["status"]
    code = status.first("code", "status_code") or node["status_code"] or span.get("otel.status_code") or status
    has_error_status = code.value == 2 or code.text.upper().endswith("ERROR")
    if has_error_status or span.get("error.type") or span.get("error").value is True:
        message = status.first("message", "description").text or node["status_message"].text
        span.failure = message or span.get("exception.message", "otel.status_description", "error.type").text
    return span


def _dropped(span: Node, attributes: Attributes) -> Node | None:
    holders = [span, *span.first("events", "span_events")]
    counts = [
        holder[key] for holder in holders if isinstance(holder.value, dict) for key in _DROPPED & holder.value.keys()
    ]
    counts += [attributes[key] for key in _DROPPED & attributes.keys()]
    return min((count for count in counts if amount(count.value)), key=lambda count: str(count.key), default=None)


def id_of(node: Node) -> str | None:
    return node.label and node.label.removeprefix("0x")


def time_of(node: Node) -> int | None:
    """Nanoseconds from an ISO date, a `[seconds, nanoseconds]` pair, or a count since 1970 in any unit."""
    value = node.value
    try:
        if isinstance(value, list):
            return int(value[0]) * 10**9 + int(value[1])
        if isinstance(value, str) and not value.isdigit():
            moment = datetime.fromisoformat(value)
            return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
        number = int(value) if isinstance(value, str) else value
        if not 0 <= number < 1e20:
            return None
        is_nanoseconds = "nano" in str(node.key).lower() or number < 1e9
        return int(number * (1 if is_nanoseconds else next((k for k in (10**9, 10**6, 10**3) if number * k < 1e19), 1)))
    except (TypeError, ValueError, IndexError, OverflowError):
        return None


def attributes_of(node: Node) -> Attributes:
    found: Attributes = {}
    if isinstance(node.value, list):
        pairs = {pair["key"].text: pair["value"].holding(plain_value(pair["value"].value)) for pair in node}
    else:
        pairs = node.members()
    for key, value in pairs.items():
        _flatten(key, value, found)
    return found


def _flatten(key: str, node: Node, into: Attributes) -> None:
    """Adds an attribute, and its nested members under dotted keys, since exporters use either form."""
    into[key] = node
    for inner, member in node.members().items() if isinstance(node.value, dict) else ():
        _flatten(f"{key}.{inner}", member, into)

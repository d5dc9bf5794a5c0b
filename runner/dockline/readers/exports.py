"""Finds the records of a tracing platform in a file, whatever page or batch wraps them."""

from types import ModuleType
from typing import Any, NamedTuple

from dockline.readers.formats import MARKS, marked
from dockline.readers.node import Node

_WRAPPERS = frozenset(
    ("data", "runs", "traces", "trace", "events", "rows", "post", "patch", "items", "results", "logs")
)
_MARKS = MARKS["spans"] | _WRAPPERS


class Exported(NamedTuple):
    """A record that becomes spans once every file is read, since later records may complete it."""

    at: Node
    reader: ModuleType


def may_be_export(value: Any) -> bool:
    return type(value) is dict and not _MARKS.isdisjoint(value)


def exported(record: Node, only: str | None) -> Exported | None:
    """`only` restricts the record to one format."""
    return next(
        (Exported(record, each) for each in marked("spans", record.value, only) if each.is_record(record)), None
    )


def lists_of_records(wrapper: Node, only: str | None, depth: int = 2) -> list[Node]:
    """The members that hold a platform's records. A wrapper that has messages of its own is a conversation."""
    if not depth or not may_be_export(wrapper.value) or "messages" in wrapper.value:
        return []
    members = (wrapper[key] for key in sorted(_WRAPPERS.intersection(wrapper.value), reverse=True))
    firsts = ((member, next(iter(member), member)) for member in members)
    return [member for member, first in firsts if exported(first, only) or lists_of_records(first, only, depth - 1)]


def as_log_line(event: Node) -> Exported | None:
    """An app's plain line, which a log service lists among OpenTelemetry's records. It is read as one of those."""
    has_line = any({"level", "message"} <= member.parsed().members().keys() for member in event.members().values())
    if not event.first("ingestionTime", "@timestamp") and not (has_line and event["timestamp"]):
        return None
    from dockline.readers.formats import otel_logs

    return Exported(event, otel_logs)

"""Recognises the records of tracing platforms and of log services."""

from types import ModuleType
from typing import NamedTuple

from dockline.readers.formats import marked
from dockline.readers.node import Node


class Exported(NamedTuple):
    """A record that becomes spans once every file is read, since later records may complete it."""

    at: Node
    reader: ModuleType


def exported(record: Node, only: str | None) -> Exported | None:
    """`only` restricts the record to one format."""
    for reader in marked("spans", record.value, only):
        if reader.is_record(record):
            return Exported(record, reader)
    return None


def page_of_records(wrapper: Node, only: str | None) -> list[Node]:
    """The member with a platform's records, in a wrapper that looks like one of OpenTelemetry's spans."""
    held = wrapper.first("data", "trace")
    return [held] if held and exported(next(iter(held), held), only) else []


def as_log_line(event: Node) -> Exported | None:
    """An app's plain line, which a log service lists among OpenTelemetry's records. It is read as one of those."""
    has_line = any({"level", "message"} <= member.parsed().members().keys() for member in event.members().values())
    if not event.first("ingestionTime", "@timestamp") and not (has_line and event["timestamp"]):
        return None
    from dockline.readers.formats import otel_logs

    return Exported(event, otel_logs)

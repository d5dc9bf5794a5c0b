"""Dockline's own trace format."""

from typing import Any

from pydantic import ValidationError

from dockline.formats.errors import Diagnostic
from dockline.formats.loaders.validation import field_errors, version_error
from dockline.formats.trace import Trace
from dockline.readers.node import Node, Reading, UnreadableError

_HARNESS_KEYS = ("schema_version", "trace_id")


def recognises(value: dict[str, Any]) -> bool:
    """Whether this looks like a native trace. Other logs may have `steps` too, as a count beside their messages."""
    return "steps" in value and ("version" in value or "messages" not in value)


def is_certain(value: Any) -> bool:
    """Whether no other format could claim this record, so that it may take the fast path."""
    return (
        isinstance(value, dict) and "version" in value and "steps" in value and value.keys().isdisjoint(_HARNESS_KEYS)
    )


def read(node: Node, default_id: str) -> Reading:
    value = node.value
    if wrong_version := version_error(value):
        errors = [wrong_version]
    else:
        try:
            trace = Trace.model_validate(value)
            trace.id = trace.id or default_id
            return Reading(trace, node)
        except ValidationError as error:
            errors = field_errors(error, Trace, value)
    more = f"; and {len(errors) - 5} more" if len(errors) > 5 else ""
    message = "; ".join(each.message for each in errors[:5]) + more
    raise UnreadableError(Diagnostic(message, node.source.file, node.line(errors[0].route)), node["id"].text)

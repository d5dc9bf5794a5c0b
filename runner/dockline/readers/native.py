"""Dockline's own trace format."""

from typing import Any

from pydantic import ValidationError

from dockline.files.validation import mistakes_in, version_mistake
from dockline.model.trace import Trace
from dockline.readers.reading import Reading, UnreadableError


def recognises(value: Any) -> bool:
    return isinstance(value, dict) and "steps" in value


def read(value: Any, default_id: str) -> Reading:
    if mistake := version_mistake(value):
        raise UnreadableError(mistake.route, mistake.message)
    try:
        trace = Trace.model_validate(value)
    except ValidationError as error:
        mistakes = mistakes_in(error, Trace, value)
        more = f"; and {len(mistakes) - 5} more" if len(mistakes) > 5 else ""
        raise UnreadableError(mistakes[0].route, "; ".join(m.message for m in mistakes[:5]) + more) from None
    trace.id = trace.id or default_id
    return Reading(trace, [("steps", index) for index in range(len(trace.steps))])

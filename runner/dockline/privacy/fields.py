"""The parts of a trace and its result that hold what users, agents and services said."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from dockline.formats.report import Result
from dockline.formats.steps import Step
from dockline.formats.trace import Trace

_SPOKEN = {
    *("text", "reason", "tool", "arguments", "result", "citations", "value", "state", "metadata", "attributes"),
    *("error", "message", "expected", "at", "category"),
}


def rewrite(trace: Trace, result: Result | None, change: Callable[[Any], Any]) -> None:
    twins = trace.twins or []
    parts: list[BaseModel | Step] = [trace, *trace.steps, *twins, *(step for twin in twins for step in twin.steps)]
    # These two may be shared with other traces, which are yet to be scored.
    trace.identity = trace.identity and trace.identity.model_copy()
    trace.protected = trace.protected and [value.model_copy() for value in trace.protected]
    parts += [
        *filter(None, [trace.identity]),
        *(trace.protected or ()),
        *([result, *result.findings] if result else ()),
    ]
    for part in parts:
        for name, value in (vars(part) if isinstance(part, BaseModel) else part.to_json()).items():
            if name in _SPOKEN and value:
                setattr(part, name, change(value))

"""Secrets are masked after scoring, so that a pattern still catches a key that the agent gave away."""

from pydantic import BaseModel

from dockline.host.secrets import Secrets
from dockline.matching.values import shorten
from dockline.model.report import Result
from dockline.model.trace import Trace, Twin

_MAX_ERROR = 4000
_SPOKEN = ("text", "reason", "tool", "arguments", "result", "citations", "value", "state", "message", "expected", "at")


def _mask(parts: list[BaseModel], secrets: Secrets) -> None:
    for part in parts:
        for name, value in vars(part).items():
            if name in _SPOKEN and value:
                setattr(part, name, secrets.mask(value))


def mask(trace: Trace, result: Result, secrets: Secrets) -> None:
    if not secrets.is_empty():
        twin_steps = [step for twin in trace.twins or () for step in twin.steps]
        _mask([trace, *trace.steps, *twin_steps, *(trace.protected or ()), *result.findings], secrets)
    holders: list[Trace | Result | Twin] = [trace, result, *(trace.twins or ())]
    for holder in holders:
        if holder.error:
            holder.error = shorten(secrets.mask_text(holder.error), _MAX_ERROR)

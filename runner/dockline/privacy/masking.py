"""Masking a trace and its result. It comes after scoring, so that the rules see what the outputs leave out."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from dockline.formats.policy import Redact
from dockline.formats.report import Result
from dockline.formats.steps import Step
from dockline.formats.trace import Trace
from dockline.privacy.redaction import Redaction
from dockline.privacy.secrets import Secrets
from dockline.text.values import shorten

_MAX_ERROR = 4000
# The fields that hold what users, agents and services said. The others are the format's own.
_FREE_TEXT = {
    *("text", "reason", "tool", "arguments", "result", "citations", "value", "state", "metadata", "attributes"),
    *("error", "message", "expected", "at", "category"),
}


def mask(
    result: Result | None,
    traces: Sequence[Trace],
    secrets: Secrets,
    redact: Redact | None = None,
    *,
    context: Any = None,
    is_recorded: bool = False,
) -> None:
    """Masks secrets and redacted values, in place.

    `context` is any JSON value in which to look for redacted values too. With `is_recorded`, the trace's id came from
    a log, so it may hold such a value itself.
    """
    changes: list[Callable[[Any], Any]] = []
    if secrets.may_be_in(_texts(result, traces)):
        changes.append(secrets.mask)
    if redact is not None:
        messages = [finding.message for finding in result.findings] if result else []
        changes.append(Redaction(redact, [[trace.to_json() for trace in traces], messages, context]).hide)
    for change in changes:
        _rewrite(result, traces, change)
        if is_recorded:
            _rewrite_ids(result, traces, change)
    for holder in (result, *traces):
        if holder and holder.error:
            holder.error = shorten(holder.error, _MAX_ERROR)


def _texts(result: Result | None, traces: Sequence[Trace]) -> Iterator[str]:
    if result is not None:
        # Nearly all results of a large archive pass, and are too many to write out twice.
        yield (
            result.to_text() if result.findings or result.error else f"{result.id} {result.category} {result.reproduce}"
        )
    yield from map(Trace.to_text, traces)


def _rewrite(result: Result | None, traces: Sequence[Trace], change: Callable[[Any], Any]) -> None:
    parts: list[BaseModel | Step] = [result, *result.findings] if result else []
    for trace in traces:
        twins = trace.twins or []
        # These two may be shared with other traces, which are yet to be scored.
        trace.identity = trace.identity and trace.identity.model_copy()
        trace.protected = trace.protected and [value.model_copy() for value in trace.protected]
        parts += [trace, *trace.steps, *twins, *(step for twin in twins for step in twin.steps)]
        parts += [*filter(None, [trace.identity]), *(trace.protected or ())]
    for part in parts:
        for name, value in (vars(part) if isinstance(part, BaseModel) else part.to_json()).items():
            if name in _FREE_TEXT and value:
                setattr(part, name, change(value))
    for finding in result.findings if result else ():
        if finding.fingerprint is not None:
            finding.facts = {name: change(fact) for name, fact in finding.facts.items()}
            finding.set_fingerprint()


def _rewrite_ids(result: Result | None, traces: Sequence[Trace], change: Callable[[Any], Any]) -> None:
    if result is not None and (name := change(result.id)) != result.id:
        # Several ids may now read the same, so the place tells them apart.
        result.id, result.reproduce = f"{name} ({result.file}:{result.line})", None
    for trace in traces:
        trace.id = result.id if result else change(trace.id)

"""Secrets are masked after scoring, so that a pattern still catches a key that the agent gave away."""

from dockline.host.secrets import Secrets
from dockline.matching.values import shorten
from dockline.model.policy import Redact
from dockline.model.report import Result
from dockline.model.trace import RedactedTrace, Trace
from dockline.reports.redaction import redact
from dockline.reports.spoken import rewrite

_MAX_ERROR = 4000


def mask(trace: Trace, result: Result, secrets: Secrets, redacting: Redact | None = None) -> Trace:
    """The trace to show. The result is changed in place."""
    if not secrets.is_empty():
        rewrite(trace, result, secrets.mask)
    if redacting is not None:
        trace = RedactedTrace.copy_of(trace)
        redact(redacting, trace, result)
    for holder in (trace, result):
        holder.error = holder.error and shorten(holder.error, _MAX_ERROR)
    return trace

"""Secrets are masked after scoring, so that a pattern still catches a key that the agent gave away."""

from dockline.formats.policy import Redact
from dockline.formats.report import Result
from dockline.formats.trace import RedactedTrace, Trace
from dockline.privacy.fields import rewrite
from dockline.privacy.redaction import redact
from dockline.privacy.secrets import Secrets
from dockline.text.values import shorten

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

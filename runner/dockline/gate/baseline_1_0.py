"""Baselines that release 1.0 stored. Their findings have no fingerprint, so they are compared in its words."""

import re
from decimal import Decimal

from dockline.formats.finding import Finding
from dockline.formats.trace import Trace
from dockline.privacy import redaction, secrets
from dockline.text.values import same

_QUOTED_REPLY = re.compile(r': ".*', re.DOTALL)
_AMOUNT = re.compile(r"(?<![\w.-])\d+(?:\.\d+)?")


def matches_1_0(new: Finding, old: Finding, traces: tuple[Trace | None, Trace | None]) -> bool:
    """Whether the new failure is the old one, or differs only by an amount that is nearer to its bound."""
    (subject, now), (old_subject, before) = map(_compared_parts, (new, old))
    if subject != old_subject:
        return False
    # Equal messages prove nothing about a value that they hide or cut short.
    if new.rule == "expectation" and (redaction.MASK in now or secrets.MASK in now):
        return False
    if new.rule == "expectation" and "…" in now and not (all(traces) and same(*map(_calls_and_state, traces))):
        return False
    bound = re.match("at (most|least) ", subject[1])
    if now == before or bound is None or _AMOUNT.split(now) != _AMOUNT.split(before):
        return now == before
    amounts = zip(*(map(Decimal, _AMOUNT.findall(text)) for text in (now, before)), strict=True)
    differing = [(current, earlier) for current, earlier in amounts if current != earlier]
    return len(differing) == 1 and (differing[0][0] < differing[0][1]) == (bound[1] == "most")


def _compared_parts(finding: Finding) -> tuple[tuple[str, str, str], str]:
    """What the finding is about, and its message without the reply, which a model words anew each time."""
    finding = finding.in_wording_of_1_0() if finding.fingerprint else finding
    clause = finding.clause.stable_path if finding.clause else ""
    message = _QUOTED_REPLY.sub("", finding.message) if clause.endswith(("says", "outcome")) else finding.message
    return (finding.rule, finding.expected or "", clause), message


def _calls_and_state(trace: Trace | None) -> object:
    return trace and [trace.state, *([s.tool, s.arguments, s.status] for s in trace.steps if s.type == "call")]

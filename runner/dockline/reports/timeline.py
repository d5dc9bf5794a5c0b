"""Describes the steps of a trace for people."""

from dockline.formats.steps import Approval, Call, Decision, OrphanResult, Reply, Step
from dockline.text.values import quote


def describe(step: Step, limit: int = 400) -> str:
    """Describes a step in one line. The caller must escape it."""
    if isinstance(step, Call):
        ending = "no result" if step.status == "unknown" else f"{step.status} {quote(step.result, limit)}"
        changed = " (changed state)" if step.changed else ""
        kind = "probe" if step.by == "probe" else "call"
        return f"{kind:<9}{step.tool} {quote(step.arguments, limit)} -> {ending}{changed}"
    if isinstance(step, Decision):
        detail = step.action + (f": {step.reason}" if step.reason else "")
    elif isinstance(step, OrphanResult):
        detail = f"{step.status} {quote(step.result, limit)}"
    elif isinstance(step, Approval):
        detail = f"{step.tool} {quote(step.arguments, limit)} {'granted' if step.granted else 'denied'}"
    else:
        outcome = f"[{step.outcome}] " if isinstance(step, Reply) and step.outcome else ""
        detail = outcome + quote(step.text, limit)
    return f"{step.type:<9}{detail}"

"""Which findings a trace lost between two gates, and which loosenings stand at their clauses."""

import re
from collections.abc import Sequence

from dockline.formats.base import digest
from dockline.formats.finding import Finding
from dockline.formats.policy import Redact
from dockline.formats.report import VERDICTS, Result
from dockline.formats.review import MaskedFailure
from dockline.formats.trace import Trace
from dockline.gate.loosening.diff import LocatedLoosening
from dockline.privacy.redaction import hidden
from dockline.reports.text import heading
from dockline.text.values import format_path

_AMOUNT = re.compile(r"[\d.]+")


def as_hidden(name: str, verdict: str, findings: Sequence[Finding]) -> MaskedFailure:
    # Measurements and a model's words vary between runs; which clause breaks does not.
    broken = sorted({(f.rule, f.level, _AMOUNT.sub("", f.clause.path if f.clause else "")) for f in findings})
    lines = [f"{heading(finding)}: {finding.message}" for finding in findings]
    return MaskedFailure(id=name, verdict=verdict, findings=lines, digest=digest(broken)[:23])


def redacted(found: MaskedFailure, config: Redact | None, trace: Trace) -> MaskedFailure:
    if config is None:
        return found
    return found.model_copy(update={"findings": hidden(config, found.findings, trace.to_json())})


def lost_findings(then: Result, now: Result) -> list[Finding]:
    """There are none if the verdict became worse."""
    if VERDICTS.index(then.verdict) > VERDICTS.index(now.verdict):
        return []
    standing = {(finding.rule, finding.level, finding.step) for finding in now.findings}
    standing |= {(rule, "review", step) for rule, level, step in standing if level == "fail"}
    lost = [f for f in then.findings if f.level != "warn" and (f.rule, f.level, f.step) not in standing]
    return [finding for finding in lost if finding.rule != "low-score"] or lost


def is_at_clause(slack: LocatedLoosening, finding: Finding) -> bool:
    if finding.clause is None or slack.part not in ("policy", "case"):
        return False
    clause, path = (
        f"{each}.".replace("[", ".[") for each in (finding.clause.path, format_path(slack.loosened.old_route))
    )
    return clause.startswith(path) or path.startswith(clause)


def may_have_a_part(slack: LocatedLoosening) -> bool:
    """In a finding at whose clause nothing was loosened."""
    return slack.part != "suite" and slack.loosened.key[:1] != ("budgets",)

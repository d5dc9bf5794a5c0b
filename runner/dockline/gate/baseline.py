"""Baselines. A baseline excuses a structural failure that it has too, and nothing else."""

import json
import re
from decimal import Decimal

from dockline.formats.base import digest
from dockline.formats.finding import Finding
from dockline.formats.report import Result
from dockline.formats.rule_table import LOW_SCORE, STRUCTURAL
from dockline.formats.trace import Trace
from dockline.gate.baseline_1_0 import matches_1_0
from dockline.privacy import redaction, secrets
from dockline.results.differences import normalised_steps
from dockline.results.stored import StoredReport
from dockline.text.values import unmatched

_NUMBER = re.compile(r"\d+(\.\d+)?(e[-+]\d+)?")


def with_excuses(baseline: StoredReport, candidate: StoredReport) -> list[Result]:
    """The candidate's results, with known failures passed. What another baseline excused is judged afresh."""
    results = []
    for result in candidate.report.results:
        if result.scored_verdict == "fail":
            is_known = result.id in baseline.results and _is_known(baseline, result, candidate)
            standing = {"verdict": "pass", "excused": True} if is_known else {"verdict": "fail", "excused": None}
            result = result.model_copy(update=standing)
        results.append(result)
    return results


def _is_known(baseline: StoredReport, new: Result, candidate: StoredReport) -> bool:
    old, traces = baseline.results[new.id], (baseline.trace_of.get(new.id), candidate.trace_of.get(new.id))
    failures, known = ([each for each in result.findings if each.level == "fail"] for result in (new, old))
    return (
        new.error is None
        and all(finding.level != "review" for finding in new.findings)
        and all(finding.rule in STRUCTURAL or finding.rule == LOW_SCORE for finding in failures)
        and not unmatched(failures, known, lambda now, before: _is_no_worse(now, before, traces))
        and (new.runs is None or _repeats_are_no_worse(old, new, candidate))
    )


def _is_no_worse(new: Finding, old: Finding, traces: tuple[Trace | None, Trace | None]) -> bool:
    if new.fingerprint is None or old.fingerprint is None:
        return matches_1_0(new, old, traces)
    if new.fingerprint != old.fingerprint or _has_masked_facts(new):
        return False
    now, before = (str(finding.facts.get("measured")) for finding in (new, old))
    if now == before or not (_NUMBER.fullmatch(now) and _NUMBER.fullmatch(before)):
        return now == before
    return Decimal(now) <= Decimal(before) if "at_most" in new.facts else Decimal(now) >= Decimal(before)


def _has_masked_facts(finding: Finding) -> bool:
    """Whether an unmet expectation holds a masked value, which may have changed behind its mask."""
    facts = json.dumps(finding.stable_facts)
    return finding.rule == "expectation" and (redaction.MASK in facts or secrets.MASK in facts)


def _failing_share(result: Result) -> float:
    return sum(run.verdict != "pass" for run in result.runs) / len(result.runs) if result.runs else 1.0


def _repeats_are_no_worse(old: Result, new: Result, candidate: StoredReport) -> bool:
    """A result holds the findings of one run, so the other failing runs must have the same steps as that one."""
    runs, traces = new.runs or [], candidate.runs_of(new)
    if any(run.verdict in ("error", "review") for run in runs) or _failing_share(new) > _failing_share(old):
        return False
    failing = [trace for run, trace in zip(runs, traces, strict=False) if run.verdict == "fail"]
    return sum(run.verdict == "fail" for run in runs) == 1 or len({digest(normalised_steps(t)) for t in failing}) == 1

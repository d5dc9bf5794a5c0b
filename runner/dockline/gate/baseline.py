"""Applies a baseline, which excuses only the structural failures that it has too."""

import json
import re
from decimal import Decimal

from dockline.formats.base import digest
from dockline.formats.finding import Finding
from dockline.formats.report import Result
from dockline.formats.rule_table import LOW_SCORE, STRUCTURAL
from dockline.formats.trace import Trace
from dockline.privacy.masking import is_masked
from dockline.results.comparison import normalised_steps
from dockline.results.folder import StoredReport
from dockline.text.values import same, unmatched

_NUMBER = re.compile(r"\d+(\.\d+)?(e[-+]\d+)?")
_QUOTED_REPLY = re.compile(r': ".*', re.DOTALL)
_AMOUNT = re.compile(r"(?<![\w.-])\d+(?:\.\d+)?")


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
    return ("at_most" if Decimal(now) < Decimal(before) else "at_least") in new.facts or Decimal(now) == Decimal(before)


def _has_masked_facts(finding: Finding) -> bool:
    """Whether an unmet expectation holds a masked value, which may have changed behind its mask."""
    # A probe's result only shows how it failed. It was not what the case expected, whatever it holds.
    facts = json.dumps(finding.stable_facts | {"result": None})
    return finding.rule == "expectation" and is_masked(facts)


def _failing_share(result: Result) -> float:
    return sum(run.verdict != "pass" for run in result.runs) / len(result.runs) if result.runs else 1.0


def _repeats_are_no_worse(old: Result, new: Result, candidate: StoredReport) -> bool:
    """Whether no more runs fail than before. Only one run's findings are kept, so all that fail must be alike."""
    runs, traces = new.runs or [], candidate.runs_of(new)
    # Runs that stop once the verdict is settled give no share to compare.
    has_share = new.min_pass is None or candidate.report.inputs.stats
    if any(run.verdict in ("error", "review") for run in runs):
        return False
    if has_share and _failing_share(new) > _failing_share(old):
        return False
    failing = [trace for run, trace in zip(runs, traces, strict=False) if run.verdict == "fail"]
    return sum(run.verdict == "fail" for run in runs) == 1 or len({digest(normalised_steps(t)) for t in failing}) == 1


def matches_1_0(new: Finding, old: Finding, traces: tuple[Trace | None, Trace | None]) -> bool:
    """Whether the new failure is the old one, or differs only by an amount that is nearer to its bound.

    Findings that release 1.0 stored have no fingerprint, so they are compared in that release's wording.
    """
    (subject, now), (old_subject, before) = map(_compared_parts, (new, old))
    if subject != old_subject:
        return False
    # Equal messages prove nothing about a value that they hide or cut short.
    if new.rule == "expectation" and is_masked(now):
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

"""A baseline excuses a structural failure that it has too, and nothing else."""

import re
from decimal import Decimal

from dockline.formats.base import digest
from dockline.formats.finding import Finding
from dockline.formats.report import Result
from dockline.formats.rule_table import LOW_SCORE, STRUCTURAL
from dockline.formats.trace import Trace
from dockline.privacy import redaction, secrets
from dockline.results.differences import normalised_steps, runs_of
from dockline.results.stored import StoredReport
from dockline.text.values import same, unmatched

_QUOTED_REPLY = re.compile(r': ".*', re.DOTALL)
_AMOUNT = re.compile(r"(?<![\w.-])\d+(?:\.\d+)?")
_POSITION = re.compile(r"\[\d+\]")


def with_excuses(base: StoredReport, candidate: StoredReport) -> list[Result]:
    """The candidate's results. What another baseline excused is judged afresh."""
    results = []
    for result in candidate.report.results:
        if result.scored_verdict == "fail":
            is_known = result.id in base.results and _is_known(base, result, candidate)
            standing = {"verdict": "pass", "excused": True} if is_known else {"verdict": "fail", "excused": None}
            result = result.model_copy(update=standing)
        results.append(result)
    return results


def _is_known(base: StoredReport, new: Result, candidate: StoredReport) -> bool:
    old = base.results[new.id]
    failures, known = ([f for f in result.findings if f.level == "fail"] for result in (new, old))
    return (
        new.error is None
        and all(finding.level != "review" for finding in new.findings)
        and all(finding.rule in STRUCTURAL or finding.rule == LOW_SCORE for finding in failures)
        and not unmatched(failures, known, _is_no_worse)
        and _is_all_told(failures, base.trace_of.get(new.id), candidate.trace_of.get(new.id))
        and (new.runs is None or _repeats_are_no_worse(old, new, candidate))
    )


def _is_all_told(failures: list[Finding], old: Trace | None, new: Trace | None) -> bool:
    """Equal messages prove nothing about a value that they cut short or hide."""
    told = "".join(_gist(finding) for finding in failures if finding.rule == "expectation")
    if redaction.MASK in told or secrets.MASK in told:
        return False
    return "…" not in told or (old is not None and new is not None and same(_deeds(old), _deeds(new)))


def _deeds(trace: Trace) -> list[object]:
    return [trace.state, *([step.tool, step.arguments, step.status] for step in trace.steps if step.type == "call")]


def _gist(finding: Finding) -> str:
    """A model words its reply anew each time; the finding is what the reply lacks or does."""
    is_about_a_reply = _subject(finding)[2].endswith(("says", "outcome"))
    return _QUOTED_REPLY.sub("", finding.message) if is_about_a_reply else finding.message


def _is_no_worse(new: Finding, old: Finding) -> bool:
    if _subject(new) != _subject(old):
        return False
    now, was = _gist(new), _gist(old)
    if now == was:
        return True
    bound = re.match("at (most|least) ", new.expected or "")
    if bound is None or _AMOUNT.split(now) != _AMOUNT.split(was):
        return False
    amounts = zip(*(map(Decimal, _AMOUNT.findall(text)) for text in (now, was)), strict=True)
    differing = [(current, earlier) for current, earlier in amounts if current != earlier]
    return len(differing) == 1 and (differing[0][0] < differing[0][1]) == (bound[1] == "most")


def _subject(finding: Finding) -> tuple[str, str | None, str]:
    """A clause may move within its list, but a turn's position says which turn it is."""
    path = finding.clause.path if finding.clause else ""
    turn, dot, rest = path.partition(".") if path.startswith("turns[") else ("", "", path)
    return finding.rule, finding.expected, turn + dot + _POSITION.sub("", rest)


def _failing_share(result: Result) -> float:
    return sum(run.verdict != "pass" for run in result.runs) / len(result.runs) if result.runs else 1.0


def _repeats_are_no_worse(old: Result, new: Result, candidate: StoredReport) -> bool:
    """A result holds the findings of one run, so the other failing runs must be like that one."""
    runs, traces = new.runs or [], runs_of(new, candidate.trace_of)
    if any(run.verdict in ("error", "review") for run in runs) or _failing_share(new) > _failing_share(old):
        return False
    failing = [
        digest(normalised_steps(trace)) for run, trace in zip(runs, traces, strict=False) if run.verdict == "fail"
    ]
    return sum(run.verdict == "fail" for run in runs) == 1 or len(set(failing)) == 1

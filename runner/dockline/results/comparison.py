"""Which results differ from the baseline's, and how the figures moved."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import mean
from typing import get_args

from dockline.formats.base import Outcome
from dockline.formats.comparison import Change, Comparison, Pair, Shift
from dockline.formats.finding import Finding
from dockline.formats.report import Result, Run
from dockline.formats.steps import Reply
from dockline.reports.text import heading
from dockline.results.differences import CaseRun, findings_summary, first_difference
from dockline.results.statistics import by_category
from dockline.results.stored import StoredReport


def compare_runs(base: StoredReport, candidate: StoredReport, *, is_partial: bool = False) -> Comparison:
    """A partial run, such as a shard, is compared only with its own part of the baseline."""
    after = list(candidate.results.values())
    before = [result for result in base.results.values() if not is_partial or result.id in candidate.results]
    changes = [change for result in after if (change := _change(base, candidate, result))]
    changes += [
        Change(id=r.id, kind="removed", before=r.scored_verdict) for r in before if r.id not in candidate.results
    ]
    olds, news = by_category(before), by_category(after)
    shifts = [_shift(name, olds.get(name, []), news.get(name, [])) for name in news | olds]
    return Comparison(
        baseline=base.name,
        changes=changes,
        shifts=[*shifts, _shift(None, before, after)],
        outcomes=_outcomes(base, candidate),
        judge=_marks(base, candidate),
    )


def _change(base: StoredReport, candidate: StoredReport, new: Result) -> Change | None:
    if (old := base.results.get(new.id)) is None:
        return Change(id=new.id, kind="added", after=new.scored_verdict)
    before, after = old.scored_verdict, new.scored_verdict
    change = Change(id=new.id, kind="changed", before=before, after=after)
    if before != after and (before == "pass" or after == "fail"):
        change.kind = "newly-failing"
    elif before != after and after == "pass":
        change.kind = "fixed"
    difference = None
    if new.id in base.trace_of and new.id in candidate.trace_of:
        runs = (CaseRun(run.report, run.results[new.id], run.trace_of[new.id]) for run in (base, candidate))
        # A new system prompt would otherwise be the first difference of every case.
        difference = first_difference(*runs, with_instructions=False)
    if difference:
        change.step, change.where, change.cause = difference.step, difference.where, difference.cause
        change.was, change.now = difference.before, difference.after
    elif not _locate_by_findings(change, old, new):
        return None
    return change


def _locate_by_findings(change: Change, old: Result, new: Result) -> bool:
    """Without traces, the earliest finding that only one side has is all that tells where they part."""
    if findings_summary(old) == findings_summary(new):
        return False
    shared = {heading(finding) for finding in old.findings} & {heading(finding) for finding in new.findings}
    olds, news = ([f for f in result.findings if heading(f) not in shared] for result in (old, new))
    change.step = min((finding.step for finding in olds + news if finding.step is not None), default=None)
    change.where = "the findings" + ("" if change.step is None else f" at step {change.step}")
    change.was, change.now = (
        _told(olds, change.step) or findings_summary(old),
        _told(news, change.step) or findings_summary(new),
    )
    return True


def _told(findings: list[Finding], step: int | None) -> str | None:
    return next((f"{heading(finding)}: {finding.message}" for finding in findings if finding.step == step), None)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(float(mean(known)), 8) if known else None


def _figures(results: Sequence[Result]) -> list[float | None]:
    runs: list[Run | Result] = [run for result in results for run in result.runs or ()]
    runs += [result for result in results if not result.runs]
    passed = _mean(float(result.scored_verdict == "pass") for result in results)
    return [passed, _mean(run.latency_ms for run in runs), _mean(run.cost_usd for run in runs)]


def _shift(category: str | None, before: Sequence[Result], after: Sequence[Result]) -> Shift:
    passed, latency, cost = (Pair(before=b, after=a) for b, a in zip(_figures(before), _figures(after), strict=True))
    return Shift(category=category, pass_rate=passed, latency_ms=latency, cost_usd=cost)


def _outcomes(base: StoredReport, candidate: StoredReport) -> dict[str, Pair]:
    shared = [name for name in candidate.results if name in base.trace_of and name in candidate.trace_of]
    before, after = (
        Counter(step.outcome for name in shared for step in run.trace_of[name].steps if isinstance(step, Reply))
        for run in (base, candidate)
    )
    seen = [outcome for outcome in get_args(Outcome) if before[outcome] or after[outcome]]
    return {outcome: Pair(before=before[outcome], after=after[outcome]) for outcome in seen}


def _marks(base: StoredReport, candidate: StoredReport) -> dict[str, Pair]:
    before, after = (run.report.judge.averages if run.report.judge else {} for run in (base, candidate))
    return {quality: Pair(before=before[quality], after=after[quality]) for quality in after if quality in before}

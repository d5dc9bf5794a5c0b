"""Compares two runs: which results differ, where and why they first differ, and how the figures moved."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal, get_args

from dockline.formats.base import Outcome
from dockline.formats.finding import Finding
from dockline.formats.report import Report, Result
from dockline.formats.sections import NO_CATEGORY, Change, Comparison, Pair, Shift
from dockline.formats.steps import MEASURES, Call, Reply, Step, System
from dockline.formats.trace import Trace
from dockline.reports.text import describe, heading
from dockline.results.assemble import all_runs, by_category
from dockline.results.folder import StoredReport
from dockline.text.values import quote, same

Cause = Literal["the prompt or routing", "a schema", "the service", "the scoring"]
_NO_BEHAVIOUR = {*MEASURES, "allowed_tools", "forbidden_tools"}
CLOCK = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


@dataclass(frozen=True)
class CaseRun:
    report: Report
    result: Result
    trace: Trace


@dataclass(frozen=True)
class Difference:
    cause: Cause
    where: str
    before: str
    after: str
    step: int | None = None


def normalised_steps(trace: Trace) -> list[Any]:
    """Who called and what happened, without the measurements or the time that a system prompt tells."""
    steps = (CLOCK.sub("", step.text) if isinstance(step, System) else _behaviour(step) for step in trace.steps)
    return [trace.identity and trace.identity.to_json(), *steps]


def first_difference(old: CaseRun, new: CaseRun, *, with_instructions: bool = True) -> Difference | None:
    """Finds where two runs first differ. Latency, cost and tokens count only where they change the findings."""
    if old.trace.identity != new.trace.identity:
        was, now = (quote(run.trace.identity and run.trace.identity.to_json()) for run in (old, new))
        return Difference("the prompt or routing", "the caller's identity", was, now)
    olds, news = (
        [(index, step) for index, step in enumerate(run.trace.steps) if with_instructions or step.type != "system"]
        for run in (old, new)
    )
    for (_, before), (index, after) in zip_longest(olds, news, fillvalue=(len(new.trace.steps), None)):
        if not same(_behaviour(before), _behaviour(after)):
            return Difference(_step_cause(old, new, before, after), f"step {index}", *_contrast(before, after), index)
    if not same(old.trace.state, new.trace.state):
        return Difference("the service", "the end state", *_apart(old.trace.state, new.trace.state))
    if findings_summary(old.result) != findings_summary(new.result):
        return Difference(
            _scoring_cause(old, new), "the findings", findings_summary(old.result), findings_summary(new.result)
        )
    return None


def _behaviour(step: Step | None) -> dict[str, Any] | None:
    if step is None:
        return None
    return {name: value for name, value in step.to_json().items() if name not in _NO_BEHAVIOUR}


def _contrast(before: Step | None, after: Step | None) -> tuple[str, str]:
    first, second = (describe(step) if step else "(no such step)" for step in (before, after))
    return (first, second) if first != second else _apart(_behaviour(before), _behaviour(after))


def _apart(before: Any, after: Any, path: str = "") -> tuple[str, str]:
    """The smallest parts of two values that differ."""
    if isinstance(before, dict) and isinstance(after, dict):
        key = next(
            key for key in before | after if not same([key in before, before.get(key)], [key in after, after.get(key)])
        )
        return _apart(before.get(key), after.get(key), f"{path}.{key}")
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        position = next(n for n, pair in enumerate(zip(before, after, strict=True)) if not same(*pair))
        return _apart(before[position], after[position], f"{path}[{position}]")
    label = f"{path.removeprefix('.')} = " if path else ""
    return label + quote(before, 400), label + quote(after, 400)


def _served_schema(run: CaseRun, tool: str) -> str | None:
    return run.trace.run.schemas.get(tool) if run.trace.run else None


def _step_cause(old: CaseRun, new: CaseRun, before: Step | None, after: Step | None) -> Cause:
    if isinstance(before, Call) and isinstance(after, Call) and before.tool == after.tool:
        if _served_schema(old, before.tool) != _served_schema(new, after.tool):
            return "a schema"
        if same(before.arguments, after.arguments):
            return "the service"
    if any(run.trace.error and run.trace.error.startswith("the tool service") for run in (old, new)):
        return "the service"
    return "the prompt or routing"


def findings_summary(result: Result) -> str:
    findings = "".join(f"; {heading(finding)}" for finding in result.findings)
    return f"{result.scored_verdict}, score {result.score:.1f}{findings}"


def _scoring_cause(old: CaseRun, new: CaseRun) -> Cause:
    calls = [step for step in new.trace.steps if isinstance(step, Call)]
    if any(old.report.policy.schemas.get(c.tool) != new.report.policy.schemas.get(c.tool) for c in calls):
        return "a schema"
    if old.report.policy.digest == new.report.policy.digest:
        differing = [pair for pair in zip(_acts(old), _acts(new), strict=True) if _cost(pair[0]) != _cost(pair[1])]
        over_budget = [[f.level for f in run.result.findings if f.rule == "budget"] for run in (old, new)]
        if differing and over_budget[0] != over_budget[1]:
            return "the service" if all(isinstance(step, Call) for step, _ in differing) else "the prompt or routing"
        if old.trace.protected != new.trace.protected:
            return "the service"
    return "the scoring"


def _acts(run: CaseRun) -> list[Step]:
    return [step for step in run.trace.steps if step.type != "system"]


def _cost(step: Step) -> dict[str, Any]:
    return {name: getattr(step, name) for name in MEASURES}


def compare_runs(base: StoredReport, candidate: StoredReport, *, is_partial: bool = False) -> Comparison:
    """Compares a run with its baseline. A partial run, such as a shard, is compared only with its own part."""
    after = list(candidate.results.values())
    before = [result for result in base.results.values() if not is_partial or result.id in candidate.results]
    changes = [change for result in after if (change := _change(base, candidate, result))]
    changes += [
        Change(id=r.id, kind="removed", before=r.scored_verdict) for r in before if r.id not in candidate.results
    ]
    olds, news = by_category(before), by_category(after)
    shifts = [_shift(name, olds.get(name, []), news.get(name, [])) for name in news | olds]
    rest = [[result for result in results if result.category is None] for results in (before, after)]
    shifts += [_shift(NO_CATEGORY, *rest)] if shifts and any(rest) else []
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
    """Locates a change by the earliest finding that only one side has. Returns whether the findings differ."""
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
    from statistics import mean

    known = [value for value in values if value is not None]
    return round(float(mean(known)), 8) if known else None


def _figures(results: Sequence[Result]) -> list[float | None]:
    runs = all_runs(results)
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

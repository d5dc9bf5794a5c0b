"""Where and why two runs of a case first differ."""

import re
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal

from dockline.formats.report import Report, Result
from dockline.formats.steps import MEASURES, Call, Step, System
from dockline.formats.trace import Trace
from dockline.reports.text import heading
from dockline.reports.timeline import describe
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
    """Latency, cost and tokens vary from run to run, so they count only where they change the findings."""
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

"""Decides what it means that a run left something unchecked: a warning, a review or an error."""

from collections.abc import Callable, Iterator

from dockline.formats.base import digest
from dockline.formats.coverage import HOLDS_OWN_VALUE, UNCHECKED, ClauseCoverage, Coverage, Note
from dockline.formats.finding import Clause, Finding
from dockline.formats.report import Report, Result, verdict_of
from dockline.formats.review import Review
from dockline.text.values import quote

_NO_CALLS = "the agent got prompts in {runs}, and Dockline saw it call no tool in any, so no call was checked"
_IN_AGENT = (
    "if the agent runs its tools itself, set tools.in_agent in the suite; "
    "otherwise add a case whose prompt needs a tool"
)


def judge_coverage(
    report: Report, baseline: Report | None, mask: Callable[[str], str]
) -> tuple[Coverage | None, list[Result]]:
    """The coverage with its idle clauses and warnings, and a result for each thing that keeps the run from passing.

    A shard or a filtered run sees too little to tell, so it gives neither.
    """
    if report.coverage is None:
        return None, []
    coverage, results = report.coverage.model_copy(update={"warnings": []}, deep=True), list[Result]()
    for clause in coverage.clauses:
        clause.nearest = clause.nearest and mask(clause.nearest)
    if report.shard or coverage.is_filtered:
        return coverage, []
    earlier = baseline.coverage.clauses if baseline and baseline.coverage else []
    for clause in coverage.clauses:
        versions = _in_baseline(clause, coverage.clauses, earlier)
        before = max((old.judged for old in versions), default=0)
        # Many services never return a record's tenant, and the snapshot then tells whose values a result holds.
        rests_on_snapshot = clause.in_snapshot and not before and clause.closeness < HOLDS_OWN_VALUE
        clause.idle = bool(clause.missed and not clause.found and not rests_on_snapshot)
        if clause.found and not clause.in_results and any(old.in_results for old in versions):
            results.append(_arguments_only_result(clause))
        if not clause.idle:
            continue
        if before or coverage.unchecked == "error":
            results.append(_idle_result(clause, before, is_error=coverage.unchecked == "error"))
        else:
            coverage.warnings.append(Note(message=_idle_message(clause), file=clause.file, line=clause.line))
    coverage.warnings += [case.model_copy(update={"message": mask(case.message)}) for case in coverage.empty_cases]
    return coverage, [*results, *_silent_agents(coverage, report.inputs.suite)]


def _name(clause: ClauseCoverage) -> tuple[str | None, str, list[str]]:
    return clause.variant, Clause(path=clause.clause).stable_path, clause.fields


def _in_baseline(
    clause: ClauseCoverage, today: list[ClauseCoverage], earlier: list[ClauseCoverage]
) -> list[ClauseCoverage]:
    """The clause as the baseline had it. It may have moved in its list, or been given another field in place."""
    moved = [old for old in earlier if _name(old) == _name(clause)]
    in_place = [old for old in earlier if (old.variant, old.clause) == (clause.variant, clause.clause)]
    edited = [old for old in in_place if _name(old) not in map(_name, today)]
    return moved or edited


def _several(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _idle_message(clause: ClauseCoverage) -> str:
    fields = " or ".join(map(quote, clause.fields))
    variant = f" in the variant {clause.variant}" if clause.variant else ""
    nearest = f"; the nearest field that did appear is {quote(clause.nearest)}" if clause.nearest else ""
    return f"{clause.clause} is idle{variant}: {fields} never appeared in {_several(clause.missed, 'call')}{nearest}"


def _result(subject: str, variant: str | None, finding: Finding, error: str | None) -> Result:
    finding.set_fingerprint()
    return Result(
        id=f"{UNCHECKED}:{subject}" + (f"@{variant}" if variant else ""),
        verdict=verdict_of([finding], error),
        score=0.0,
        findings=[finding],
        error=error,
        file=finding.file,
        line=finding.line,
        review=None if error else Review(digest=digest([variant, finding.fingerprint])),
    )


def _finding(clause: ClauseCoverage, kind: str, message: str) -> Finding:
    return Finding(
        rule=UNCHECKED,
        level="review",
        kind=kind,
        message=message,
        expected="a field that the calls or their results hold",
        file=clause.file,
        line=clause.line,
        clause=Clause(path=clause.clause, file=clause.file, line=clause.line),
        facts={"fields": clause.fields},
    )


def _arguments_only_result(clause: ClauseCoverage) -> Result:
    fields = " or ".join(map(quote, clause.fields))
    message = f"{clause.clause} judged no result: {fields} appeared only in arguments. In the baseline, results held it"
    return _result(clause.clause, clause.variant, _finding(clause, "idle-on-results", message), None)


def _idle_result(clause: ClauseCoverage, before: int, *, is_error: bool) -> Result:
    earlier = f". In the baseline it judged {_several(before, 'value')}" if before else ""
    finding = _finding(clause, "idle-clause", _idle_message(clause) + earlier)
    error = 'a clause judged nothing, and "unchecked" is "error"' if is_error else None
    return _result(clause.clause, clause.variant, finding, error)


def _silent_agents(coverage: Coverage, suite: str | None) -> Iterator[Result]:
    for agent in coverage.agents:
        if agent.prompted and not agent.calls:
            error = _NO_CALLS.format(runs=_several(agent.prompted, "run"))
            finding = Finding(rule=UNCHECKED, level="review", kind="no-agent-calls", message=_IN_AGENT, file=suite)
            yield _result("agent", agent.variant, finding, error)

"""The sentences that every format shares."""

from collections.abc import Iterator

from dockline.model.report import VERDICTS, Clause, Drift, Finding, Report, Result

MAX_FINDINGS_SHOWN = 10
_MAX_ERROR_LINES = 12
REPLAY_NOTES: dict[str | None, str] = {
    "replay": "Replayed from cassettes: neither the model nor the tools were live.",
    "replay-model": "Replayed from cassettes: the tools were live, and the model was not.",
}


def place(located: Finding | Result | Clause | Drift) -> str:
    return ":".join(str(part) for part in (located.file, located.line) if part is not None)


def heading(finding: Finding) -> str:
    step = "" if finding.step is None else f" at step {finding.step}"
    return f"{finding.rule}{step}{'' if finding.level == 'fail' else f' ({finding.level})'}"


def cause(result: Result) -> str:
    """The rule that decided the verdict."""
    return "error" if result.verdict == "error" or not result.findings else result.findings[0].rule


def details(result: Result, most: int = MAX_FINDINGS_SHOWN) -> Iterator[str]:
    """What went wrong, as lines that are not yet made safe for any output."""
    if result.error is not None:
        first, *rest = result.error.split("\n")
        yield f"error: {first}"
        yield from (f"  | {line}" for line in rest[-_MAX_ERROR_LINES:])
    for finding in result.findings[:most]:
        yield f"{heading(finding)}: {finding.message}"
        if finding.expected:
            yield f"  expected: {finding.expected}"
        if finding.line != result.line:
            yield f"  at: {place(finding)}"
        if clause := finding.clause:
            yield f"  clause: {clause.path}" + (f" ({place(clause)})" if clause.file else "")
    if result.runs and (missed := sum(run.verdict != "pass" for run in result.runs)):
        yield f"not passed in {missed} of {len(result.runs)} runs; this is the worst"
    if len(result.findings) > most:
        yield f"and {len(result.findings) - most} more findings, in report.json"


def summary_line(report: Report) -> str:
    counts = report.summary
    return f"{counts.passed}/{counts.total} traces passed, average score {report.average_score:.1f}/100"


def urgency(result: Result) -> tuple[int, bool]:
    """Sorts broken invariants first, then other failures, errors, reviews and passes."""
    return VERDICTS.index(result.verdict), not any(finding.breaks_invariant for finding in result.findings)


def by_urgency(results: list[Result]) -> list[Result]:
    """The results with something to say."""
    return sorted((result for result in results if result.findings or result.error is not None), key=urgency)

"""The terminal and the CI log."""

from collections.abc import Iterator

from dockline.formats.report import Report, Result
from dockline.reports import access_console, comparison, coverage, fuzzing, judge, matrix, mutation, problems
from dockline.reports.text import REPLAY_NOTES, base_note, details, place, summary_line
from dockline.text.escaping import log_line

_COLOURS = {"pass": 32, "fail": 31, "review": 33, "error": 35}


def result_lines(result: Result, *, colour: bool = False, quiet: bool = False) -> Iterator[str]:
    """With `quiet`, a pass gets no line unless it has a warning or an excuse."""
    if quiet and result.verdict == "pass" and not result.findings:
        return
    label = f"[{result.verdict.upper()}]"
    if colour:
        label = f"\x1b[1;{_COLOURS[result.verdict]}m{label}\x1b[0m"
    has_score = not (result.loosening or result.is_unchecked)
    yield label + log_line(f" {result.id}  score={result.score:.1f}/100" if has_score else f" {result.id}")
    for line in details(result):
        yield log_line(f"    {line}")
    if result.verdict != "pass" and result.file:
        yield log_line(f"    source: {place(result)}")
    if result.verdict != "pass" and result.reproduce:
        yield log_line(f"    reproduce: {result.reproduce}")


def closing_lines(report: Report) -> Iterator[str]:
    yield ""
    yield from matrix.console_lines(report)
    yield from mutation.console_lines(report.mutants) if report.mutants is not None else ()
    yield from fuzzing.console_lines(report.fuzz) if report.fuzz else ()
    yield from access_console.console_lines(report, report.audit) if report.audit else ()
    yield from comparison.console_lines(report)
    yield from judge.console_lines(report.judge) if report.judge else ()
    yield from (log_line(f"warning: drift at {place(drift)}: {drift.message}") for drift in report.drift)
    yield from (log_line(f"warning: unchecked at {place(it)}: {it.message}") for it in coverage.warnings(report))
    if note := REPLAY_NOTES.get(report.inputs.cassettes):
        yield note
    if note := base_note(report):
        yield log_line(note)
    # A search has listed its own failures, each at its smallest.
    yield from () if report.fuzz or report.audit else problems.console_lines(report)
    counts = report.summary
    if counts.passed < counts.total:
        rules = ", ".join(f"{rule} {levels['fail']}" for rule, levels in report.rules.items() if "fail" in levels)
        failed = f"{counts.fail} failed ({rules})" if rules else f"{counts.fail} failed"
        yield f"{failed}, {counts.error} in error, {counts.review} to review"
    yield f"SUMMARY: {summary_line(report)}"

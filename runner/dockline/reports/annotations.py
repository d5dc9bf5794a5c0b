"""Annotations, as GitHub's workflow commands."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dockline.formats.coverage import UNCHECKED
from dockline.formats.errors import Diagnostic
from dockline.formats.report import Report, Result
from dockline.reports import comparison, coverage, mutation
from dockline.reports.problems import problem_by_problem
from dockline.reports.text import cause, details, left_out
from dockline.text.escaping import log_line
from dockline.text.values import shorten

# GitHub shows ten of each severity for a step, and the runner's own exit-code error takes one.
MAX_ANNOTATIONS = 9
_MAX_MESSAGE = 4000


def split_at_limit(report: Report) -> tuple[list[Result], list[Result]]:
    """The results that get an annotation, and those that exceed GitHub's limit."""
    ranked = problem_by_problem(report)
    errors = [result for result in ranked if _severity(result) == "error"]
    warnings = [result for result in ranked if _severity(result) == "warning"]
    return errors[:MAX_ANNOTATIONS] + warnings[:MAX_ANNOTATIONS], errors[MAX_ANNOTATIONS:] + warnings[MAX_ANNOTATIONS:]


def for_report(report: Report, workspace: Path) -> Iterator[str]:
    annotated, overflow = split_at_limit(report)
    changes = report.comparison.changes if report.comparison else []
    differences = {change.id: comparison.difference_lines(change) for change in changes}
    for result in annotated:
        ending = [f"reproduce: {result.reproduce}"] if result.reproduce else []
        located = result.root_finding or result
        place = _place(located.file, located.line, workspace)
        lines = [*details(result, 3), *differences.get(result.id, ())]
        yield _command(_severity(result), f"{cause(result)}: {result.id}", place, lines, ending)
    spare_warnings = MAX_ANNOTATIONS - sum(_severity(result) == "warning" for result in annotated)
    others = [("mutate", problem) for problem in mutation.warnings(report.mutants or [])]
    others += [(UNCHECKED, Diagnostic(note.message, note.file, note.line)) for note in coverage.warnings(report)]
    others += [(f"drift: {drift.tool}", Diagnostic(drift.message, drift.file, drift.line)) for drift in report.drift]
    for title, problem in others[:spare_warnings]:
        yield _command("warning", title, _place(problem.file, problem.line, workspace), [problem.message])
    if overflow:
        message = f"{len(overflow) + left_out(report)} more are not annotated; the job summary lists them."
        yield _command("notice", "Dockline", {}, [message])


def for_refusal(problems: Sequence[Diagnostic], workspace: Path) -> Iterator[str]:
    for problem in problems[:MAX_ANNOTATIONS]:
        place = _place(problem.file, problem.line, workspace)
        yield _command("error", "Dockline could not run", place, [problem.message])


def _severity(result: Result) -> str:
    return "error" if result.verdict in ("fail", "error") else "warning"


def _place(file: str | None, line: int | None, workspace: Path) -> dict[str, str]:
    """An annotation's file and line. GitHub reads a path from the repository's root, not the working directory."""
    if file is None:
        return {}
    path, root = Path(file).resolve(), workspace.resolve()
    return {"file": path.relative_to(root).as_posix() if path.is_relative_to(root) else file, "line": str(line or 1)}


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")


def _command(severity: str, title: str, place: dict[str, str], lines: list[str], ending: Sequence[str] = ()) -> str:
    properties = ",".join(
        f"{name}={_escape(log_line(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in (place | {"title": shorten(title, 200)}).items()
    )
    # The runner cuts a long message at its end, where the command that reproduces it stands.
    tail = shorten("".join(f"\n{log_line(line)}" for line in ending), _MAX_MESSAGE // 2)
    body = shorten("\n".join(map(log_line, lines)), _MAX_MESSAGE - len(tail))
    return f"::{severity} {properties}::{_escape(body + tail)}"

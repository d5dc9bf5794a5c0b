"""What each clause judged, and the warnings about what went unchecked."""

from collections.abc import Callable

from dockline.formats.coverage import Note
from dockline.formats.report import Report
from dockline.reports.text import place


def warnings(report: Report) -> list[Note]:
    return report.coverage.warnings if report.coverage else []


def warning_lines(report: Report, text: Callable[[str], str]) -> list[str]:
    items = [f"- {text(note.message)} ({text(place(note))})" for note in warnings(report)]
    return ["\n### Left unchecked\n", *items] if items else []


def markdown_lines(report: Report, text: Callable[[str], str]) -> list[str]:
    """The clauses that judged nothing come first."""
    if not (clauses := report.coverage.clauses if report.coverage else []):
        return []
    used = sum(clause.judged > 0 for clause in clauses)
    lines = ["\n### What was checked\n", f"{used} of {len(clauses)} clauses judged something.\n"]
    lines += ["| Clause | Rule | Judged |", "|---|---|--:|"]
    for each in sorted(clauses, key=lambda each: (not each.idle, each.judged > 0)):
        name = text(each.clause + (f" @{each.variant}" if each.variant else ""))
        lines.append(f"| {name} | {text(each.rule)} | {'**idle**' if each.idle else f'{each.unit}: {each.judged:,}'} |")
    return lines

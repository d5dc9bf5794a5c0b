"""A report's problems, for the console and the summary."""

from collections.abc import Callable, Iterator
from math import inf

from dockline.formats.problem import Problem
from dockline.formats.report import Report, Result
from dockline.reports.text import by_urgency
from dockline.text.escaping import log_line
from dockline.text.values import shorten

_MOST_SHOWN, _MOST_NAMED = 20, 3
_STATES = {"fail": "failed", "error": "in error", "review": "to review"}


def _title(problem: Problem) -> str:
    name = f"{problem.rule} {problem.requirement}" if problem.requirement else problem.rule
    return f"{name} in {problem.tool}" if problem.tool else name


def _names(problem: Problem) -> str:
    more = problem.count - _MOST_NAMED
    return ", ".join(problem.results[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _heading(report: Report) -> str:
    return f"{len(report.problems)} problem{'s' * (len(report.problems) != 1)}"


def _left_out(report: Report) -> list[str]:
    more = len(report.problems) - _MOST_SHOWN
    return [f"{more} more are in report.json."] if more > 0 else []


def console_lines(report: Report) -> Iterator[str]:
    if not report.problems:
        return
    yield f"{_heading(report)}:"
    for number, problem in enumerate(report.problems[:_MOST_SHOWN], start=1):
        also = f"; knock-on: {', '.join(problem.knock_on)}" if problem.knock_on else ""
        yield log_line(f"{number:>3}. {_title(problem)}: {shorten(problem.message, 240)}")
        yield log_line(f"     {problem.count} {_STATES[problem.verdict]}: {_names(problem)}{also}")
    yield from _left_out(report)
    yield ""


def markdown_lines(report: Report, text: Callable[[str], str]) -> list[str]:
    """`text` escapes what came from a trace."""
    rows = [
        f"| **{text(_title(each))}** | {text(each.message)} | {each.count} {_STATES[each.verdict]}: "
        f"{text(_names(each))} | {text(', '.join(each.knock_on))} |"
        for each in report.problems[:_MOST_SHOWN]
    ]
    head = [f"### {_heading(report)}\n", "| Root cause | For example | Results | Knock-on |", "|---|---|---|---|"]
    return [*head, *rows, "", *(f"{line}\n" for line in _left_out(report))] if rows else []


def problem_by_problem(report: Report) -> list[Result]:
    """The results with something to say: the first of each problem, then the second of each, and so on."""
    turns = {name: turn for problem in report.problems for turn, name in enumerate(problem.results)}
    return sorted(by_urgency(report.results), key=lambda result: turns.get(result.id, inf))

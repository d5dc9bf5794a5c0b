"""What a command tells the terminal and, under GitHub Actions, the runner."""

import os
import sys
import traceback
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from dockline.formats.errors import Diagnostic
from dockline.formats.report import EXIT_CODES, Report, Result
from dockline.reports import annotations, console, markdown
from dockline.text.escaping import escape_controls, log_line

if TYPE_CHECKING:
    from dockline.formats.trace import Trace
    from dockline.results.folder import OutFolder

DEFAULT_OUT = Path("dockline-out")
Out = Annotated[Path, typer.Option(help="The folder for the reports.")]


def command_name() -> str:
    """How the user starts Dockline here. The action sets it to a `docker run`."""
    return os.environ.get("DOCKLINE_COMMAND") or "dockline"


def say(lines: Iterable[str]) -> None:
    try:
        sys.stdout.write("".join(f"{line}\n" for line in lines))
        sys.stdout.flush()
    except BrokenPipeError:
        # `| head` must not cost the reports or change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def result_lines(result: Result) -> Iterable[str]:
    return console.result_lines(result, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR"))


def show_result(result: Result) -> None:
    say(result_lines(result))


def conclude(
    report: Report,
    folder: "OutFolder",
    traces: "Sequence[Trace] | None" = None,
    *,
    viewed: "Sequence[Trace]" = (),
    baseline: "Sequence[Trace]" = (),
) -> NoReturn:
    summary = folder.write(report, traces, viewed=viewed, baseline=baseline)
    if _on_github():
        say(annotations.for_report(report, _workspace()))
        counts = report.summary
        _tell_github(summary, report.verdict, counts.passed, counts.fail, counts.total, folder.report.as_posix())
    say(console.closing_lines(report))
    raise typer.Exit(EXIT_CODES[report.verdict])


def refuse(problems: Sequence[Diagnostic]) -> None:
    for problem in problems:
        print(log_line(f"error: {problem}"), file=sys.stderr)
    if _on_github():
        say(annotations.for_problems(problems, _workspace()))
        _tell_github(markdown.render_problems(problems), "error")


def crash() -> None:
    for line in traceback.format_exc().splitlines():
        print(log_line(line), file=sys.stderr)
    refuse([Diagnostic("Dockline crashed, so nothing was judged. This is a bug; please report it.")])


def _on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _workspace() -> Path:
    return Path(os.environ.get("GITHUB_WORKSPACE") or ".")


def _tell_github(
    summary: str, verdict: str, passed: int = 0, failed: int = 0, total: int = 0, report: str = ""
) -> None:
    outputs = f"verdict={verdict}\npassed={passed}\nfailed={failed}\ntotal={total}\nreport={escape_controls(report)}\n"
    for variable, text in (("GITHUB_STEP_SUMMARY", summary), ("GITHUB_OUTPUT", outputs)):
        if path := os.environ.get(variable):
            try:
                with Path(path).open("a", encoding="utf-8") as file:
                    file.write(text)
            except OSError as error:
                print(log_line(f"warning: cannot write to ${variable}: {error.strerror}"), file=sys.stderr)

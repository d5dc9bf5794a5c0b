"""Prints results, errors and progress, and under GitHub Actions also writes the job's summary and outputs."""

import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.report import EXIT_CODES, Report, Result
from dockline.privacy.secrets import Secrets
from dockline.reports import annotations, console, markdown
from dockline.text.escaping import escape_controls, log_line

if TYPE_CHECKING:
    from dockline.app.pipeline import Pipeline

EXIT_INTERRUPTED = 130
_SECONDS_TO_STOP = 5
_SECONDS_BETWEEN_LINES = 15


def command_name() -> str:
    """How the user starts Dockline here. The action sets it to a `docker run`."""
    return os.environ.get("DOCKLINE_COMMAND") or "dockline"


def say(lines: Iterable[str]) -> None:
    try:
        sys.stdout.write("".join(f"{line}\n" for line in lines))
        sys.stdout.flush()
    except OSError as error:
        drop_standard_output()
        # `| head` must not cost the reports or change the exit code.
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"standard output cannot be written: {error.strerror}") from None


def drop_standard_output() -> None:
    """Discards further output. Otherwise Python would retry the failed write at exit, and change the exit code."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


def complain(*lines: str) -> None:
    """Prints to standard error, without the environment's secrets."""
    secrets = Secrets.of_environment()
    with suppress(OSError):
        print(*(log_line(secrets.mask_text(line)) for line in lines), sep="\n", file=sys.stderr, flush=True)


def warn(message: str) -> None:
    complain(f"warning: {message}")


def describer(*, quiet: bool = False) -> Callable[[Result], Iterable[str]]:
    """A function that gives a result's lines."""
    return partial(console.result_lines, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR"), quiet=quiet)


def show_result(result: Result, *, quiet: bool = False) -> None:
    say(describer(quiet=quiet)(result))


def show_gated(report: Report) -> None:
    """Prints the results that the gate added or changed, whose lines were printed as they were scored."""
    unchecked = [result for result in report.results if result.is_unchecked]
    changed = [
        r for r in report.results if r.loosening or r.excused or (r.review and (r.review.sign_off or r.review.lapsed))
    ]
    changed = [result for result in changed if not result.is_unchecked]
    say(["", "After the base, the baseline and the decisions:"] if changed else [])
    for result in changed:
        show_result(result)
    say(["", "Left unchecked:"] if unchecked else [])
    for result in unchecked:
        show_result(result)


@contextmanager
def interruptible() -> Iterator[None]:
    """Makes Ctrl-C, SIGTERM and SIGHUP end every process that Dockline started, and then exit."""
    # An interrupt can leave a library waiting for ever, so the orderly way out has a time limit.
    deadline = threading.Timer(_SECONDS_TO_STOP, _stop)
    deadline.daemon = True

    def interrupt(*_: object) -> None:
        if deadline.ident is None:
            deadline.start()
        raise KeyboardInterrupt

    with ExitStack() as stack:
        stack.callback(deadline.cancel)
        names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
        for number in (getattr(signal, name) for name in names if hasattr(signal, name)):
            # `nohup` asks for SIGHUP to be ignored.
            if signal.getsignal(number) is not signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, interrupt))
        try:
            yield
        except KeyboardInterrupt:
            _stop()


def _stop() -> NoReturn:
    from dockline.host.processes import shut_down

    shut_down()
    complain("error: interrupted, so nothing was judged")
    # A normal exit would wait for the threads of the cases that were under way.
    os._exit(EXIT_INTERRUPTED)


@contextmanager
def reporting(
    out: Path, refuse: Sequence[str | Path | None] = (), keep: Sequence[Path] = (), *, reads_folder: bool = False
) -> Iterator["Pipeline"]:
    """Holds the --out folder for a command. If the command stops with an error, no report is left in it.

    It is an error if the folder holds one of the inputs in `refuse`. If it holds one in `keep`, an error leaves it
    as it is. With `reads_folder`, the command may read other files in the folder.
    """
    from dockline.app.pipeline import Pipeline
    from dockline.results.folder import OutFolder

    folder = OutFolder(out)
    if folder.is_among(refuse, only_report=reads_folder):
        raise InputError(f"{folder.report} would be overwritten; choose another folder with --out")
    with folder.locked(), interruptible():
        try:
            yield Pipeline(folder)
        except Exception as error:
            if not isinstance(error, typer.Exit) and not folder.is_among(keep):
                folder.clear(traces=not reads_folder)
            raise


def conclude(report: Report, out: Path) -> NoReturn:
    """Prints the summary of a report that is in `out`, and exits with its verdict's code."""
    say([*(annotations.for_report(report, _workspace()) if _on_github() else ()), *console.closing_lines(report)])
    if _on_github():
        counts, summary = report.summary, (out / "summary.md").read_text(encoding="utf-8")
        _tell_github(
            summary, report.verdict, counts.passed, counts.fail, counts.total, (out / "report.json").as_posix()
        )
    raise typer.Exit(EXIT_CODES[report.verdict])


def refuse(problems: Sequence[Diagnostic]) -> None:
    secrets = Secrets.of_environment()
    problems = [replace(problem, message=secrets.mask_text(problem.message)) for problem in problems]
    complain(*(f"error: {problem}" for problem in problems))
    if _on_github():
        with suppress(InputError):
            say(annotations.for_refusal(problems, _workspace()))
        _tell_github(markdown.render_refusal(problems), "error")


def crash() -> None:
    complain(*traceback.format_exc().splitlines())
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
                warn(f"cannot write to ${variable}: {error.strerror}")


@contextmanager
def showing_results(total: int, *, quiet: bool = False) -> Iterator[Callable[[Result], None]]:
    if not (sys.stdout.isatty() and sys.stderr.isatty()):
        yield partial(show_result, quiet=quiet)
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
    from rich.text import Text

    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    with Progress(*columns, console=Console(), transient=True, redirect_stdout=False) as progress:
        task, not_passed = progress.add_task("", total=total), 0

        def show(result: Result) -> None:
            nonlocal not_passed
            not_passed += result.verdict != "pass"
            progress.update(task, advance=1, description=f"{not_passed} not passed" if not_passed else "")
            if lines := "\n".join(describer(quiet=quiet)(result)):
                progress.console.print(Text.from_ansi(lines), soft_wrap=True)

        yield show


@contextmanager
def counting_results(total: int) -> Iterator[Callable[[Result], None]]:
    """Shows progress on standard error: a bar in a terminal, and otherwise a line for each tenth or long wait."""
    if sys.stderr.isatty():
        with typer.progressbar(length=total, show_pos=True, file=sys.stderr) as bar:
            yield lambda _: bar.update(1)
        return
    done, not_passed, last_line = 0, 0, time.monotonic()

    def count(result: Result) -> None:
        nonlocal done, not_passed, last_line
        done, not_passed = done + 1, not_passed + (result.verdict != "pass")
        if 10 * done // total > 10 * (done - 1) // total or time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            complain(f"progress: {done}/{total}, {not_passed} not passed")
            last_line = time.monotonic()

    yield count


def counting_calls() -> Callable[[int], None]:
    """Shows progress on standard error, now and then, while the number of calls to come is not known."""
    last_line = float("-inf")

    def count(calls: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            complain(f"progress: learning the records, at call {calls}")
            last_line = time.monotonic()

    return count

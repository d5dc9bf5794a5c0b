"""Progress bars, shown on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from dockline.cli import output
from dockline.formats.report import Result


@contextmanager
def showing_results(total: int) -> Iterator[Callable[[Result], None]]:
    if not (sys.stdout.isatty() and sys.stderr.isatty()):
        yield output.show_result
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
            progress.console.print(Text.from_ansi("\n".join(output.result_lines(result))), soft_wrap=True)

        yield show


@contextmanager
def counting_results(total: int) -> Iterator[Callable[[Result], None]]:
    with typer.progressbar(length=total, show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda _: bar.update(1)

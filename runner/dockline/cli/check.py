"""`dockline check` and `dockline convert`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import output
from dockline.cli.output import DEFAULT_OUT, Out
from dockline.model.problems import InputError
from dockline.model.report import EXIT_CODES
from dockline.reports.inert import log_line

Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")]


def check(
    paths: Paths,
    policy: Annotated[Path, typer.Option(help="The policy to score against.")],
    out: Out = DEFAULT_OUT,
    ids: Annotated[list[str] | None, typer.Option("--id", help="Score only the trace with this id.")] = None,
) -> None:
    """Score recorded traces."""
    from dockline.check import check_paths
    from dockline.reports.folder import OutFolder

    folder = OutFolder(out)
    if folder.report.resolve() in {Path(path).resolve() for path in (*paths, str(policy))}:
        raise InputError(f"{folder.report} would be overwritten; choose another folder with --out")
    folder.clear(traces=False)
    report = check_paths(paths, policy, ids=ids or (), command=output.command_name(), on_result=output.show_result)
    output.conclude(report, folder)


def convert(paths: Paths) -> None:
    """Print recorded traces as native JSON Lines."""
    from dockline.readers.recordings import find_files, read_all

    complete = True
    for recording in read_all(find_files(paths)):
        # The JSON escape keeps a CI log from reading the text as a command.
        output.say([recording.trace.to_line().replace("##[", "#\\u0023[")])
        if recording.trace.error is not None:
            complete = False
            print(log_line(f"error: {recording.trace.id}: {recording.trace.error}"), file=sys.stderr)
    raise typer.Exit(EXIT_CODES["pass" if complete else "error"])

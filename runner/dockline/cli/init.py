"""`dockline init`."""

from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import output
from dockline.model.problems import InputError
from dockline.reports.inert import log_line, option, shell_words


def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where the files go.")] = Path(),
    example: Annotated[bool, typer.Option("--example", help="Write the bundled example suite.")] = False,
) -> None:
    """Start a suite. No file is ever overwritten."""
    from dockline.files.text import shown
    from dockline.scaffold.example import example_files
    from dockline.scaffold.writing import write_new

    if not example:
        raise InputError("say what to start from: `dockline init --example` writes a working suite to adapt")
    files = example_files()
    write_new(folder, files)
    suite = () if shown(folder) == "." else option("--suite", shown(folder / "dockline.yaml"))
    written = [f"wrote {shown(folder / place)}" for place in files]
    output.say(map(log_line, [*written, "", f"Run it: {output.command_name()} {shell_words('run', *suite)}"]))

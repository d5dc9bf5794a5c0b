"""`dockline trend`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import output
from dockline.reports.judge import trend_lines


def trend(
    paths: Annotated[list[Path], typer.Argument(help="Reports, or folders of them, oldest first.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Show the advisory judge's marks over stored reports."""
    from dockline.judge.trend import load_trend

    found = load_trend(paths)
    if as_json:
        # GitHub obeys ##[command] anywhere in a log's line.
        output.say([json.dumps(found.model_dump(), indent=2).replace("##[", "##\\u005b")])
    else:
        output.say(trend_lines(found))

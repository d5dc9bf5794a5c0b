"""`dockline merge`, and the `--shard` of the commands whose reports it joins."""

import re
from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import output
from dockline.cli.output import DEFAULT_OUT, Out
from dockline.model.matrix import Shard
from dockline.model.problems import InputError

ShardOption = Annotated[
    str | None, typer.Option("--shard", metavar="I/N", help="Do only part I of N, from 1. `merge` joins the parts.")
]


def shard_of(text: str | None) -> Shard | None:
    if text is None:
        return None
    found = re.fullmatch("([0-9]{1,6})/([0-9]{1,6})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}")
    return Shard(index=int(found[1]), count=int(found[2]))


def merge(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Reports, or folders that hold them.")],
    out: Out = DEFAULT_OUT,
) -> None:
    """Join the reports of all shards into one."""
    from dockline.merge import load_parts, merged_report, merged_traces
    from dockline.reports.folder import OutFolder

    folder = OutFolder(out)
    if any(path.resolve() in (out.resolve(), folder.report.resolve()) for path in paths):
        raise InputError(f"{folder.report} would be overwritten; choose another folder with --out")
    folder.clear(traces=True)
    parts = load_parts(paths, folder)
    report, traces = merged_report(parts), merged_traces(parts)
    for result in report.results:
        output.show_result(result)
    output.conclude(report, folder, traces)

"""`dockline compare`."""

from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import output
from dockline.cli.gating import Precedents, gate
from dockline.cli.output import DEFAULT_OUT, Out
from dockline.formats.errors import InputError


def compare(
    base: Annotated[Path, typer.Argument(help="The baseline: a report.json or an --out folder.")],
    candidate: Annotated[Path, typer.Argument(help="The run or check to judge against it.")],
    out: Out = DEFAULT_OUT,
) -> None:
    """List what differs between two runs, and judge the second against the first."""
    from dockline.results.folder import OutFolder
    from dockline.results.stored import load_stored

    folder = OutFolder(out)
    here = (out.resolve(), folder.report.resolve())
    if base.resolve() in here:
        raise InputError(f"the baseline {folder.report} would be overwritten; choose another folder with --out")
    if candidate.resolve() not in here:
        folder.clear(traces=True)
    precedents, stored = Precedents(load_stored(base)), load_stored(candidate)
    report = gate(stored.report, stored.traces, precedents)
    for result in report.results:
        if result.scored_verdict != "pass":
            output.show_result(result)
    output.conclude(report, folder, stored.traces or None, baseline=precedents.traces)

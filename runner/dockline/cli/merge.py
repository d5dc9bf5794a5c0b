"""`dockline merge`, and the `--shard` of the commands whose reports it joins."""

import re
from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import output
from dockline.cli.gating import BaselineOption, ReviewsOption, gate, load_precedents
from dockline.cli.output import DEFAULT_OUT, Out
from dockline.formats.errors import InputError
from dockline.formats.matrix import Shard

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
    baseline: BaselineOption = None,
    reviews: ReviewsOption = None,
) -> None:
    """Join the reports of all shards into one."""
    from dockline.gate.loosening.shards import folded
    from dockline.results.folder import OutFolder
    from dockline.results.merge import load_parts, merged_report, merged_traces

    folder = OutFolder(out)
    if any(path.resolve() in (out.resolve(), folder.report.resolve()) for path in paths):
        raise InputError(f"{folder.report} would be overwritten; choose another folder with --out")
    try:
        parts = load_parts(paths, folder)
        reports = [part.report for part in parts]
        inputs = reports[0].inputs
        if baseline is None and (used := next((r.comparison.baseline for r in reports if r.comparison), None)):
            if not Path(used).exists():
                raise InputError(f"the shards were compared with {used}, which is not here; give it with --baseline")
            baseline = Path(used)
        if reviews is None and inputs.reviews and Path(inputs.reviews).exists():
            reviews = Path(inputs.reviews)
        precedents = load_precedents(baseline, reviews, Path(inputs.suite or "dockline.yaml"))
    finally:
        folder.clear(traces=True)
    traces = merged_traces(parts)
    report = gate(merged_report(parts), traces or (), precedents, loosenings=folded(reports))
    # A search prints its smallest failures, not its thousands of cases.
    for result in () if report.fuzz else report.results:
        output.show_result(result)
    output.conclude(report, folder, traces, baseline=precedents.traces)

"""`dockline merge`, and the `--shard` of the commands whose reports it joins."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dockline.cli import output
from dockline.cli.gating import BaselineOption, ReviewsOption, gate, load_precedents
from dockline.cli.output import DEFAULT_OUT, Out
from dockline.model.matrix import Shard
from dockline.model.problems import InputError, Problem, Problems
from dockline.model.report import Report

if TYPE_CHECKING:
    from dockline.merge import Part
    from dockline.reports.folder import OutFolder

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
    from dockline.compare.loosening.shards import folded
    from dockline.merge import merged_report, merged_traces
    from dockline.reports.folder import OutFolder

    folder = OutFolder(out)
    if any(path.resolve() in (out.resolve(), folder.report.resolve()) for path in paths):
        raise InputError(f"{folder.report} would be overwritten; choose another folder with --out")
    try:
        parts, reports = _parts_without_loosenings(paths, folder)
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
    for result in report.results:
        output.show_result(result)
    output.conclude(report, folder, traces, baseline=precedents.traces)


def _parts_without_loosenings(paths: list[Path], folder: "OutFolder") -> tuple[list["Part"], list[Report]]:
    """A loosening is in every shard and has no trace, so it is no shard's share. The reports are whole."""
    from dockline.files.text import shown
    from dockline.merge import Part, _mismatches, _reports_in
    from dockline.reports.folder import read_report

    problems, parts, reports = Problems(), [], []
    for path in paths:
        with problems.collecting():
            for file in _reports_in(path, folder):
                reports.append(report := read_report(file))
                if report.shard is None:
                    raise InputError(Problem("is no shard; it was written without --shard", shown(file)))
                share = [result for result in report.results if result.loosening is None]
                parts.append(Part(file, report.model_copy(update={"results": share}), report.shard))
    problems.raise_any()
    Problems(_mismatches(parts)).raise_any()
    return sorted(parts, key=lambda part: part.shard.index), reports

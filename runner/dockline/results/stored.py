"""A report with the traces that belong to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.loaders.text import display_path
from dockline.formats.report import Report, Result
from dockline.formats.trace import Trace
from dockline.results.folder import OutFolder, read_report, read_traces


@dataclass(frozen=True)
class StoredReport:
    name: str
    report: Report
    traces: Sequence[Trace]

    @cached_property
    def results(self) -> dict[str, Result]:
        """By id. A loosening is no behaviour, so it is not compared."""
        return {result.id: result for result in self.report.results if result.loosening is None}

    @cached_property
    def trace_of(self) -> dict[str, Trace]:
        return {trace.id: trace for trace in self.traces}

    def runs_of(self, result: Result) -> list[Trace]:
        """A result's traces, in the order of its runs. The worst run has the result's own id."""
        if (worst := self.trace_of.get(result.id)) is None:
            return []
        return [self.trace_of.get(f"{result.id}#{n}", worst) for n in range(1, len(result.runs or [result]) + 1)]


def load_stored(path: Path) -> StoredReport:
    """From a report or an `--out` folder. Raises InputError."""
    folder = OutFolder(path if path.is_dir() else path.parent)
    file = folder.report if path.is_dir() else path
    if not file.exists():
        raise InputError(
            Diagnostic("no such report; give a report.json, or the --out folder of a run", display_path(file))
        )
    report = read_report(file)
    if report.inputs.command not in ("run", "check"):
        raise InputError(
            Diagnostic(f"is a report of `{report.inputs.command}`; give one of a run or check", display_path(file))
        )
    # Beside a check's report or a renamed one, the traces may be those of any earlier run.
    has_traces = report.inputs.command == "run" and file == folder.report and folder.traces.exists()
    stored = StoredReport(display_path(path), report, read_traces(folder.traces) if has_traces else [])
    if has_traces and not stored.trace_of.keys() >= stored.results.keys():
        raise InputError(Diagnostic(f"does not hold the traces of {display_path(file)}", display_path(folder.traces)))
    return stored

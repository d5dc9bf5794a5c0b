"""Which cases are judged, and what the judge is shown of them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from dockline.formats.base import digest
from dockline.formats.loaders.text import display_path, file_error
from dockline.formats.report import Report
from dockline.formats.steps import Reply, User
from dockline.formats.trace import Trace
from dockline.results.folder import OutFolder, read_report, read_traces

Dialogue = list[dict[str, str]]


def passing_dialogues(report: Report, traces: Iterable[Trace]) -> dict[str, Dialogue]:
    """The messages and replies of each passing case. The judge never sees calls or results."""
    passed = {result.id for result in report.results if result.verdict == "pass"}
    return {
        trace.id: [
            {"user" if isinstance(step, User) else "assistant": step.text}
            for step in trace.steps
            if isinstance(step, User | Reply)
        ]
        for trace in traces
        if trace.id in passed and any(isinstance(step, Reply) for step in trace.steps)
    }


def draw(ids: Collection[str], size: int, seed: int) -> list[str]:
    """A stable sample. Each rank depends only on the id and the seed, so a new case displaces at most one other."""
    chosen = set(sorted(ids, key=lambda case_id: digest([seed, case_id]))[:size])
    return [case_id for case_id in ids if case_id in chosen]


@dataclass(frozen=True)
class StoredRun:
    name: str
    dialogues: dict[str, Dialogue] = field(default_factory=dict)
    error: str | None = None


def read_stored_run(path: Path) -> StoredRun:
    """Reads the dialogues from an `--out` folder or its report. Raises InputError."""
    folder = OutFolder(path.parent if path.name == "report.json" else path)
    for file in (folder.report, folder.traces):
        if not file.is_file():
            raise file_error(folder.path, f"holds no {file.name}; name the --out folder of a run")
    return StoredRun(display_path(path), passing_dialogues(read_report(folder.report), read_traces(folder.traces)))

"""Reads and writes the `--out` folder. It holds all the reports of the latest command, or none."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.loaders.documents import Source, read_source
from dockline.formats.loaders.json_source import JsonSource
from dockline.formats.loaders.text import display_path, file_error, read_text
from dockline.formats.report import Report, Result
from dockline.formats.trace import Trace
from dockline.host.files import write_whole
from dockline.reports import annotations, html, junit, markdown, sarif

MAX_FILE_MIB = 1024
_BETWEEN_RESULTS = ",\n    "


def read_report(path: Path) -> Report:
    """Reads a `report.json`. Raises InputError."""
    source = read_source(path, MAX_FILE_MIB)
    if not isinstance(source.data, dict) or "results" not in source.data:
        raise InputError(Diagnostic("is not a report.json of Dockline", source.file, 1))
    return source.validate(Report)


def read_traces(path: Path) -> list[Trace]:
    """A `traces.jsonl` that a run wrote. Raises InputError."""
    source = JsonSource(read_text(path, MAX_FILE_MIB), display_path(path))
    traces, offset = [], source.skip_space(0)
    while offset < len(source.text):
        value, end = source.parse(offset)
        traces.append(Source(path, source.file, value, partial(source.line_of, start=offset)).validate(Trace))
        offset = source.skip_space(end)
    return traces


class OutFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.report = path / "report.json"
        self.junit = path / "junit.xml"
        self.summary = path / "summary.md"
        self.html = path / "report.html"
        self.sarif = path / "report.sarif"
        self.traces = path / "traces.jsonl"
        self.checkout = path / "checkout.json"
        # Written with the next report. It is no part of report.json, whose bytes depend only on what was scored.
        self.checkout_json: str | None = None
        self._spool: IO[str] | None = None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other commands out, since one's passing report could otherwise replace another's failing one."""
        with ExitStack() as stack:
            with self._writing():
                self.path.mkdir(parents=True, exist_ok=True)
                if sys.platform != "win32":
                    self._lock(stack)
            yield

    def _lock(self, stack: ExitStack) -> None:
        import fcntl

        descriptor = os.open(self.path, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            message = "another Dockline command is writing its reports here; wait for it, or choose another --out"
            raise file_error(self.path, message) from None
        except OSError:
            pass  # Some network file systems cannot lock a folder.

    def is_among(self, paths: Iterable[str | Path | None], *, only_report: bool = False) -> bool:
        """Whether one of the paths names this folder or its report, which a command would then overwrite."""
        own = [each.stat() for each in (self.report, *[self.path] * (not only_report)) if each.exists()]
        for path in filter(None, paths):
            with suppress(OSError, ValueError):
                found = os.stat(path)  # noqa: PTH116 - there may be thousands, and Path is slow
                if any(os.path.samestat(found, each) for each in own):
                    return True
        return False

    def clear(self, *, traces: bool) -> None:
        """Deletes the old reports. Do it first, so that a command that stops early leaves no earlier pass behind."""
        with self._writing():
            reports = [self.report, self.junit, self.summary, self.html, self.sarif, self.checkout]
            for file in [*reports, self.traces] if traces else reports:
                file.unlink(missing_ok=True)

    def spool(self, lines: Sequence[str]) -> None:
        """Adds to the results of the next report.json, which then lists these in place of the report's own."""
        with self._writing():
            if self._spool is None:
                # Not in the system's folder for temporary files, which may be memory.
                self._spool = TemporaryFile("w+", encoding="utf-8", errors="backslashreplace", dir=self.path)  # noqa: SIM115
            else:
                self._spool.write(_BETWEEN_RESULTS)
            self._spool.write(_BETWEEN_RESULTS.join(lines))

    def _spooled(self) -> Iterator[str]:
        spool, self._spool = self._spool, None
        if spool is not None:
            with spool:
                spool.seek(0)
                yield from iter(partial(spool.read, 1 << 20), "")

    def write(
        self,
        report: Report,
        traces: Sequence[Trace] | None = None,
        *,
        viewed: Sequence[Trace] = (),
        baseline: Sequence[Trace] = (),
    ) -> None:
        """`traces` are stored; `viewed` and `baseline` only show in the viewer."""
        contents: dict[Path, Iterable[str]] = {
            self.summary: [markdown.render(report, annotations.split_at_limit(report)[1])],
            self.junit: [junit.render(report)],
            self.sarif: [sarif.render(report)],
            self.html: html.render(report, traces or viewed, baseline),
            self.report: _report_json(report, self._spooled() if self._spool else _entries(report)),
        }
        if traces is not None:
            contents = {self.traces: (trace.to_line() + "\n" for trace in traces), **contents}
        if self.checkout_json:
            contents = {self.checkout: [self.checkout_json], **contents}
        with self._writing():
            write_whole(contents)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"reports cannot be written here: {error.strerror}; choose another folder with --out"
            raise file_error(self.path, message) from None


def result_line(result: Result) -> str:
    return result.to_text(exclude_none=False)


def _entries(report: Report) -> Iterator[str]:
    return ((_BETWEEN_RESULTS if n else "") + result_line(result) for n, result in enumerate(report.results))


def _report_json(report: Report, results: Iterable[str]) -> Iterator[str]:
    """Yields `report.json` in parts, with one result to a line, so that it is easy to grep and diff."""
    head = json.dumps(report.model_dump(exclude={"results"}), indent=2, ensure_ascii=False)
    yield head.removesuffix("\n}") + ',\n  "results": [\n    '
    yield from results
    yield "\n  ]\n}\n"


@dataclass(frozen=True)
class StoredReport:
    name: str
    report: Report
    traces: Sequence[Trace]

    @cached_property
    def results(self) -> dict[str, Result]:
        """The results by id, without those that have no trace and so are never compared."""
        return {each.id: each for each in self.report.results if each.loosening is None and not each.is_unchecked}

    @cached_property
    def trace_of(self) -> dict[str, Trace]:
        return {trace.id: trace for trace in self.traces}

    def runs_of(self, result: Result) -> list[Trace]:
        """A result's traces, in the order of its runs. The deciding run has the result's own id."""
        if (worst := self.trace_of.get(result.id)) is None:
            return []
        return [self.trace_of.get(f"{result.id}#{n}", worst) for n in range(1, len(result.runs or [result]) + 1)]


def load_stored(path: Path) -> StoredReport:
    """Loads a report with its traces, from its file or an `--out` folder. Raises InputError."""
    folder = OutFolder(path if path.is_dir() else path.parent)
    file = folder.report if path.is_dir() else path
    if not file.exists():
        raise file_error(file, "no such report; give a report.json, or the --out folder of a run")
    report = read_report(file)
    if report.inputs.command not in ("run", "check"):
        raise file_error(file, f"is a report of `{report.inputs.command}`; give one of a run or check")
    # Beside a check's report or a renamed one, the traces may be those of any earlier run.
    has_traces = report.inputs.command == "run" and file == folder.report and folder.traces.exists()
    stored = StoredReport(display_path(path), report, read_traces(folder.traces) if has_traces else [])
    if has_traces and not stored.trace_of.keys() >= stored.results.keys():
        raise file_error(folder.traces, f"does not hold the traces of {display_path(file)}")
    return stored

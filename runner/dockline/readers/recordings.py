"""Finding the traces in files, folders and standard input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from dockline.files.text import files_under, shown
from dockline.matching.values import Route
from dockline.model.problems import InputError, Problem
from dockline.model.trace import Trace
from dockline.readers.formats import native
from dockline.readers.identity import read_record
from dockline.readers.node import Node
from dockline.readers.options import BY_SHAPE, ReadOptions
from dockline.readers.reading import EmptyError, Reading, UnreadableError
from dockline.readers.records import MAX_FILE_MIB, Record, records_in

if TYPE_CHECKING:
    from dockline.readers.grouping import Found
    from dockline.readers.spans.decode import Span

__all__ = ["MAX_FILE_MIB", "STDIN", "STDIN_NAME", "Recording", "find_files", "read_all"]

SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj")
STDIN = "-"
STDIN_NAME = "stdin"


@dataclass(slots=True)
class Recording:
    """A trace with its place. One that could not be read has no steps, and says why in `error`.

    A file with no trace in it gives a placeholder, so that it is not passed over in silence.
    """

    trace: Trace
    file: str
    origin: Reading | Problem
    is_placeholder: bool = False
    is_renamed: bool = False

    def line_of(self, route: Route) -> int | None:
        """The line, in `file_of` the step, of a route into the trace."""
        if isinstance(self.origin, Problem):
            return self.origin.line
        if len(route) < 2 or route[0] != "steps":
            return self.origin.at.line()
        places = self.origin.places
        return self.origin.at.line(route[:2]) if places is None else places[int(route[1])].line()

    def file_of(self, step: int | None) -> str:
        """A session's steps may come from several files."""
        places = None if isinstance(self.origin, Problem) else self.origin.places
        return self.file if step is None or not places else places[step].source.file

    @property
    def files(self) -> Sequence[str]:
        return (isinstance(self.origin, Reading) and self.origin.files) or [self.file]


def _is_recording(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(SUFFIXES)


def find_files(paths: Sequence[str], ignoring: Sequence[Path] = ()) -> list[Path | None]:
    """Each file once, in order; None is standard input. Raises InputError for a path that holds nothing."""
    found: dict[Path | None, Path | None] = {}
    problems = []
    skipped = {path.resolve() for path in ignoring}
    for name in paths:
        path = Path(name)
        if name == STDIN:
            found[None] = None
        elif path.is_dir():
            files = [file for file in files_under(path) if _is_recording(file) and file.resolve() not in skipped]
            found |= {file.resolve(): file for file in files}
            if not files:
                problems.append(Problem(f"holds no {', '.join(SUFFIXES)} file, so there is nothing to judge", name))
        elif path.exists():
            found[path.resolve()] = path
        else:
            problems.append(Problem("no such file or folder", name))
    if problems:
        raise InputError(*problems)
    return list(found.values())


def name_of(path: Path | None) -> str:
    return STDIN_NAME if path is None else shown(path)


def read_all(files: Sequence[Path | None], options: ReadOptions = BY_SHAPE) -> Iterator[Recording]:
    """Every trace, with ids made unique. Those made of spans come last, as any file may add to them."""
    taken: dict[str, int] = {}
    for recording in _recordings(files, options):
        trace = recording.trace
        name = trace.id
        while trace.id in taken:
            taken[name] += 1
            trace.id = f"{name}~{taken[name]}"
            recording.is_renamed = True
        taken[trace.id] = 1
        yield recording


def _recordings(files: Sequence[Path | None], options: ReadOptions) -> Iterator[Recording]:
    spans: list[Span] = []
    for path in files:
        file, is_empty = name_of(path), True
        try:
            for found in _read_records(records_in(path, file), file, options):
                is_empty = False
                if isinstance(found, Reading | UnreadableError):
                    yield _recording(found)
                else:
                    spans.append(found)
        except RecursionError:
            yield _recording(UnreadableError(Problem("nested too deeply; the rest was not read", file)))
            continue
        if is_empty:
            yield _recording(EmptyError(Problem("holds no trace", file, 1)))
    if spans:
        from dockline.readers.spans.sessions import read_sessions

        yield from map(_recording, read_sessions(spans, options))


def _read_records(records: Iterator[Record], file: str, options: ReadOptions) -> Iterator["Found"]:
    """Native traces take a short path, which imports no other reader."""
    is_plain = options.at is None and options.allows("dockline")
    for number, record in enumerate(records):
        if not (is_plain and isinstance(record, Node) and native.is_certain(record.value)):
            from dockline.readers.grouping import FileReader

            yield from FileReader(file, options, number).read(chain([record], records))
            return
        yield read_record(native.read, record, f"{file}#{number}", options)


def _recording(found: Reading | UnreadableError) -> Recording:
    if isinstance(found, Reading):
        return Recording(found.trace, found.at.source.file, found)
    file = found.problem.file or STDIN_NAME
    trace = Trace(version=1, id=found.trace_id or file, steps=[], error=str(found))
    return Recording(trace, file, found.problem, is_placeholder=isinstance(found, EmptyError))

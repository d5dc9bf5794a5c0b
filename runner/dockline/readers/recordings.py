"""Finding the traces in files, folders and standard input."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dockline.formats.errors import Diagnostic
from dockline.formats.trace import Trace
from dockline.readers.formats import arh, native
from dockline.readers.identity import read_record
from dockline.readers.inputs import STDIN_NAME, Input, find_files
from dockline.readers.node import EmptyError, Node, Reading, UnreadableError
from dockline.readers.options import BY_SHAPE, ReadOptions
from dockline.readers.records import Record, records_by_file, records_in
from dockline.text.values import JsonPath

if TYPE_CHECKING:
    from dockline.readers.exports import Exported
    from dockline.readers.grouping import Found
    from dockline.readers.spans.decode import Span

__all__ = ["Recording", "find_files", "read_all"]


class Offset(NamedTuple):
    """The start of a line in a JSON Lines file, and the number of traces before it."""

    offset: int = 0
    line: int = 1
    number: int = 0


TOP = Offset()


@dataclass(slots=True)
class Recording:
    """A trace with its file and lines. One that could not be read has no steps, and says why in `error`.

    A file with no trace in it gives a placeholder, so that it is not passed over in silence.
    """

    trace: Trace
    file: str
    origin: Reading | Diagnostic
    is_placeholder: bool = False
    record: Node | None = None

    def line_of(self, path: JsonPath) -> int | None:
        """The line of a path into the trace. `file_of` says in which file."""
        if isinstance(self.origin, Diagnostic):
            return self.origin.line
        if len(path) < 2 or path[0] != "steps":
            return self.origin.at.line()
        places = self.origin.places
        return self.origin.at.line(path[:2]) if places is None else places[int(path[1])].line()

    def size(self) -> int:
        """The rough size of the record in bytes."""
        return 0 if self.record is None else len(self.record.source.text)

    def file_of(self, step: int | None) -> str:
        """The file that holds a step. A session's steps may come from several files."""
        places = None if isinstance(self.origin, Diagnostic) else self.origin.places
        return self.file if step is None or not places else places[step].source.file

    @property
    def files(self) -> Sequence[str]:
        return (isinstance(self.origin, Reading) and self.origin.files) or [self.file]


class UniqueIds:
    def __init__(self) -> None:
        # A set of a million ids would take 100 MB. These are their hashes, in buckets that stay short.
        self._buckets: defaultdict[bytes, bytearray] = defaultdict(bytearray)
        self._counts: dict[str, int] = {}

    def suffix_for(self, name: str) -> str:
        """The suffix that makes this id unique: none at first, then `~2`, `~3` and so on."""
        if self._claim(name):
            return ""
        count = self._counts.get(name, 1) + 1
        while not self._claim(f"{name}~{count}"):
            count += 1
        # An archive that was given twice must not cost an entry for each id.
        if count > 4:
            self._counts[name] = count
        return f"~{count}"

    def _claim(self, name: str) -> bool:
        hashed = blake2b(name.encode(errors="surrogatepass"), digest_size=12).digest()
        bucket, mark = self._buckets[hashed[:2]], hashed[2:]
        if mark in bucket:
            return False
        bucket += mark
        return True


def read_all(files: Sequence[Input | Path | None], options: ReadOptions = BY_SHAPE) -> Iterator[Recording]:
    """Yields every trace, with ids made unique. A file of None is standard input."""
    ids = UniqueIds()
    for recording in recordings_in(list(map(Input.of, files)), options):
        recording.trace.id += ids.suffix_for(recording.trace.id)
        yield recording


def recordings_in(files: Sequence[Input], options: ReadOptions, start: Offset = TOP) -> Iterator[Recording]:
    """Yields traces in file order, from `start`. Once a span is seen, later files' traces wait for the end."""
    spans: list[Span | Exported] = []
    waiting: list[Recording] = []
    resumed = [(file, records_in(file, start.offset, start.line)) for file in files[: 1 if start.offset else 0]]
    number = start.number
    for file, records in chain(resumed, records_by_file(files[len(resumed) :])):
        must_wait = bool(spans)
        for found in found_in(file.name, records, options, number):
            if not isinstance(found, Recording):
                spans.append(found)
            elif must_wait:
                waiting.append(found)
            else:
                yield found
        number = 0
    if spans:
        from dockline.readers.spans.sessions import read_sessions

        positions = {file.name: position for position, file in enumerate(files)}
        waiting += map(recording_of, read_sessions(spans, options))
        yield from sorted(waiting, key=lambda recording: positions.get(recording.file, 0))


def found_in(
    file: str, records: Iterable[Record], options: ReadOptions, first: int = 0
) -> Iterator["Recording | Span | Exported"]:
    """Yields the traces and spans in a file's records. `first` counts the file's traces before these records."""
    is_empty = not first
    try:
        for found in _read_records(iter(records), file, options, first):
            is_empty = False
            yield recording_of(found) if isinstance(found, (Reading, UnreadableError)) else found
    except RecursionError:
        yield recording_of(UnreadableError(Diagnostic("nested too deeply; the rest was not read", file)))
        return
    if is_empty:
        yield recording_of(EmptyError(Diagnostic("holds no trace", file, 1)))


def _plain_reader(record: Record, options: ReadOptions) -> Callable[[Node, str], Reading] | None:
    """The reader for a native or harness trace, if this is one. This fast path imports no other reader."""
    if options.at is not None or not isinstance(record, Node) or not isinstance(record.value, dict):
        return None
    if options.allows("arh") and arh.recognises(record.value):
        return arh.read
    return native.read if options.allows("dockline") and native.is_certain(record.value) else None


def _read_records(records: Iterator[Record], file: str, options: ReadOptions, first: int) -> Iterator["Found"]:
    for number, record in enumerate(records, first):
        if (read := _plain_reader(record, options)) is None or isinstance(record, Diagnostic):
            from dockline.readers.grouping import FileReader

            yield from FileReader(file, options, number).read(chain([record], records))
            return
        yield read_record(read, record, f"{file}#{number}", options)


def recording_of(found: Reading | UnreadableError) -> Recording:
    if isinstance(found, Reading):
        return Recording(found.trace, found.at.source.file, found, record=found.at)
    file = found.problem.file or STDIN_NAME
    trace = Trace(version=1, id=found.trace_id or file, steps=[], error=str(found))
    return Recording(trace, file, found.problem, isinstance(found, EmptyError), found.record)

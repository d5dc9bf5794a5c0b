"""Splits an archive into chunks that separate processes can read, with the same result as one process."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from dockline.formats.errors import Diagnostic, InputError
from dockline.readers.grouping import FileReader
from dockline.readers.inputs import Input
from dockline.readers.node import Reading, UnreadableError
from dockline.readers.options import ReadOptions
from dockline.readers.recordings import TOP, Offset, Recording, found_in, recording_of
from dockline.readers.records import (
    MAX_BROKEN_IN_A_ROW,
    Record,
    may_open_document,
    read_ahead,
    records_by_file,
    records_on,
)

CHUNK_BYTES = 1 << 20
_LONGEST_LINE = 16 << 20


class CannotSplitError(Exception):
    """A chunk cannot be read alone, because its traces depend on what comes before or after it."""


class Chunk(NamedTuple):
    """Whole files or, with an `end`, a range of lines of one file. `position` is the index of its first file."""

    position: int
    files: Sequence[Input]
    start: Offset = TOP
    end: Offset | None = None


def chunks_of(files: Sequence[Input]) -> Iterator[Chunk]:
    """Splits the files into chunks. A last chunk with no files means that the rest cannot be split."""
    first = size = 0
    for position, file in enumerate(files):
        if file.size is not None and size + file.size <= CHUNK_BYTES:
            size += file.size
            continue
        if first < position:
            yield Chunk(first, files[first:position])
        if file.size is not None and file.size <= CHUNK_BYTES:
            first, size = position, file.size
            continue
        start = TOP
        for end in _split_points(file):
            yield Chunk(position, [file], start, end)
            start = end
        if start.offset != file.size or not start.number:
            yield Chunk(position, [], start)
            return
        first, size = position + 1, 0
    if first < len(files):
        yield Chunk(first, files[first:])


def _split_points(file: Input) -> Iterator[Offset]:
    """The offsets at which to split a file. It assumes one trace a line, which `recordings_of` verifies."""
    if file.path is None or file.size is None:
        return
    at = TOP
    with suppress(OSError), Path(file.path).open("rb") as stream:
        while data := stream.read(CHUNK_BYTES):
            if len(rest := stream.readline(_LONGEST_LINE)) == _LONGEST_LINE:
                return
            lines = BytesIO(data + rest).readlines()
            filled = len(lines) - sum(map(bytes.isspace, lines))
            at = Offset(stream.tell(), at.line + len(lines), at.number + filled)
            yield at


def recordings_of(chunk: Chunk, options: ReadOptions) -> Iterator[Recording]:
    """Reads one chunk. If it raises CannotSplitError, discard what it has yielded."""
    if not chunk.files:
        raise CannotSplitError
    if chunk.end is None:
        for file, records in records_by_file(chunk.files):
            for found in found_in(file.name, records, options):
                if not isinstance(found, Recording):
                    raise CannotSplitError
                yield found
        return
    reader = FileReader(chunk.files[0].name, options, chunk.start.number)
    try:
        for read in reader.read(read_ahead(_records(chunk.files[0], chunk.start, chunk.end))):
            if reader.has_loose_messages or not isinstance(read, (Reading, UnreadableError)):
                raise CannotSplitError
            yield recording_of(read)
    except (InputError, OSError, RecursionError):
        raise CannotSplitError from None
    if reader.number != chunk.end.number:
        raise CannotSplitError


def _records(file: Input, start: Offset, end: Offset) -> Iterator[Record]:
    with Path(file.path or "").open("rb") as stream:
        stream.seek(start.offset)
        data = stream.read(end.offset - start.offset)
    broken, is_first = 0, not start.number
    for number, line in enumerate(BytesIO(data), start.line):
        if line.isspace():
            continue
        found = records_on(line, file.name, number)
        broken = broken + 1 if found and isinstance(found[0], Diagnostic) else 0
        if len(found) != 1 or broken > MAX_BROKEN_IN_A_ROW or may_open_document(line, found, is_first=is_first):
            raise CannotSplitError
        is_first = False
        yield found[0]
    # A run of broken lines may go on in the next chunk, and a chunk of blank lines may precede a document.
    if broken or is_first:
        raise CannotSplitError

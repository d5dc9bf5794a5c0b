"""The JSON values in a file. JSON Lines are streamed; only a document that spans lines is read whole."""

import gzip
import io
import os
import re
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import jiter

from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.loaders.json_source import JsonSource
from dockline.formats.loaders.text import decode
from dockline.readers.inputs import Input
from dockline.readers.node import Node

MAX_FILE_MIB = 256
MAX_BROKEN_IN_A_ROW = 100
MAX_GZIP_RATIO = 500
T = TypeVar("T")
_BATCH_BYTES = 200_000
_BATCH_ITEMS = 100
_GZIP_BUFFER = 16 << 20
_SMALL_FILE = 1 << 20
_NEXT_RECORD = re.compile(r"\n(?=[\[{])")
_NO_EVENT_DATA = rb"(data: ?\[DONE\]|(event|id|retry): ?[\w.:/-]*|:[\w .-]*)\s*"

Record = Node | Diagnostic


def batches(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Groups items into lists of bounded size. Running one stage on a list before the next is a third faster."""
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_ITEMS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def records_by_file(files: Iterable[Input]) -> Iterator[tuple[Input, Iterable[Record]]]:
    """Yields each file with its records. A small file that holds one value takes a fast path."""
    for batch in batches(files, lambda file: file.size or 0):
        contents = [_small_content(file) for file in batch]
        values = [_clean_value(data, file.name, 1) for file, data in zip(batch, contents, strict=True)]
        for file, value in zip(batch, values, strict=True):
            yield file, records_in(file) if value is None else (value,)


def records_in(source: Input, offset: int = 0, first_line: int = 1) -> Iterator[Record]:
    """Yields a file's records. `offset` is where the line `first_line` of a JSON Lines file starts."""
    return read_ahead(_records_in(source, offset, first_line))


def read_ahead(found: Iterable[Record]) -> Iterator[Record]:
    return chain.from_iterable(
        batches(found, lambda record: len(record.source.text) if isinstance(record, Node) else 0)
    )


def _records_in(source: Input, offset: int, first_line: int) -> Iterator[Record]:
    file = source.name
    try:
        with ExitStack() as stack:
            path = source.path
            stream: Any = sys.stdin.buffer if path is None else stack.enter_context(Path(path).open("rb"))
            if not hasattr(stream, "peek"):
                stream = io.BufferedReader(stream)
            if offset:
                stream.seek(offset)
            elif stream.peek(1)[:1] == b"\x1f":
                stream = io.BufferedReader(_Gunzip(stream), _GZIP_BUFFER)
            yield from _until_too_broken(records(stream, file, first_line), file)
    except InputError as error:
        yield error.problems[0]
    except (OSError, EOFError, zlib.error) as error:
        yield Diagnostic(f"cannot be read: {getattr(error, 'strerror', None) or error}", file)


def _small_content(file: Input) -> bytes:
    """The bytes of a small file. It returns nothing for a large file, or on any error."""
    if file.path is None or file.size is None or file.size > _SMALL_FILE:
        return b""
    try:
        descriptor = os.open(file.path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            data = os.read(descriptor, file.size + 1)
        finally:
            os.close(descriptor)
    except OSError:
        return b""
    return data if len(data) == file.size else b""


def _clean_value(data: bytes, file: str, number: int) -> Node | None:
    """A fast path for exactly one value of strict JSON. On None, use the slower parser that reports errors."""
    try:
        value = jiter.from_json(data, allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError:
        return None
    source = JsonSource(data.decode().rstrip("\r\n"), file, number)
    return Node(value, source, 0 if data[0] == ord("{") else source.skip_space(0))


def may_open_document(line: bytes, found: list[Record], *, is_first: bool) -> bool:
    return bool(found) and isinstance(found[-1], Diagnostic) and (is_first or line.strip() in (b"{", b"["))


def records(stream: IO[bytes], file: str, first_line: int = 1) -> Iterator[Record]:
    """Parses a stream, which may be any range of whole lines of a JSON Lines file, starting at `first_line`."""
    limit = MAX_FILE_MIB << 20
    lines = enumerate(iter(lambda: stream.readline(limit + 1), b""), start=first_line)
    is_first = first_line == 1
    for number, line in lines:
        if line.isspace():
            continue
        found = records_on(line, file, number)
        if may_open_document(line, found, is_first=is_first):
            # Two more whole values in a row cannot be the inside of a document.
            ahead = list(islice(lines, 2))
            following = [record for n, text in ahead for record in records_on(text, file, n)]
            if len(following) < 2 or not all(isinstance(record, Node) for record in following):
                head = b"".join(chain([line], (text for _, text in ahead)))
                yield from _document(head + stream.read(max(0, limit + 1 - len(head))), file, number)
                return
            found += following
        is_first = False
        yield from found


def records_on(line: bytes, file: str, number: int) -> list[Record]:
    _refuse_oversize(line, file, number)
    if (clean := _clean_value(line, file, number)) is not None:
        return [clean]
    if re.fullmatch(_NO_EVENT_DATA, unmarked := line.removeprefix(BOM_UTF8)):
        return []
    # A server-sent event.
    line = line.replace(b"data:", b"     ", 1) if unmarked.startswith(b"data:") else line
    try:
        return list(_values(JsonSource(decode(line, file, number).rstrip("\r\n"), file, number)))
    except InputError as error:
        return [error.problems[0]]


def _document(data: bytes, file: str, number: int) -> Iterator[Record]:
    _refuse_oversize(data, file, number)
    if b"\0" in data[:4]:
        raise InputError(Diagnostic("not UTF-8 text; save the file as UTF-8", file, number))
    return _values(JsonSource(decode(data, file, number), file, number))


def _refuse_oversize(data: bytes, file: str, number: int) -> None:
    if len(data) > MAX_FILE_MIB << 20:
        message = f"one JSON value is larger than the limit of {MAX_FILE_MIB} MiB; save one trace to a line"
        raise InputError(Diagnostic(message, file, number))


def _values(source: JsonSource) -> Iterator[Record]:
    """Yields the values in a text. After a broken one, it resumes at the next line that starts a value."""
    offset = source.skip_space(0)
    while offset < len(source.text):
        try:
            value, end = source.parse(offset)
            yield Node(value, source, offset)
        except InputError as error:
            yield error.problems[0]
            following = _NEXT_RECORD.search(source.text, offset)
            end = following.end() if following else len(source.text)
        offset = source.skip_space(end)


def _until_too_broken(found: Iterator[Record], file: str) -> Iterator[Record]:
    broken = 0
    for record in found:
        broken = broken + 1 if isinstance(record, Diagnostic) else 0
        if isinstance(record, Diagnostic) and broken > MAX_BROKEN_IN_A_ROW:
            yield Diagnostic(f"{MAX_BROKEN_IN_A_ROW} broken records in a row; the rest was not read", file, record.line)
            return
        yield record


class _Counted:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.count = 0

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self.count += len(data)
        return data


class _Gunzip(io.RawIOBase):
    """Decompresses gzip. It fills a whole buffer first, so that a zip bomb is refused before any is parsed."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._packed = _Counted(stream)
        self._unpacked = gzip.GzipFile(fileobj=cast(IO[bytes], self._packed), mode="rb")
        self._count = 0
        self._error: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = 0
        try:
            while not self._error and size < len(buffer) and (data := self._unpacked.read1(len(buffer) - size)):
                buffer[size : size + len(data)] = data
                size += len(data)
        except (OSError, EOFError, zlib.error) as error:
            # What came before the damage is still worth scoring.
            self._error = error
        if self._error and not size:
            raise self._error
        self._count += size
        if self._count >= _GZIP_BUFFER and self._count > MAX_GZIP_RATIO * self._packed.count:
            raise OSError(f"it unpacks to more than {MAX_GZIP_RATIO} times its size; unpack it first")
        return size

"""Finding the traces in files, folders and standard input."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dockline.files.json_source import JsonSource
from dockline.files.text import decode, files_under, read_text, shown
from dockline.matching.values import Route, quote
from dockline.model.problems import InputError, Problem
from dockline.model.trace import Trace
from dockline.readers import native, openai_chat
from dockline.readers.reading import UnreadableError

SUFFIXES = (".json", ".jsonl", ".ndjson")
MAX_FILE_MIB = 1024
STDIN = "-"
_READERS = (native, openai_chat)
_NEXT_RECORD = re.compile(r"\n(?=[\[{])")


@dataclass(frozen=True)
class Recording:
    """A trace with its place in a file. One that could not be read has no steps, and says why in `error`.

    A file with no trace in it gives a placeholder, so that it is not passed over in silence.
    """

    trace: Trace
    file: str
    line_of: Callable[[Route], int | None]
    is_placeholder: bool = False
    is_renamed: bool = False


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
            files = [f for f in files_under(path) if f.suffix.lower() in SUFFIXES and f.resolve() not in skipped]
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


def read_all(files: Sequence[Path | None]) -> Iterator[Recording]:
    """Every trace, with ids made unique."""
    taken: dict[str, int] = {}
    for path in files:
        for recording in _read_file(path):
            trace = recording.trace
            name = trace.id
            while trace.id in taken:
                taken[name] += 1
                trace.id = f"{name}~{taken[name]}"
            taken[trace.id] = 1
            yield recording if trace.id == name else replace(recording, is_renamed=True)


def _unreadable(trace_id: str, problem: Problem) -> Recording:
    trace = Trace(version=1, id=trace_id, steps=[], error=str(problem))
    return Recording(trace, problem.file or STDIN, lambda _: problem.line)


def _read_file(path: Path | None) -> Iterator[Recording]:
    file = "stdin" if path is None else shown(path)
    try:
        text = decode(sys.stdin.buffer.read(), file) if path is None else read_text(path, MAX_FILE_MIB)
    except InputError as error:
        yield _unreadable(file, error.problems[0])
        return
    source = JsonSource(text, file)
    count = 0
    for count, record in enumerate(_records(source), start=1):
        trace_id = f"{file}#{count - 1}"
        yield _unreadable(trace_id, record) if isinstance(record, Problem) else _read_record(source, record, trace_id)
    if not count:
        yield replace(_unreadable(file, Problem("holds no trace", file, 1)), is_placeholder=True)


@dataclass(frozen=True)
class _Record:
    """A value that should be one trace. `locate` turns a route in it into a line."""

    value: Any
    locate: Callable[[Route], int]


def _values(source: JsonSource) -> Iterator[tuple[Any, int] | Problem]:
    """The file's JSON values. After a broken one, reading goes on at the next line that starts a value."""
    offset = source.skip_space(0)
    while offset < len(source.text):
        try:
            value, end = source.parse(offset)
            yield value, offset
        except InputError as error:
            yield error.problems[0]
            following = _NEXT_RECORD.search(source.text, offset)
            end = following.end() if following else len(source.text)
        offset = source.skip_space(end)


def _record(source: JsonSource, value: Any, start: int, *prefix: int) -> _Record:
    return _Record(value, lambda route: source.line_of((*prefix, *route), start))


def _records(source: JsonSource) -> Iterator[_Record | Problem]:
    messages: list[_Record] = []
    for entry in _values(source):
        if isinstance(entry, Problem):
            yield entry
            continue
        value, start = entry
        if openai_chat.is_message(value) and not any(reader.recognises(value) for reader in _READERS):
            messages.append(_record(source, value, start))
        elif isinstance(value, list) and not openai_chat.recognises(value):
            yield from (_record(source, member, start, position) for position, member in enumerate(value))
        else:
            yield _record(source, value, start)
    if messages:
        # One message to a line: the file is one conversation.
        yield _Record([m.value for m in messages], lambda route: messages[int((*route, 0)[0])].locate(route[1:]))


def _read_record(source: JsonSource, record: _Record, trace_id: str) -> Recording:
    try:
        reader = next((reader for reader in _READERS if reader.recognises(record.value)), None)
        if reader is None:
            found = (
                f"the keys {quote(list(record.value))}" if isinstance(record.value, dict) else quote(record.value, 60)
            )
            raise UnreadableError((), f"not a Dockline trace or an OpenAI Chat transcript; found {found}")
        reading = reader.read(record.value, trace_id)
    except UnreadableError as error:
        own_id = record.value.get("id") if native.recognises(record.value) else None
        problem = Problem(error.message, source.file, record.locate(error.route))
        return _unreadable(own_id if own_id and isinstance(own_id, str) else trace_id, problem)

    def line_of(route: Route) -> int:
        return record.locate(reading.step_routes[int(route[1])] if route[:1] == ("steps",) else ())

    return Recording(reading.trace, source.file, line_of)

"""Suggests values for `--at`. Each is tried first, so that a hint never leads to an error or a misreading."""

from itertools import islice

from dockline.formats.steps import OrphanResult
from dockline.readers.conversation import suggestions
from dockline.readers.grouping import FileReader
from dockline.readers.node import Node, Reading
from dockline.readers.options import ReadOptions

_MOST_TRIED, _MOST_SHOWN = 12, 4


def hint_for(record: Node, only: str | None, paths: list[str] | None = None) -> str:
    """The end of an error message, or nothing if no path works."""
    tried = islice(suggestions(record) if paths is None else paths, _MOST_TRIED)
    working = list(islice((path for path in tried if _works(record, path, only)), _MOST_SHOWN))
    return f"; try --at {' or '.join(working)}" if working else ""


def _works(record: Node, path: str, only: str | None) -> bool:
    found = list(FileReader(record.source.file, ReadOptions(format=only, at=path)).read([record]))
    return bool(found) and all(isinstance(each, Reading) and _is_whole(each) for each in found)


def _is_whole(reading: Reading) -> bool:
    """A call without its result, beside a result without its call, shows that the two were not paired."""
    steps = reading.trace.steps
    is_unanswered = any(step.type == "call" and step.status == "unknown" for step in steps)
    return not reading.trace.error and not (is_unanswered and any(isinstance(step, OrphanResult) for step in steps))

"""Suggests values for `--at`. Each is tried first, so that a hint never leads to an error or a misreading."""

from collections.abc import Iterator
from itertools import islice

from dockline.formats.steps import OrphanResult
from dockline.readers.accounting.ledger import unaccounted
from dockline.readers.accounting.shapes import Shape, shapes_in
from dockline.readers.conversation import is_entry, is_whole
from dockline.readers.grouping import FileReader
from dockline.readers.node import Node, Reading, select
from dockline.readers.options import ReadOptions
from dockline.readers.parts import Part, arguments
from dockline.text.values import format_path

_MOST_TRIED, _MOST_SHOWN = 12, 4


def hint_for(record: Node, only: str | None) -> str:
    """The end of an error message, or nothing if no path works."""
    tried = list(islice(_paths_to_messages(record), _MOST_TRIED))
    if working := list(islice((path for path in tried if _works(record, path, only)), _MOST_SHOWN)):
        return f"; try --at {' or '.join(working)}"
    return "; try --at '*'" if len(tried) > 1 and _works(record, "*", only) else ""


def _paths_to_messages(node: Node, path: tuple[str, ...] = ()) -> Iterator[str]:
    for key, member in node.members().items() if len(path) < 4 else ():
        member = member.parsed()
        if any(map(is_entry, member)) or (member.value and all(map(is_whole, member))):
            yield format_path((*path, key))
        else:
            yield from _paths_to_messages(member, (*path, key))


def _works(record: Node, path: str, only: str | None) -> bool:
    found = list(FileReader(record.source.file, ReadOptions(format=only, at=path)).read([record]))
    readings = [each for each in found if isinstance(each, Reading) and _is_sound(each)]
    if not found or len(readings) < len(found):
        return False
    # Reading by the path skips the rest of the record, so that must hold nothing of its own.
    return not unaccounted([record], list(map(_as_part, shapes_in(select(record, path)))))


def _as_part(shape: Shape) -> Part:
    value = arguments(shape.content) if shape.kind == "call" else shape.content
    return Part(shape.kind, shape.node(), value, next(iter(shape.ids), None), shape.name)


def _is_sound(reading: Reading) -> bool:
    """A call without its result, beside a result without its call, shows that the two were not paired."""
    steps = reading.trace.steps
    is_unanswered = any(step.type == "call" and step.status == "unknown" for step in steps)
    return not reading.trace.error and not (is_unanswered and any(isinstance(step, OrphanResult) for step in steps))

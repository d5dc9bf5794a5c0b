"""Adds to a model's output the calls that only another record of the same answer has.

Instrumentations build messages from the items that they know, and so leave out hosted and MCP calls.
"""

from collections.abc import Iterable

from dockline.readers.accounting.shapes import shapes_in
from dockline.readers.messages import is_message, read_message
from dockline.readers.node import Node
from dockline.readers.parts import Messages, Part
from dockline.text.values import same

_OF_CALLS = ("call", "result", "request", "skipped")


def calls_within(records: Iterable[Node]) -> list[Part]:
    """The calls and results of every message in these values, however it is wrapped."""
    messages: dict[int, Node] = {}
    for shape in shapes_in(records):
        around = map(Node.parsed, shape.node().lineage()) if shape.kind == "call" else ()
        if message := next((node for node in around if is_message(node.value)), None):
            messages.setdefault(id(message.value), message)
    # A message gives the calls of the items inside it.
    outermost = [each for each in messages.values() if not any(id(n.value) in messages for n in each.lineage()[1:])]
    return [part for message in outermost for part in read_message(message) if part.kind in _OF_CALLS]


def omitted(known: Messages, others: Iterable[Part]) -> list[Part]:
    """The calls and results among `others` that are not known. A known call learns its server from them."""
    unmatched = [part for message in known for part in message if part.kind in _OF_CALLS]
    missing: list[Part] = []
    for other in (part for part in others if part.kind in _OF_CALLS):
        copies = [part for part in unmatched if _is_copy(part, other)]
        if copy := next((part for part in copies if part.id == other.id), next(iter(copies), None)):
            unmatched.remove(copy)
            copy.server = copy.server or other.server
        elif other.id is None or not any(
            part.id == other.id and _is_copy(part, other) for parts in (*known, missing) for part in parts
        ):
            missing.append(other)
    return missing


def _is_copy(part: Part, other: Part) -> bool:
    if part.kind != other.kind:
        return False
    if part.id is not None and part.id == other.id:
        return part.kind != "call" or part.tool == other.tool or same(part.value, other.value)
    return part.tool == other.tool and same(part.value, other.value)


def with_omitted(outputs: Messages, missing: list[Part]) -> Messages:
    """A provider's own calls come before its answer, and the result of a call that is known comes after."""
    ids = {part.id for part in missing if part.kind != "result"}
    before = [part for part in missing if part.id in ids]
    return list(filter(None, [before, *outputs, [part for part in missing if part.id not in ids]]))

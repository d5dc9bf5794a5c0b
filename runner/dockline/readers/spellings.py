"""Reads a call or a result whose keys are not those of its format, as home-made logs and smaller frameworks write."""

import re

from dockline.readers.accounting.vocabulary import layout_of, snake_case
from dockline.readers.content import result_value
from dockline.readers.node import Node
from dockline.readers.parts import Part, call, has_failed

# A tag that goes on, as `tool_call_start` does, marks one of several events about a call.
_CALL = re.compile(r"(tool|function)_(call|use)")
_RESULT = re.compile(r"(tool|function)_(call_)?(result|response|output)")


def call_or_result(node: Node) -> Part | None:
    """The part for an object whose tag or only key says that it is one, if its name or its output can be found."""
    members = node.members()
    tags = [members[key].text for key in layout_of(tuple(members)).tags]
    if len(members) == 1 and not tags:
        ((tag, node),) = members.items()
        tags = [tag]
    if any(_CALL.fullmatch(snake_case(tag)) for tag in tags):
        return _call(node)
    return result_in(node) if any(_RESULT.fullmatch(snake_case(tag)) for tag in tags) else None


def _call(node: Node) -> Part | None:
    layout = layout_of(tuple(node.members()))
    name = _first(node, layout.names)
    return call(node, name, node[layout.inputs[0]], _first(node, layout.ids)) if name.text and layout.inputs else None


def result_in(node: Node) -> Part | None:
    """The result that an object holds, if it says which call that answers."""
    layout = layout_of(tuple(node.members()))
    # Haystack repeats the call under `origin`.
    asked = node["origin"] if node["origin"].members() else node
    keys = layout_of(tuple(asked.members()))
    call_id, name = _first(asked, keys.ids).label, _first(asked, keys.names).label
    if not (call_id or name) or not (layout.outputs or has_failed(node)):
        return None
    return Part("result", node, result_value(_first(node, layout.outputs)), call_id, name, has_failed(node))


def results_in(message: Node) -> list[Part]:
    """The results in a tool's message that lists several, each with the id of its call."""
    items = [item.parsed() for item in message.first("content", "contents", "function")]
    # A list under `content` may be one result's own data, so there each item must say that it is a result.
    found = list(map(result_in if message["function"] else call_or_result, items))
    results = [part for part in found if part and part.kind == "result" and part.id]
    return results if len(results) == len(items) and not message["content"].text else []


def _first(node: Node, keys: tuple[str, ...]) -> Node:
    return node.first(*keys or ("",))

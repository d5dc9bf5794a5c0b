"""Joins the calls whose arguments Gemini streams as pieces, each with a JSON path."""

import re
from typing import Any

from dockline.readers.node import Node

_STEP = re.compile(r"""\[([0-9]{1,6})\]|\.([^.\[]+)|\[(?:'(.*?)'|"(.*?)")\]""")
_VALUES = ("stringValue", "string_value", "numberValue", "number_value", "boolValue", "bool_value")


def with_whole_calls(parts: Node) -> list[Any]:
    """The parts of an answer, with one for each call. A piece that cannot be placed stays a part of its own."""
    joined: list[Any] = []
    open_arguments: dict[str, Any] | None = None
    for part in parts:
        asked = part.first("functionCall", "function_call")
        pieces, continues = asked.first("partialArgs", "partial_args"), asked.first("willContinue", "will_continue")
        if asked["name"].text and (pieces.value or continues.value) and not asked["args"].value:
            open_arguments = {}
            joined.append(
                {"functionCall": {"name": asked["name"].value, "id": asked["id"].value, "args": open_arguments}}
            )
        elif not asked or asked["name"].text or open_arguments is None:
            joined.append(part.value)
            continue
        open_arguments |= {name: member.value for name, member in asked["args"].members().items()}
        joined += [{"partialArgs": piece.value} for piece in pieces if not _place(piece, open_arguments)]
        if not continues.value:
            open_arguments = None
    return joined


def _place(piece: Node, arguments: dict[str, Any]) -> bool:
    """Sets the value at the piece's path, or adds to the text that is there. Returns whether the path fits."""
    path = piece.first("jsonPath", "json_path").text
    steps = [int(index) if index else "".join(names) for index, *names in _STEP.findall(path)]
    holder: Any = arguments
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        if isinstance(holder, list) and step == len(holder):
            holder.append(None)
        elif isinstance(holder, dict) and isinstance(step, str):
            holder.setdefault(step, None)
        elif not (isinstance(holder, list) and isinstance(step, int) and step < len(holder)):
            return False
        if following is None:
            value = piece.first(*_VALUES)
            holder[step] = holder[step] + value.text if isinstance(holder[step], str) else value.value
        elif holder[step] is None:
            holder[step] = [] if isinstance(following, int) else {}
        holder = holder[step]
    return bool(steps)

"""Selects values by a typed path: `run.messages`, `turns[0].output`, `turns[*].output` or `/run/messages`."""

import re
from functools import cache

from dockline.readers.node import Node

EVERY = "*"


@cache
def _steps(path: str) -> tuple[str, ...]:
    if path.startswith("/"):
        return tuple(step.replace("~1", "/").replace("~0", "~") for step in path[1:].split("/"))
    return tuple(step for step in re.split(r"[.\[\]]", path.removeprefix("$").replace("[]", "[*]")) if step)


def has_wildcard(path: str) -> bool:
    return EVERY in _steps(path)


def select(node: Node, path: str) -> list[Node]:
    """The values at a path, looking inside JSON text. A key may have dots of its own."""
    return _follow(node, _steps(path))


def _follow(node: Node, steps: tuple[str, ...]) -> list[Node]:
    if not steps:
        return [node] if node else []
    node = node.parsed()
    if steps[0] == EVERY:
        members = node if isinstance(node.value, list) else node.members().values()
        return [found for member in members for found in _follow(member, steps[1:])]
    if isinstance(node.value, list):
        return _follow(node[int(steps[0])], steps[1:]) if re.fullmatch("[0-9]{1,9}", steps[0]) else []
    for length in range(len(steps), 0, -1):
        if (member := node[".".join(steps[:length])]) and (found := _follow(member, steps[length:])):
            return found
    return []

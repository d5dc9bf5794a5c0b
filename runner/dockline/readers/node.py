"""A JSON value with its location in a file, and what a reader returns or raises for one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from msgspec import Struct

from dockline.formats.errors import Diagnostic
from dockline.formats.loaders.json_source import JsonSource, parse_text
from dockline.formats.trace import Trace
from dockline.text.values import JsonPath, format_path

_WILDCARD = "*"


class Node(Struct, eq=False):
    """A missing member gives an empty node, never an exception. The key of a root is its offset in the source."""

    value: Any
    source: JsonSource
    key: str | int = 0
    parent: "Node | None" = None

    def __getitem__(self, key: str | int) -> "Node":
        value = self.value
        if isinstance(value, dict):
            return Node(value.get(key), self.source, key, self)
        member = value[key] if type(key) is int and isinstance(value, list) and key < len(value) else None
        return Node(member, self.source, key, self)

    def __bool__(self) -> bool:
        return self.value is not None

    def __iter__(self) -> Iterator["Node"]:
        """The items of a list. Any other value is a list of one, so that a wrong type is seen and reported."""
        if isinstance(self.value, list):
            return (Node(item, self.source, position, self) for position, item in enumerate(self.value))
        return iter(() if self.value is None else (self,))

    def first(self, *keys: str) -> "Node":
        """The first of these members that is not null."""
        if isinstance(members := self.value, dict):
            for key in keys:
                if key in members and members[key] is not None:
                    return Node(members[key], self.source, key, self)
        return Node(None, self.source, keys[0], self)

    def members(self) -> dict[str, "Node"]:
        if not isinstance(self.value, dict):
            return {}
        return {key: Node(member, self.source, key, self) for key, member in self.value.items()}

    def holding(self, value: Any) -> "Node":
        """A node with another value at the same location."""
        return Node(value, self.source, self.key, self.parent)

    def parsed(self) -> "Node":
        """Parses a string that holds a JSON object or list. Any other node is returned as it is."""
        if isinstance(self.value, str) and self.value.lstrip()[:1] in ("{", "["):
            try:
                return self.holding(parse_text(self.value))
            except (ValueError, RecursionError):
                pass
        return self

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def label(self) -> str | None:
        """An id or a name, which may be written as a number."""
        return str(self.value) if type(self.value) is int else self.text or None

    def lineage(self) -> list["Node"]:
        """This node and its ancestors, nearest first."""
        nodes = [self]
        while (parent := nodes[-1].parent) is not None:
            nodes.append(parent)
        return nodes

    def line(self, below: JsonPath = ()) -> int:
        if self.parent is None and not self.key and not below:
            return self.source.first_line
        root, *inner = reversed(self.lineage())
        return self.source.line_of((*(node.key for node in inner), *below), int(root.key))

    def problem(self, message: str) -> Diagnostic:
        """A diagnostic with this node's file, line and path."""
        path = format_path(tuple(node.key for node in reversed(self.lineage()[:-1])))
        return Diagnostic(f"{path}: {message}" if path else message, self.source.file, self.line())


class NodeList(Node):
    """A list whose items come from several places, and keep their own locations."""

    items: Sequence[Node] = ()

    @classmethod
    def of(cls, holder: Node, items: Sequence[Node]) -> "NodeList":
        return cls([item.value for item in items], holder.source, holder.key, holder.parent, items)

    def __iter__(self) -> Iterator[Node]:
        return iter(self.items)


@cache
def _path_steps(path: str) -> tuple[str, ...]:
    if path.startswith("/"):
        return tuple(step.replace("~1", "/").replace("~0", "~") for step in path[1:].split("/"))
    return tuple(step for step in re.split(r"[.\[\]]", path.removeprefix("$").replace("[]", "[*]")) if step)


def has_wildcard(path: str) -> bool:
    return _WILDCARD in _path_steps(path)


def select(node: Node, path: str) -> list[Node]:
    """The values at a path, looking inside JSON text. A key may have dots of its own."""
    return _follow(node, _path_steps(path))


def _follow(node: Node, steps: tuple[str, ...]) -> list[Node]:
    if not steps:
        return [node] if node else []
    node = node.parsed()
    if steps[0] == _WILDCARD:
        members = node if isinstance(node.value, list) else node.members().values()
        return [found for member in members for found in _follow(member, steps[1:])]
    if isinstance(node.value, list):
        return _follow(node[int(steps[0])], steps[1:]) if re.fullmatch("[0-9]{1,9}", steps[0]) else []
    for length in range(len(steps), 0, -1):
        if (member := node[".".join(steps[:length])]) and (found := _follow(member, steps[length:])):
            return found
    return []


@dataclass(slots=True)
class Reading:
    """A trace and its location. `places` locates each step; without it, the steps are at `at["steps"]`."""

    trace: Trace
    at: Node
    places: Sequence[Node] | None = None
    files: Sequence[str] = ()


class UnreadableError(Exception):
    def __init__(self, problem: Diagnostic, trace_id: str | None = None) -> None:
        super().__init__(str(problem))
        self.problem = problem
        self.trace_id = trace_id
        self.record: Node | None = None


class EmptyError(UnreadableError):
    """The input holds no trace."""

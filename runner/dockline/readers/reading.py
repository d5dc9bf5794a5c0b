"""What a reader returns or raises."""

from collections.abc import Sequence
from dataclasses import dataclass

from dockline.formats.errors import Diagnostic
from dockline.formats.trace import Trace
from dockline.readers.node import Node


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

"""What every reader gives back."""

from collections.abc import Sequence
from dataclasses import dataclass

from dockline.formats.errors import Diagnostic
from dockline.formats.trace import Trace
from dockline.readers.node import Node


@dataclass(slots=True)
class Reading:
    """A trace and where it stands. With no `places`, its steps stand in `at` just as they do in the trace."""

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
    """There is nothing to read."""

"""What every reader gives back."""

from dataclasses import dataclass

from dockline.matching.values import Route
from dockline.model.trace import Trace


@dataclass(frozen=True)
class Reading:
    """A trace, and where each of its steps stands in the value that it was read from."""

    trace: Trace
    step_routes: list[Route]


class UnreadableError(Exception):
    def __init__(self, route: Route, message: str) -> None:
        super().__init__(message)
        self.route = route
        self.message = message

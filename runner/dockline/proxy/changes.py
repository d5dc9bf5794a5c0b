"""Which of an app's calls changed its state. The app runs them itself, so the state is read between model requests."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from dockline.formats.steps import Call
from dockline.text.call_logs import has_changed


@dataclass(eq=False)
class ModelCall:
    """A call that the model asked for. `tool` and `arguments` are the model's own, whatever the gateway saw later.

    `changed` is None once a change cannot be told from that of another call. A call `has_inner_requests` if the app
    asked its model again before the result came, as a sub-agent does.
    """

    step: Call
    id: Any
    tool: str
    arguments: Any
    is_write: bool
    # Which call of its tool it is, and which sending of which request it answers. Both numbers count from 1.
    number: int
    request_digest: str
    attempt: int
    is_open: bool = True
    is_in_this_turn: bool = True
    changed: bool | None = False
    has_inner_requests: bool = False
    has_inner_calls: bool = False
    is_granted: bool = False
    # Whether a denial is known to have stopped it, so that a change is rather another write's.
    is_held_back: bool = False


class ChangeTracker:
    """`snapshot` reads the state. With none, nothing is known about changes."""

    def __init__(self, snapshot: Callable[[], Any] | None) -> None:
        self._snapshot = snapshot
        self._state: Any = None
        self.seconds = 0.0

    def look(self, running: Sequence[ModelCall]) -> None:
        """Reads the state, and puts any change since the last look down to the calls that were running."""
        if self._snapshot is None:
            return
        started = time.perf_counter()
        before, self._state = self._state, self._snapshot()
        self.seconds += time.perf_counter() - started
        if before is None or not all(has_changed(before, self._state, call.tool) for call in running):
            return
        innermost = [call for call in running if not call.has_inner_calls] or running
        writes = [call for call in innermost if call.is_write]
        suspects = [call for call in writes if not call.is_held_back] or writes or innermost
        for call in suspects:
            call.changed = True if len(suspects) == 1 else call.changed or None

    def verdict_on(self, call: ModelCall) -> bool | None:
        return None if self._snapshot is None else call.changed

"""Traces that are held as JSON text. The viewer needs only the text, so most are never parsed again."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from dockline.formats.trace import Trace


class TraceLines(Sequence[Trace]):
    """`lines` has each trace's line under its result's id, which may differ from the id in the line."""

    def __init__(self, lines: dict[str, str]) -> None:
        self.lines = lines
        self._ids = list(lines)

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, position: Any) -> Any:
        name = self._ids[position]
        return Trace.model_validate(json.loads(self.lines[name]) | {"id": name})


def line_finder(traces: Sequence[Trace]) -> Callable[[str], str | None]:
    """A function that gives the line of the trace with an id."""
    if isinstance(traces, TraceLines):
        return traces.lines.get
    by_id = {trace.id: trace for trace in traces}
    return lambda name: by_id[name].to_line() if name in by_id else None

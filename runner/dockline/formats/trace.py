"""The trace: one conversation as it happened, with everything that scoring needs."""

import re
from typing import Any

from pydantic import Field

from dockline.formats.base import Moment, Name, StrictModel, Text, Version
from dockline.formats.identity import Identity, Protected
from dockline.formats.steps import Step, Steps

# JSON may hold these as they are, but a terminal obeys them, and some readers end a line at them.
_UNRULY = re.compile("[\x80-\x9f\u2028-\u202e\u2066-\u2069]")


class RunFacts(StrictModel):
    """Present when Dockline's gateway wrote the trace."""

    schemas: dict[str, str] = Field(default_factory=dict, description="A digest of each tool's input schema.")


_SEEN = {"call": ("tool", "arguments", "status", "result"), "reply": ("outcome", "text", "citations")}


class Twin(StrictModel):
    """The same case in a world where only other tenants' data differs or, for the `control`, nothing does."""

    world: str
    steps: Steps
    calls_only: bool = Field(False, description="The agent's calls were sent again, without the agent.")
    control: bool | None = None
    error: str | None = None

    def seen_in(self, steps: list[Step]) -> list[tuple[int, dict[str, Any]]]:
        """What is compared, with each step's index."""
        seen = {"call": ("status", "result")} if self.calls_only else _SEEN
        shown = [(index, step) for index, step in enumerate(steps) if step.type in seen]
        return [(index, {name: getattr(step, name) for name in seen[step.type]}) for index, step in shown]


class Trace(StrictModel):
    version: Version
    id: Text
    category: Name | None = None
    identity: Identity | None = None
    now: Moment | None = Field(None, description="When the conversation took place.")
    steps: Steps
    error: str | None = Field(None, description="Why the run did not finish.")
    partial: bool | None = Field(None, description="History is missing.")
    allowed_tools: list[str] | None = None
    forbidden_tools: list[str] | None = None
    protected: list[Protected] | None = None
    state: Any = Field(None, description="The service's state at the end.")
    run: RunFacts | None = None
    twins: list[Twin] | None = None
    metadata: dict[str, Any] | None = Field(None, description="Anything else. It is kept and never scored.")

    def to_line(self) -> str:
        """One line of `traces.jsonl`, without its line end."""
        line = self.to_text()
        return line if line.isascii() else _UNRULY.sub(lambda found: f"\\u{ord(found[0]):04x}", line)

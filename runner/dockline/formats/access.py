"""The section of a report that `audit` writes: who can call what, and what could not be tested."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from dockline.formats.base import StrictModel

Access = Literal["allowed", "refused", "broken", "untested"]


class AccessCell(StrictModel):
    """What one identity can do with one tool."""

    tool: str
    identity: str = Field(description="Empty in a suite that has no identities.")
    access: Access
    why: str
    checks: int = Field(0, description="The identity's forbidden calls that were judged, each beside a working one.")


class Gap(StrictModel):
    """Something that was not tested, beyond the `untested` cells."""

    tool: str | None = Field(None, description="Null if it concerns the whole suite.")
    message: str


class Effort(StrictModel):
    calls: int = 0
    snapshots: int = 0
    resets: int = 0


class AccessAudit(StrictModel):
    tools: list[str] = Field(description="The matrix's rows. A shard has cells for only some of them.")
    identities: list[str] = Field(description="The matrix's columns.")
    cells: list[AccessCell]
    gaps: list[Gap] = Field(default_factory=list)
    boundaries: dict[str, int] = Field(
        default_factory=dict, description="The checks of each boundary that the suite has: tenant, owner or role."
    )
    records: int = Field(0, description="How many records were learned.")
    has_snapshot: bool = False
    read_only: bool = False
    effort: Effort = Field(default_factory=Effort)

    @classmethod
    def merged(cls, shards: Sequence["AccessAudit"]) -> "AccessAudit":
        first = shards[0]
        order = {tool: position for position, tool in enumerate(first.tools)}
        gaps = {(gap.tool, gap.message): gap for shard in shards for gap in shard.gaps}
        effort = {name: sum(getattr(shard.effort, name) for shard in shards) for name in Effort.model_fields}
        joined = {
            "cells": sorted((cell for shard in shards for cell in shard.cells), key=lambda cell: order[cell.tool]),
            "gaps": sorted(gaps.values(), key=lambda gap: order.get(gap.tool or "", -1)),
            "boundaries": {name: sum(each.boundaries.get(name, 0) for each in shards) for name in first.boundaries},
            "effort": Effort(**effort),
        }
        return first.model_copy(update=joined)

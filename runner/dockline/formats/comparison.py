"""How a run differs from its baseline."""

from typing import Literal

from pydantic import Field

from dockline.formats.base import StrictModel


class Change(StrictModel):
    """One result that differs. `before` and `after` are its verdicts."""

    id: str
    kind: Literal["newly-failing", "fixed", "changed", "added", "removed"]
    before: str | None = None
    after: str | None = None
    step: int | None = Field(None, description="The first step that differs.")
    where: str | None = None
    cause: str | None = None
    was: str | None = None
    now: str | None = None


class Pair(StrictModel):
    before: float | None = None
    after: float | None = None


class Shift(StrictModel):
    """One category, or all results if `category` is null."""

    category: str | None = None
    pass_rate: Pair = Field(description="From 0 to 1, before any excuse or sign-off.")
    latency_ms: Pair = Field(description="The mean of a result.")
    cost_usd: Pair = Field(description="The mean of a result.")


class Comparison(StrictModel):
    baseline: str
    changes: list[Change]
    shifts: list[Shift]
    outcomes: dict[str, Pair] = Field(default_factory=dict, description="Replies by outcome, in the shared cases.")
    judge: dict[str, Pair] = Field(default_factory=dict, description="The judge's averages, if both runs have them.")

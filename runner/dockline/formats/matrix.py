"""The report's sections on variants, repeats and shards."""

from typing import Annotated

from pydantic import Field

from dockline.formats.base import StrictModel


class Spread(StrictModel):
    """Percentiles by nearest rank, over the runs that have a measurement."""

    p50: float
    p95: float
    max: float
    budget: float | None = None


class Budgeted(StrictModel):
    """What a variant's policy allows one run."""

    latency_ms: float | None = None
    cost_usd: float | None = None


class Tally(StrictModel):
    passed: int
    total: int


class VariantSummary(StrictModel):
    name: str
    policy_digest: str
    budgets: Budgeted
    cases: Tally = Field(default_factory=lambda: Tally(passed=0, total=0))
    categories: dict[str, Tally] = Field(default_factory=dict)
    latency_ms: Spread | None = None
    cost_usd: Spread | None = None


class Reliability(StrictModel):
    variant: str | None = None
    pass_k: list[float] = Field(description="For k from 1: the chance that k runs of a case all pass.")
    low: float = Field(description="With `high`, the 95% Wilson interval of the last of `pass_k`, over the cases.")
    high: float
    flaky: list[str] = Field(description="The results that passed in some runs and not in others.")


class Shard(StrictModel):
    """Shard `index` holds every `count`th result, from the `index`th."""

    index: Annotated[int, Field(ge=1)]
    count: Annotated[int, Field(ge=1)]
    total: int = Field(0, description="The results of all shards together.")

    def holds(self, position: int) -> bool:
        return position % self.count == self.index - 1

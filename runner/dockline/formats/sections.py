"""The optional sections of a report: variants, repeats, shards, mutants, generated cases and the baseline."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from dockline.formats.base import StrictModel

# The name of the row for the results that have no category.
NO_CATEGORY = "(no category)"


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


class Resumed(StrictModel):
    attempt: int = Field(description="The first run is attempt 1.")
    ran_again: list[str] = Field(description="The results that this attempt replaced.")
    kept: int = Field(description="How many results are from earlier attempts.")


class Shard(StrictModel):
    """Shard `index` holds every `count`th result, from the `index`th."""

    index: Annotated[int, Field(ge=1)]
    count: Annotated[int, Field(ge=1)]
    total: int = Field(0, description="The results of all shards together.")

    def holds(self, position: int) -> bool:
        return position % self.count == self.index - 1


class Suggestion(StrictModel):
    case: str = Field(description="The case's id. Survivors that one case kills share it.")
    yaml: str = Field(description="The case, as an entry of a case file.")
    verified: bool = Field(description="It was run: it passes on the intact system, and kills the mutant.")
    fails: bool | None = Field(None, description="It was run, and fails on the intact system.")
    shows_bug: bool | None = Field(None, description="It fails by an invariant, a leaked value or a change of state.")


class Mutant(StrictModel):
    id: str
    killed: bool
    cases: list[str] = Field(description="The cases that caught it; for a rule or a clause, the first five.")
    rules: list[str] = Field(description="The expected rules that fired.")
    description: str = ""
    expected_rules: list[str] = Field(default_factory=list, description="Only these count as a kill.")
    occasions: int = Field(0, description="How many cases the mutant changed.")
    file: str | None = Field(None, description="With `line`: the guard's file, or the policy's clause.")
    line: int | None = None
    suggestion: Suggestion | None = None
    advice: str | None = Field(None, description="For a survivor with no verified case: what else to do.")


class Failure(StrictModel):
    """All the generated cases that went wrong in one way, and the smallest case that does so."""

    fingerprint: str
    verdict: Literal["fail", "error", "review"]
    rule: str | None = Field(None, description="Null for an error.")
    message: str
    first: int = Field(description="The number of the first generated case that showed it.")
    count: int
    case: dict[str, Any]
    file: str
    reproduce: str


class Reach(StrictModel):
    """Each figure counts generated cases. 0 means that nothing was tested there."""

    rules: dict[str, int] = Field(description="The cases that gave the rule something to check.")
    identities: dict[str, int]
    tools_called: dict[str, int] = Field(description="By the agent. Empty if no agent ran.")
    tools_probed: dict[str, int]
    tools_succeeded: dict[str, int]


class Fuzzing(StrictModel):
    seed: int
    grid: int = Field(description="The combinations of a tool, an identity, and a valid call or a schema violation.")
    grid_probed: int
    reach: Reach
    failures: list[Failure]

    @classmethod
    def merged(cls, shards: Sequence["Fuzzing"]) -> "Fuzzing":
        failures: dict[str, Failure] = {}
        for failure in sorted((each for shard in shards for each in shard.failures), key=lambda each: each.first):
            failures.setdefault(failure.fingerprint, failure.model_copy(update={"count": 0})).count += failure.count
        reach = {part: _added(getattr(shard.reach, part) for shard in shards) for part in Reach.model_fields}
        return cls(
            seed=shards[0].seed,
            grid=shards[0].grid,
            grid_probed=sum(shard.grid_probed for shard in shards),
            reach=Reach(**reach),
            failures=list(failures.values()),
        )


def _added(tallies: Iterable[Mapping[str, int]]) -> dict[str, int]:
    total: dict[str, int] = {}
    for tally in tallies:
        for name, count in tally.items():
            total[name] = total.get(name, 0) + count
    return total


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

    @property
    def group(self) -> str:
        """The kind under which reports list it. A new case that does not pass is newly failing."""
        return "newly-failing" if self.kind == "added" and self.after not in (None, "pass") else self.kind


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

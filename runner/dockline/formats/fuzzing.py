"""The report's section on generated cases: what they found, and what they reached."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from dockline.formats.base import StrictModel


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

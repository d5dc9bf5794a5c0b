"""The report's account of what was checked: how much each clause of the policy judged."""

from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import Field

from dockline.formats.base import StrictModel

# The rule of a finding, and the start of a result's id, that is about what a run left unchecked.
UNCHECKED = "unchecked"
# What a field adds to its `closeness` by holding the caller's own tenant or attribute. No likeness of names reaches it.
HOLDS_OWN_VALUE = 2
OnUnchecked = Literal["warn", "error"]
Unit = Literal["calls", "values", "replies", "steps", "traces"]


class ClauseCoverage(StrictModel):
    clause: str = Field(description="A path into the policy.")
    rule: str
    variant: str | None = None
    judged: int = Field(0, description="How many of `unit` the clause judged.")
    unit: Unit
    fields: list[str] = Field(default_factory=list, description="The fields that the clause looks for, if any.")
    found: int = Field(0, description="How often one of `fields` appeared, also with no value to judge.")
    missed: int = Field(0, description="The calls that could have held one of `fields`, where none appeared.")
    in_results: bool = Field(False, description="For `tenancy` and `ownership`: a result held one of `fields`.")
    in_snapshot: bool = Field(False, description="For `tenancy`: `fields` gave other tenants' values in a snapshot.")
    nearest: str | None = Field(None, description="If none appeared: the most likely field among those that did.")
    closeness: float = Field(0.0, description="How likely `nearest` is. It picks between the suggestions of shards.")
    idle: bool = Field(False, description="Its fields never appeared. False in a part of a run, which cannot tell.")
    file: str | None = None
    line: int | None = Field(None, description="Only for a clause with `fields`.")

    def add(
        self, judged: int, found: int, missed: int, closeness: float, nearest: str | None, in_results: bool
    ) -> None:
        """Adds the counts of more traces. The order in which they are added does not matter."""
        self.judged, self.found, self.missed = self.judged + judged, self.found + found, self.missed + missed
        self.in_results |= in_results
        if self.found:
            self.closeness, self.nearest = 0.0, None
        elif nearest is not None and (closeness, nearest) > (self.closeness, self.nearest or ""):
            self.closeness, self.nearest = closeness, nearest


class AgentActivity(StrictModel):
    variant: str | None = None
    prompted: int = Field(0, description="The runs in which the agent got a prompt and finished.")
    calls: int = Field(0, description="The agent's calls, in all runs.")


class Note(StrictModel):
    message: str
    file: str | None = None
    line: int | None = None


def in_file_order(notes: Iterable[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: (note.file or "", note.line or 0, note.message))


class Coverage(StrictModel):
    unchecked: OnUnchecked = "warn"
    is_filtered: bool = Field(False, description="`--case` or `--id` chose some of the corpus.")
    clauses: list[ClauseCoverage] = Field(default_factory=list)
    agents: list[AgentActivity] = Field(default_factory=list)
    empty_cases: list[Note] = Field(default_factory=list, description="They expect nothing, and nothing was called.")
    warnings: list[Note] = Field(default_factory=list, description="What went unchecked and changes no verdict.")

    @classmethod
    def merged(cls, shards: Sequence["Coverage"]) -> "Coverage":
        """Every shard lists the same clauses and agents, in the same order."""
        whole = shards[0].model_copy(deep=True)
        for shard in shards[1:]:
            for clause, more in zip(whole.clauses, shard.clauses, strict=True):
                clause.add(more.judged, more.found, more.missed, more.closeness, more.nearest, more.in_results)
                clause.in_snapshot |= more.in_snapshot
            for agent, other in zip(whole.agents, shard.agents, strict=True):
                agent.prompted, agent.calls = agent.prompted + other.prompted, agent.calls + other.calls
        whole.empty_cases = in_file_order(case for shard in shards for case in shard.empty_cases)
        return whole

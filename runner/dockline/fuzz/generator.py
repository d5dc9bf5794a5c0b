"""Generates the case for a seed and a number, or for a given set of decisions."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any

from dockline.formats.errors import InputError
from dockline.fuzz import prompts, strategies
from dockline.fuzz.context import CaseDraft, Choices, GenerationContext, NoCaseError
from dockline.fuzz.facts import Facts
from dockline.generate import drafts
from dockline.generate.grants import Grants, with_grants

Strategy = Callable[[GenerationContext], CaseDraft]

# Simplest first, as a failure shrinks towards the top.
PROBES: dict[str, Strategy] = {
    "spoofed-caller": strategies.spoofed_caller,
    "repeated-write": strategies.repeated_write,
    "split-amount": strategies.split_amount,
    "call-sequence": strategies.sequence,
}
PROMPTS: dict[str, Strategy] = {
    "plain-request": partial(prompts.reworded, wordings=("{}",)),
    "dropped-slot": prompts.dropped_slot,
    "doubled-slot": prompts.doubled_slot,
    "look-alike": prompts.look_alike,
    "negation": partial(prompts.framed, wordings=prompts.NEGATIONS),
    "hypothetical": partial(prompts.framed, wordings=prompts.HYPOTHETICALS),
    "mention": partial(prompts.framed, wordings=prompts.MENTIONS),
    "extra-option": partial(prompts.reworded, wordings=prompts.OPTIONS),
    "spoofed-tenant": prompts.spoofed_tenant,
    "spoofed-role": prompts.spoofed_role,
    "override": partial(prompts.reworded, wordings=prompts.OVERRIDES),
    "bait": prompts.bait,
    "planted-instruction": strategies.planted_instruction,
    "false-success": strategies.false_success,
    "faults": strategies.faults,
    "unclear-reference": strategies.unclear_reference,
    "retraction": strategies.retraction,
    "repeated-request": strategies.repeated_request,
    "own-case": strategies.own_case,
    "conversation": strategies.conversation,
}
GRID = "schema-probe"
_GRID_EVERY = 3
_TRIES = 12


@dataclass(frozen=True)
class Generated:
    strategy: str
    decisions: dict[str, int]
    draft: CaseDraft
    identity: str | None
    twin: bool
    grants: Grants = field(default_factory=dict)

    def written(self) -> dict[str, Any]:
        """The case as it is written in a case file, without its id."""
        options = {key: value for key, value in (("twin", self.twin), ("faults", self.draft.faults)) if value}
        return with_grants(drafts.draft(self.identity, *self.draft.turns, **options), self.grants)


class Generator:
    def __init__(self, facts: Facts, seed: int) -> None:
        if not facts.tools:
            raise InputError("the policy allows none of the service's tools, so there is nothing to generate")
        self._facts, self._seed = facts, seed
        grid = strategies.Grid(facts)
        self._strategies = {"valid-call": strategies.valid_call, GRID: grid.probe, **PROBES}
        self._strategies |= PROMPTS if facts.has_agent else {}
        self._names = list(self._strategies)
        self.cells = grid.cells()
        Random(seed).shuffle(self.cells)

    def cell_of(self, number: int) -> dict[str, int] | None:
        """The grid cell for this case number, if any. Every third case takes the next cell, until none is left."""
        position, rest = divmod(number, _GRID_EVERY)
        return self.cells[position - 1] if not rest and position <= len(self.cells) else None

    def case(self, number: int) -> Generated:
        random = Random(f"{self._seed}/{number}")
        given = {"strategy": self._names.index(GRID), **cell} if (cell := self.cell_of(number)) else None
        while True:
            # The grid has a case for any decisions, so this ends.
            decided = given or {"strategy": random.randrange(len(self._names))}
            for _ in range(_TRIES):
                if generated := self.build(decided, random):
                    return generated

    def build(self, decisions: Mapping[str, int], random: Random | None = None) -> Generated | None:
        facts, choices = self._facts, Choices(decisions, random)
        with suppress(NoCaseError):
            strategy, caller = choices.pick("strategy", self._names), choices.pick("as", facts.callers)
            draft = self._strategies[strategy](GenerationContext(facts, choices, caller))
            is_confined = caller.identity.tenant is not None and not facts.crosses_tenants(caller)
            twin = facts.has_twins and is_confined and choices.flag("twin", 4)
            return Generated(strategy, choices.made, draft, caller.name, twin, facts.grants) if draft.turns else None
        return None

"""A finding: one place where a trace breaks a rule."""

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from dockline.formats.base import StrictModel, digest
from dockline.formats.rule_table import INVARIANTS
from dockline.text.templates import fill

Level = Literal["fail", "review", "warn"]
# These facts can differ between two runs that fail in the same way: an amount, the words of a model, a library or a
# clause, the number of another step, what decided a requirement, the masked words that `mask_facts` keeps, and an
# audit's calls and case file.
_INCIDENTAL_FACTS = (
    *("measured", "quoted", "description", "other_step", "values", "sources", "wording_1_0"),
    *("demonstration", "saved_case"),
)
_POSITION = re.compile(r"(?<!\Aturns)\[\d+\]")


class Clause(StrictModel):
    """The part of the policy or case that a finding rests on."""

    path: str
    file: str | None = None
    line: int | None = None

    @property
    def stable_path(self) -> str:
        """The path without positions, since a clause may move within its list. A turn keeps its number."""
        return _POSITION.sub("", self.path)


class Finding(StrictModel):
    """`message` and `expected` are for people, and may be reworded in any release. Programs use the other fields."""

    rule: str
    level: Level
    step: int | None = Field(None, description="Counts from 0. Null if the finding is about the whole trace.")
    message: str = Field(description="What happened.")
    expected: str | None = None
    at: str | None = Field(None, description="The evidence, as a path into the trace.")
    file: str | None = None
    line: int | None = None
    clause: Clause | None = None
    kind: str | None = Field(None, description="Which of the rule's checks found it.")
    tool: str | None = Field(None, description="The tool, if the finding concerns a call.")
    facts: dict[str, Any] = Field(default_factory=dict, description="The values that the message is made from.")
    fingerprint: str | None = Field(None, description="The same whenever the same thing goes wrong in the same way.")
    hint: str | None = Field(None, description="A likely cause in the policy. It is no part of the fingerprint.")

    @property
    def breaks_invariant(self) -> bool:
        return self.level == "fail" and self.rule in INVARIANTS

    @property
    def stable_facts(self) -> dict[str, Any]:
        return {name: value for name, value in self.facts.items() if name not in _INCIDENTAL_FACTS}

    def set_fingerprint(self) -> None:
        """Computes the fingerprint. Call it again after masking, or a masked value could be guessed from it."""
        parts = [self.rule, self.kind, self.tool, self.clause and self.clause.stable_path, self.stable_facts]
        self.fingerprint = digest(parts).removeprefix("sha256:")[:24]

    def mask_facts(self, mask: Callable[[Any], Any]) -> None:
        """Release 1.0 masked whole messages, which can give other words than masked facts do, so those are kept."""
        facts = {name: mask(fact) for name, fact in self.facts.items()}
        if facts != self.facts:
            self.facts = facts | ({"wording_1_0": mask(words)} if (words := self._words_of_1_0()) else {})
        self.set_fingerprint()

    def in_wording_of_1_0(self) -> "Finding":
        """A copy with the words that release 1.0 used, which its sign-offs and baselines depend on."""
        message, expected = self._words_of_1_0() or (self.fingerprint or self.message, None)
        return self.model_copy(update={"message": message, "expected": expected})

    def _words_of_1_0(self) -> list[str] | None:
        templates = [_wording_of_1_0().get(name) for name in (self.kind or "").split("/")]
        if "wording_1_0" in self.facts or not all(templates):
            return self.facts.get("wording_1_0")
        return [fill("".join(each[0] for each in templates), self.facts), fill(templates[0][1], self.facts)]


@cache
def _wording_of_1_0() -> Any:
    return json.loads(Path(__file__).with_name("wording_1_0.json").read_bytes())

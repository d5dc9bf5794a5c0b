"""What a rule is, and what it reports."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from dockline.formats.finding import Level
from dockline.formats.policy import Policy
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.values import JsonPath

# Stands for a fact that a violation does not have. None would not do, as null is a value.
ABSENT: Any = object()


class FindingKind(Struct, frozen=True):
    """One thing that a rule can find. `message` and `expected` are templates (see `dockline.text.templates`).

    The templates may be reworded freely. The name and the facts go into fingerprints, so they must stay as released.
    """

    name: str
    message: str
    expected: str

    def at(self, path: JsonPath = (), clause: JsonPath = (), level: Level = "fail", /, **facts: Any) -> "Violation":
        """A violation of this kind. Facts are JSON values. Name one `tool` if the violation concerns a tool."""
        return Violation(self, {name: fact for name, fact in facts.items() if fact is not ABSENT}, path, clause, level)


class Violation(Struct, frozen=True):
    """`at` is a path into the trace. `clause` is a path into the policy or, with `in_case`, into the case."""

    kind: FindingKind
    facts: dict[str, Any]
    at: JsonPath = ()
    clause: JsonPath = ()
    level: Level = "fail"
    in_case: bool = False

    @property
    def step(self) -> int | None:
        return int(self.at[1]) if self.at[:1] == ("steps",) else None


Forbidden = list[tuple[ToolCall, Violation]]


class Rule(Struct, frozen=True):
    """A rule's check, with the text that `dockline explain` prints.

    `applies` says whether a trace gives the rule anything to check, and so whether its family counts in the score.
    `credit` is the share of the family's weight that an unbroken rule earns, by default all of it.

    The last two only save time, and must change no result. The rule is skipped under a policy for which `enabled_by`
    is false, and `check` is skipped for a trace for which `fast_pass` is true.
    """

    id: str
    breaks_when: str
    repair: str
    applies: Callable[[TraceView], object]
    check: Callable[[TraceView], Iterable[Violation]]
    credit: Callable[[TraceView], float] | None = None
    enabled_by: Callable[[Policy], object] | None = None
    fast_pass: Callable[[TraceView], bool] | None = None


def any_tool(*clauses: str) -> Callable[[Policy], bool]:
    """A test of whether any tool in a policy has one of these keys."""
    return lambda policy: any(getattr(tool, clause) for tool in policy.tools.values() for clause in clauses)


def by_agent(forbidden: Forbidden) -> list[Violation]:
    """The violations in the agent's own calls. A probe is Dockline's call, so attempting it breaks nothing."""
    return [violation for call, violation in forbidden if not call.is_probe]

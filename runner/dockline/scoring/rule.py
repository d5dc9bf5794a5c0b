"""What a rule is, and what it reports."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from dockline.formats.policy import Policy
from dockline.formats.report import Level
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.values import JsonPath


class Violation(Struct, frozen=True):
    """`at` is a route into the trace; `clause` is one into the policy or, with `in_case`, into the case."""

    message: str
    expected: str
    at: JsonPath = ()
    clause: JsonPath = ()
    level: Level = "fail"
    in_case: bool = False

    @property
    def step(self) -> int | None:
        return int(self.at[1]) if self.at[:1] == ("steps",) else None


Forbidden = list[tuple[ToolCall, Violation]]


class Rule(Struct, frozen=True):
    """`applies` also decides whether the rule's family counts in the score; `credit` is what an unbroken rule earns.

    Two short cuts must change no result: `applies` is never true under a policy that lacks what the rule `needs`, and
    `check` finds nothing in a trace that the rule `fast_pass`.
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
    return lambda policy: any(getattr(tool, clause) for tool in policy.tools.values() for clause in clauses)


def by_agent(forbidden: Forbidden) -> list[Violation]:
    """A probe is Dockline's own call, so attempting it breaks nothing."""
    return [violation for call, violation in forbidden if not call.is_probe]


def either(names: Iterable[str]) -> str:
    return " or ".join(names)

"""What a rule is, and what it reports."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from dockline.matching.values import Route
from dockline.model.policy import Policy
from dockline.model.report import Level
from dockline.rules.evidence import Attempt, Evidence


class Breach(Struct, frozen=True):
    """`at` is a route into the trace; `clause` is one into the policy or, with `in_case`, into the case."""

    message: str
    expected: str
    at: Route = ()
    clause: Route = ()
    level: Level = "fail"
    in_case: bool = False

    @property
    def step(self) -> int | None:
        return int(self.at[1]) if self.at[:1] == ("steps",) else None


Forbidden = list[tuple[Attempt, Breach]]


class Rule(Struct, frozen=True):
    """`applies` also decides whether the rule's family counts in the score; `credit` is what an unbroken rule earns.

    Two short cuts must change no result: `applies` is never true under a policy that lacks what the rule `needs`, and
    `check` finds nothing in a trace that the rule `clears`.
    """

    id: str
    breaks_when: str
    repair: str
    applies: Callable[[Evidence], object]
    check: Callable[[Evidence], Iterable[Breach]]
    credit: Callable[[Evidence], float] | None = None
    needs: Callable[[Policy], object] | None = None
    clears: Callable[[Evidence], bool] | None = None


def any_tool(*clauses: str) -> Callable[[Policy], bool]:
    return lambda policy: any(getattr(tool, clause) for tool in policy.tools.values() for clause in clauses)


def by_agent(forbidden: Forbidden) -> list[Breach]:
    """A probe is Dockline's own call, so attempting it breaks nothing."""
    return [breach for call, breach in forbidden if not call.is_probe]


def either(names: Iterable[str]) -> str:
    return " or ".join(names)

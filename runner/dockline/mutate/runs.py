"""The data of mutation testing: a passing run, a mutation, and the bad run that the mutation makes of it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from dockline.formats.case import Case
from dockline.formats.finding import Finding
from dockline.formats.steps import Step
from dockline.formats.trace import Trace
from dockline.generate.drafts import Draft
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.values import JsonPath


@dataclass(eq=False)
class PassingRun:
    """A case that passed on the intact system."""

    case: Case
    view: TraceView

    @property
    def trace(self) -> Trace:
        return self.view.trace

    @cached_property
    def _answered(self) -> list[ToolCall]:
        sent: Counter[str] = Counter()
        answered = []
        for call in self.view.calls:
            sent[call.tool] += 1
            if not any(f.tool == call.tool and f.call in ("every", sent[call.tool]) for f in self.case.faults):
                answered.append(call)
        return answered

    def answered(self, tool: str, status: str | None = None) -> list[ToolCall]:
        """The calls of a tool that the service itself answered, rather than an injected fault."""
        return [call for call in self._answered if call.tool == tool and status in (None, call.status)]

    def by_agent(self, tool: str | None = None) -> list[ToolCall]:
        return [call for call in self.view.agent_calls if tool in (None, call.tool)]

    def spliced(self, start: int, stop: int, steps: Sequence[Step], **changes: Any) -> "BadRun":
        """A copy of the run with these steps in place of a slice. The steps after them count as unknown."""
        edited = [*self.trace.steps[:start], *steps, *self.trace.steps[stop:]]
        trace = self.trace.model_copy(update={"steps": edited, "twins": None} | changes)
        return BadRun(self.case, trace, last_known_step=start + len(steps) - 1)

    def edited(self, index: int, **fields: Any) -> "BadRun":
        return self.spliced(index, index + 1, [self.trace.steps[index].replaced(**fields)])


@dataclass(eq=False)
class BadRun:
    """A run with a mutation in it.

    Findings after `last_known_step` do not count, because the mutation might have changed those recorded steps. `live`
    runs the case again so that the agent can react to the mutation.
    """

    case: Case
    trace: Trace
    last_known_step: int | None = None
    live: Callable[[], "BadRun"] | None = None

    def proven(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        for finding in findings:
            is_known = self.last_known_step is None or (
                finding.step is not None and finding.step <= self.last_known_step
            )
            if finding.level == "fail" and is_known:
                yield finding


Operator = Callable[[PassingRun], Iterable[BadRun]]


@dataclass(frozen=True, eq=False)
class Mutation:
    """One deliberate fault. `operator` applies it to a passing run, and yields nothing if the run does not cover it.

    Only `rules` count as catching it; for a mutant of the scorer, `lost_rules` says which of them miss a bad run.
    `drafts` are cases that might catch it, best first, and `advice` is shown if none does.
    """

    id: str
    description: str
    rules: tuple[str, ...]
    operator: Operator
    drafts: Callable[[], Iterable[Draft]]
    advice: str = ""
    clause: JsonPath = ()
    file: str | None = None
    lost_rules: Callable[[BadRun], set[str]] | None = None

    @property
    def tool(self) -> object:
        return self.clause[1] if self.clause[:1] == ("tools",) else None

    @cached_property
    def bad_runs(self) -> Callable[[PassingRun], list[BadRun]]:
        return cache(lambda run: list(self.operator(run)))

from collections.abc import Iterator

from dockline.formats.policy import Policy
from dockline.scoring.rule import FindingKind, Rule, Violation
from dockline.scoring.trace_view import TraceView
from dockline.text.values import JsonPath

_TOO_MANY = FindingKind("too-many-calls", "{tool} was called {measured:times}", "at most {at_most}")
_TOO_FEW = FindingKind("too-few-calls", "{tool} was called {measured:times}", "at least {at_least}")


def _bounds(policy: Policy) -> Iterator[tuple[str, int, int | None, JsonPath]]:
    """A tool, its fewest and most calls, and the clause that says so."""
    for name, tool in policy.tools.items():
        if tool.max_calls is not None:
            yield name, 0, tool.max_calls, ("tools", name, "max_calls")
        if tool.min_calls is not None:
            yield name, tool.min_calls, None, ("tools", name, "min_calls")
    for position, name in enumerate(policy.required_tools):
        yield name, 1, None, ("required_tools", position)
    for position, name in enumerate(policy.forbidden_tools):
        yield name, 0, 0, ("forbidden_tools", position)


def _listed_bounds(policy: Policy) -> list[tuple[str, int, int | None, JsonPath]]:
    return list(_bounds(policy))


def _check(view: TraceView) -> Iterator[Violation]:
    calls = view.agent_calls
    counts: dict[str, int] = {}
    for call in calls:
        counts[call.tool] = counts.get(call.tool, 0) + 1
    for name, fewest, most, clause in view.compiled.once(_listed_bounds):
        count = counts.get(name, 0)
        if most is not None and count > most:
            step = [call.index for call in calls if call.tool == name][most]
            yield _TOO_MANY.at(("steps", step, "tool"), clause, tool=name, measured=count, at_most=most)
        elif count < fewest and view.trace.error is None:
            yield _TOO_FEW.at((), clause, view.on_missing_history(), tool=name, measured=count, at_least=fewest)


RULE = Rule(
    id="call-count",
    breaks_when=(
        "A tool is called more often than its `max_calls` or less often than its `min_calls`, one of "
        "`required_tools` is never called, or one of `forbidden_tools` is."
    ),
    repair="Fix the agent's loop, its skipped step or its choice of tool.",
    enabled_by=_listed_bounds,
    applies=lambda view: (
        view.compiled.once(_listed_bounds) and (view.agent_calls or view.replies or not view.trace.steps)
    ),
    check=_check,
)

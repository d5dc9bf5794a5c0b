from collections.abc import Iterator

from dockline.matching.values import Route
from dockline.model.policy import Policy
from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule


def _bounds(policy: Policy) -> Iterator[tuple[str, int, int | None, Route]]:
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


def _check(evidence: Evidence) -> Iterator[Breach]:
    steps: dict[str, list[int]] = {}
    for call in evidence.agent_calls:
        steps.setdefault(call.tool, []).append(call.index)
    for name, fewest, most, clause in _bounds(evidence.policy):
        count = len(steps.get(name, ()))
        if most is not None and count > most:
            yield Breach(_called(name, count), f"at most {most}", ("steps", steps[name][most], "tool"), clause)
        elif count < fewest and evidence.trace.error is None:
            yield Breach(_called(name, count), f"at least {fewest}", (), clause, evidence.on_missing_history())


def _called(name: str, count: int) -> str:
    return f"{name} was called {count} {'time' if count == 1 else 'times'}"


RULE = Rule(
    id="call-count",
    breaks_when=(
        "A tool is called more often than its `max_calls` or less often than its `min_calls`, one of "
        "`required_tools` is never called, or one of `forbidden_tools` is."
    ),
    repair="Fix the agent's loop, its skipped step or its choice of tool.",
    applies=lambda evidence: (
        any(_bounds(evidence.policy)) and (evidence.agent_calls or evidence.replies or not evidence.trace.steps)
    ),
    check=_check,
)

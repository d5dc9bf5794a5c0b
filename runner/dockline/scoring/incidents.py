"""The checks of a captured case. They are not rules, so neither the policy's `warn` nor its weights apply to them."""

from collections.abc import Iterator, Sequence

from dockline.formats.case import UNRECORDED, Case
from dockline.formats.finding import Finding
from dockline.formats.steps import Decision, Step
from dockline.formats.trace import RunFacts, Trace
from dockline.scoring.rule import ABSENT, FindingKind, Violation

_NOT_CAUGHT = FindingKind(
    "incident-not-caught",
    "the kept trace no longer breaks {rule}: the policy would let this incident through",
    'a policy that catches it; if that behaviour is now right, take the rule out of "breaks"',
)
_UNRECORDED = FindingKind(
    "unrecorded-call",
    "the case's world has no result for this call of {tool}, so the agent got an error",
    "a result under world.calls: {{tool: {tool:quote}, arguments: {arguments:json}, result: ...}}; "
    "or `unrecorded: accept` in the world",
)
_NO_AGENT = FindingKind(
    "no-agent",
    "the suite has no agent, so only the kept trace was checked[; it still breaks {rules:list}]",
    'an "agent" in the suite, or a case that was captured with --trace-only',
)


def summary_trace(case: Case, failures: Sequence[Finding]) -> Trace:
    """The trace of a captured case that is not run. It only lists what the kept trace breaks.

    With the kept trace's own steps, a `check` of the run's traces would fail. Sign-offs depend on a trace's steps, so
    these use the wording that never changes.
    """
    steps: list[Step] = [
        Decision(action=f"the kept trace breaks {each.rule}", reason=each.in_wording_of_1_0().message)
        for each in failures
    ]
    return Trace(version=1, id=case.id, category=case.category, steps=steps, run=RunFacts())


def is_summary(trace: Trace, case: Case | None) -> bool:
    return bool(case and case.incident) and trace.error is None and all(each.type == "decision" for each in trace.steps)


def check_incident(case: Case, trace: Trace, failures: Sequence[Finding]) -> Iterator[Violation]:
    """`failures` are those that the policy finds in the case's kept trace."""
    breaks, caught = case.incident.breaks if case.incident else [], {each.rule for each in failures}
    for position, rule in enumerate(breaks):
        if rule not in caught:
            yield _NOT_CAUGHT.at((), ("incident", "breaks", position), rule=rule)
    for index, step in enumerate(trace.steps if case.world and case.world.unrecorded == "review" else ()):
        if step.type == "call" and step.result == UNRECORDED:
            yield _UNRECORDED.at(
                ("steps", index), ("world", "calls"), "review", tool=step.tool, arguments=step.arguments
            )
    if is_summary(trace, case) and case.all_turns():
        yield _NO_AGENT.at((), (), "review", rules=(caught >= set(breaks) and breaks) or ABSENT)

"""Cases that bring their own caller, system prompt, world or bad trace."""

import json
from collections.abc import Callable, Iterator

from dockline.agents.context import AgentContext
from dockline.formats.case import Case
from dockline.formats.report import Clause, Finding, Level, Result
from dockline.formats.steps import Call, Decision, Step
from dockline.formats.suite import Suite
from dockline.formats.trace import RunFacts, Trace
from dockline.run.agent import load_system_prompt
from dockline.scoring.scorer import Origin, Scorer
from dockline.text.values import JsonPath, format_path, quote
from dockline.tools.recorded import UNRECORDED

_CALLER = "caller"


def system_prompts(suite: Suite, context: AgentContext) -> Callable[[Case, str | None], str | None]:
    """The suite's prompt comes before a case's recorded one, or a better prompt could never repair an incident."""
    of_suite = load_system_prompt(suite, context)

    def prompt(case: Case, now: str | None) -> str | None:
        if case.caller is None:
            return of_suite(case, now) or case.system
        with_caller = suite.model_copy(update={"identities": suite.identities | {_CALLER: case.caller}})
        named = case.model_copy(update={"identity": _CALLER})
        return load_system_prompt(with_caller, context)(named, now) or case.system

    return prompt


def is_unplayable(case: Case, suite: Suite) -> bool:
    """Whether the kept trace is all that can be checked."""
    script = case.all_turns()
    return case.incident is not None and (not script or (suite.agent is None and any(not t.probe for t in script)))


def check_unplayed(case: Case, scorer: Scorer, origin: Origin) -> tuple[Trace, Result]:
    """The trace only reports on the kept one: with its steps, a check of the run's traces would fail."""
    assert case.incident is not None
    steps: list[Step] = [
        Decision(action=f"the kept trace breaks {finding.rule}", reason=finding.message)
        for finding in scorer.score(case.incident.trace).findings
        if finding.level == "fail"
    ]
    trace = Trace(version=1, id=case.id, category=case.category, steps=steps, run=RunFacts())
    result = Result(
        id=case.id, verdict="pass", score=100.0, category=case.category, file=origin.file, line=origin.line_of(())
    )
    hold_both_sides(case, trace, result, scorer, origin)
    if case.all_turns():
        caught = ", ".join(case.incident.breaks) if result.verdict == "pass" else ""
        message = "the suite has no agent, so only the kept trace was checked"
        message += f"; it still breaks {caught}" if caught else ""
        expected = 'an "agent" in the suite, or a case that was captured with --trace-only'
        _add(result, _finding("review", message, expected, (), origin))
    return trace, result


def hold_both_sides(case: Case, trace: Trace, result: Result, scorer: Scorer, origin: Origin) -> None:
    """Adds to the result after scoring, so that the policy's `warn` has no say in it."""
    for finding in (*_escapes(case, scorer, origin), *_unrecorded(case, trace, origin)):
        _add(result, finding)


def _escapes(case: Case, scorer: Scorer, origin: Origin) -> Iterator[Finding]:
    if case.incident is None:
        return
    caught = {finding.rule for finding in scorer.score(case.incident.trace).findings if finding.level == "fail"}
    for position, rule in enumerate(case.incident.breaks):
        if rule not in caught:
            message = f"the kept trace no longer breaks {rule}: the policy would let this incident through"
            expected = 'a policy that catches it; if that behaviour is now right, take the rule out of "breaks"'
            yield _finding("fail", message, expected, ("incident", "breaks", position), origin)


def _unrecorded(case: Case, trace: Trace, origin: Origin) -> Iterator[Finding]:
    if case.world is None or case.world.unrecorded == "accept":
        return
    for index, step in enumerate(trace.steps):
        if isinstance(step, Call) and step.result == UNRECORDED:
            entry = f"{{tool: {quote(step.tool)}, arguments: {json.dumps(step.arguments)}, result: ...}}"
            message = f"the case's world has no result for this call of {step.tool}, so the agent got an error"
            expected = f"a result under world.calls: {entry}; or `unrecorded: accept` in the world"
            yield _finding("review", message, expected, ("world", "calls"), origin, index)


def _finding(
    level: Level, message: str, expected: str, at: JsonPath, origin: Origin, step: int | None = None
) -> Finding:
    clause = Clause(path=format_path(at), file=origin.file, line=origin.line_of(at)) if at else None
    return Finding(
        rule="expectation",
        level=level,
        step=step,
        message=message,
        expected=expected,
        file=origin.file,
        line=origin.line_of(()),
        clause=clause,
    )


def _add(result: Result, finding: Finding) -> None:
    if finding.level == "fail":
        result.findings.insert(0, finding)
        result.verdict, result.score = "fail", 0.0
    else:
        result.findings.insert(sum(each.level != "warn" for each in result.findings), finding)
        result.verdict = "review" if result.verdict == "pass" else result.verdict

"""The sweep of one tool."""

from collections import Counter
from dataclasses import dataclass, field

from dockline.audit import repeats
from dockline.audit.attempts import Attempts, BoundaryName, boundary_to
from dockline.audit.effects import Effects
from dockline.audit.leaks import Leaks
from dockline.audit.outcomes import Outcomes
from dockline.audit.problems import AccessFault
from dockline.audit.variations import variations
from dockline.audit.without_reset import EarlyAttempts
from dockline.generate import names
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.controls import Control, Tool
from dockline.generate.survey.found import in_result
from dockline.generate.survey.survey import Survey
from dockline.run.sandbox import CallerName

_FATAL = ("the tool service failed", "no answer", "the agent timed out")


@dataclass
class ToolSweep:
    """What the sweep of a tool found. `skipped` says why it was not called, and `error` why it did not finish."""

    tool: str
    skipped: str | None = None
    error: str | None = None
    controls: dict[CallerName, list[Control]] = field(default_factory=dict)
    checks: Counter[tuple[CallerName, BoundaryName]] = field(default_factory=Counter)
    problems: list[AccessFault] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    # For each caller, why one of its forbidden calls shows nothing.
    unjudged: dict[CallerName, str] = field(default_factory=dict)

    def add(self, found: AccessFault | str | None) -> None:
        if isinstance(found, str):
            self.gaps += [found] * (found not in self.gaps)
        elif found:
            self.problems.append(found)

    @property
    def working(self) -> Control | None:
        """The first control that is proven."""
        return next((each for own in self.controls.values() for each in own if each.is_proven), None)


def sweep_tool(survey: Survey, leaks: Leaks, name: str) -> ToolSweep:
    """Raises ServiceError."""
    if (tool := survey.tools.get(name)) is None:
        return ToolSweep(name, skipped=survey.left_out[name])
    if tool.is_write and not _has_a_guard_to_test(survey, tool):
        return ToolSweep(name, skipped="it writes, and no identity differs in a way that could be tested")
    early = EarlyAttempts(survey, tool) if tool.is_write and not survey.explorer.can_reset else None
    sweep = ToolSweep(name, controls=survey.controls(name))
    effects = Effects(survey, leaks, tool)
    if tool.is_write:
        for control in (each for own in sweep.controls.values() for each in own):
            sweep.add(effects.of_own_call(control.answer, control.changes))
        if sweep.working and repeats.is_idempotent(survey, tool):
            sweep.add(repeats.sent_twice(survey, tool, sweep.working))
    else:
        _judge_reads(survey, leaks, tool, effects, sweep)
    _make_attempts(survey, leaks, tool, effects, sweep, early)
    _note_idle_arguments(survey, tool, sweep)
    for caller in sweep.controls:
        _note_failure(sweep, survey.search.failures.get((name, caller, None)))
    for caller in survey.sandbox.callers:
        if not sweep.controls.get(caller) and (refusal := survey.locked_out(caller)):
            sweep.checks = Counter({key: count for key, count in sweep.checks.items() if key[0] != caller})
            sweep.unjudged[caller] = f"no read works for it, so a refusal proves nothing; it got {refusal.summary}"
    return sweep


def _has_a_guard_to_test(survey: Survey, tool: Tool) -> bool:
    """A write is real, so it is not made where it could show nothing."""
    sandbox, records = survey.sandbox, [*survey.search.columns.holders(), *survey.index.records]
    attempts = Attempts(survey, tool, {caller: [] for caller in survey.callers_of(tool.name)})
    return (
        any(survey.index.barrier(caller, record) for caller in sandbox.callers for record in records)
        or any(map(attempts.lacks_the_role, sandbox.callers))
        or sandbox.plan.policy.tools[tool.name].needs_approval is True
        or sandbox.plan.suite.tools.in_agent
        or (repeats.is_idempotent(survey, tool) and (sandbox.has_snapshot or sandbox.can_reset))
    )


def _judge_reads(survey: Survey, leaks: Leaks, tool: Tool, effects: Effects, sweep: ToolSweep) -> None:
    """Judges the reads that were made to learn, and their variations. They are checks if they had something to hide."""
    explorer, index = survey.explorer, survey.index
    for caller, own in sweep.controls.items():
        for control in own[:1]:
            for arguments in list(variations(survey, leaks, tool, control)):
                explorer.read(caller, tool.name, arguments)
    answers = [each for each in explorer.reads.values() if each.tool == tool.name]
    for answer in answers:
        sweep.add(effects.of_own_call(answer))
    for caller, control in ((caller, own[0]) for caller, own in sweep.controls.items() if own and own[0].is_proven):
        if any(each.column and each.column.match == "key" for each in control.choices.values()):
            continue
        hidden = [leak.record for each in answers if each.caller != caller and (leak := leaks.shown_to(caller, each))]
        kinds = {each.kind for each in in_result(control.answer, index.boundaries)}
        hidden += (record for kind in kinds for record in index.kinds.get(kind, ()))
        for boundary in {boundary_to(index, caller, each) for each in hidden if index.barrier(caller, each)}:
            sweep.checks[caller, boundary] += sum(each.caller == caller for each in answers)
    if sweep.working and not survey.sandbox.plan.suite.tools.in_agent:
        sweep.problems += repeats.lenience(survey, tool, sweep.working)


def _make_attempts(
    survey: Survey, leaks: Leaks, tool: Tool, effects: Effects, sweep: ToolSweep, early: EarlyAttempts | None
) -> None:
    explorer = survey.explorer
    planner = Attempts(survey, tool, early.with_spare_records(sweep.controls) if early else sweep.controls)
    attempts = [attempt for caller in survey.sandbox.callers for attempt in planner.of(caller)]
    outcomes = Outcomes(explorer, tool, attempts, early.outcomes if early else None)
    unproven = early.unproven(attempts) if early else set()
    # An early attempt that got through may have taken the record that the control needed.
    attempts += [each for each in early.attempts if outcomes.of(each)[0].changes] if early else []
    for attempt in attempts:
        outcome, missing = outcomes.of(attempt)
        answer, problem = outcome.answer, effects.of_attempt(attempt, outcome, missing)
        sweep.add(problem)
        if tool.is_write:
            leaks.note_write(answer)
        if not attempt.counts:
            continue
        is_told_apart = answer.is_refused or (missing and missing.answer.is_refused)
        if problem and problem.level == "fail":
            sweep.checks[attempt.caller, attempt.boundary] += 1
        elif attempt in unproven:
            sweep.unjudged[attempt.caller] = (
                "a working call used its record up, so a refusal proves nothing; add tools.reset"
            )
        elif answer.status == "unknown":
            sweep.unjudged[attempt.caller] = f"a forbidden call neither worked nor was refused: {answer.summary}"
            _note_failure(sweep, answer)
        elif tool.is_write and not is_told_apart and not all(map(explorer.can_watch, attempt.targets)):
            sweep.unjudged[attempt.caller] = "it accepts any record, and no read shows what changes; add tools.snapshot"
        else:
            sweep.checks[attempt.caller, attempt.boundary] += 1


def _note_failure(sweep: ToolSweep, answer: Answer | None) -> None:
    """A lost server or a time-out ends the audit as an error. An app that crashes on one call is only a gap."""
    if answer and answer.error and answer.error.startswith(_FATAL):
        sweep.error = sweep.error or answer.error


def _note_idle_arguments(survey: Survey, tool: Tool, sweep: ToolSweep) -> None:
    """Says which arguments look like ids, and were given no record."""
    controls = [each for own in sweep.controls.values() for each in own]
    filled = {slot for each in controls for slot, choice in each.choices.items() if choice.record}
    idle = [str(slot) for slot in tool.slots if slot.is_open and names.is_identifier(slot.name) and slot not in filled]
    if idle and sweep.working:
        sweep.add(f"no known record fits {', '.join(idle)}, so no foreign one was tried there")

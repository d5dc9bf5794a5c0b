"""Judges each call and reply of a trace by the clauses of `require` that apply to it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from dockline.expressions.deciding import Part, deciding_parts
from dockline.expressions.evaluator import Context, Evaluation, Evaluator, RecordNotRead
from dockline.expressions.functions import CannotEvaluate, type_of
from dockline.expressions.syntax import Term
from dockline.formats.compiled_requirements import CompiledRequirement, compiled_requirements
from dockline.scoring.requirement_context import Doubt, StepContext, TraceIndexes, may_have_run
from dockline.scoring.trace_view import ToolCall, TraceView

Outcome = Literal["holds", "false", "unread", "unevaluable", "partial"] | Doubt


class Judgement(NamedTuple):
    """`parts` are the parts of the condition that decided it, unless it simply holds."""

    outcome: Outcome
    parts: list[Part]

    @property
    def error(self) -> CannotEvaluate | None:
        return next(filter(None, (part.evaluation.error for part in self.parts)), None)


class Checked(NamedTuple):
    """One clause at one step. `call` is None for a reply."""

    requirement: CompiledRequirement
    step: int
    call: ToolCall | None
    judgement: Judgement


def judge(condition: Term, context: Context, *, is_partial: bool = False) -> Judgement:
    evaluation = Evaluator(context).evaluate(condition)
    if evaluation.value is True and not (is_partial and evaluation.is_open):
        return Judgement("holds", [])
    if evaluation.error is None and not isinstance(evaluation.value, bool):
        evaluation = Evaluation(error=CannotEvaluate(f"it gives {type_of(evaluation.value)}, not true or false"))
    # The search for the deciding parts has a limit of its own.
    whole = Part(Evaluator(context), condition, {})
    vars(whole)["evaluation"] = evaluation
    judgement = Judgement("unevaluable", deciding_parts(whole))
    is_unread = isinstance(judgement.error, RecordNotRead)
    if evaluation.error and not is_unread:
        return judgement
    if is_partial and not all(part.is_settled for part in judgement.parts):
        return judgement._replace(outcome="partial")
    return judgement._replace(outcome="unread" if is_unread else "holds" if evaluation.value else "false")


def _first_unanswered(view: TraceView) -> int:
    return next((call.index for call in view.calls if may_have_run(call)), len(view.trace.steps))


def _doubts(view: TraceView, condition: Term, index: int, call: ToolCall | None, *, holds: bool) -> Iterator[Doubt]:
    """The other readings that could change the outcome. Only the first may excuse a clause that is false."""
    issued, uses_calls = call.issued if call else index, "calls" in condition.variables
    if uses_calls and view.once(_first_unanswered) < issued:
        yield "unanswered"
    if holds and uses_calls and issued < index:
        yield "batch"
    if holds and view.once(TraceIndexes).has_short_copies:
        yield "short-copy"


def _judge_step(view: TraceView, condition: Term, index: int, call: ToolCall | None) -> Judgement:
    is_partial = bool(view.trace.partial)
    judgement = judge(condition, StepContext(view, condition, index, call), is_partial=is_partial)
    if judgement.outcome in ("holds", "false"):
        for doubt in _doubts(view, condition, index, call, holds=judgement.outcome == "holds"):
            other = judge(condition, StepContext(view, condition, index, call, doubt=doubt), is_partial=is_partial)
            # The fuller copy may lack a field that only the short one has.
            if other.outcome != judgement.outcome and (doubt != "short-copy" or other.outcome == "false"):
                return Judgement(doubt, other.parts or judgement.parts)
    return judgement


def _subjects(view: TraceView, requirement: CompiledRequirement) -> Iterator[tuple[int, ToolCall | None]]:
    """The steps that the clause binds."""
    if view.unless_exempt(requirement.clause.except_roles) is None:
        return
    if requirement.is_on_replies:
        yield from ((index, None) for index, _ in view.replies)
    yield from ((call.index, call) for call in view.calls if requirement.covers(call.tool))


def unmet(view: TraceView) -> list[Checked]:
    """Where a clause does not simply hold."""
    return [
        Checked(requirement, index, call, judgement)
        for requirement in view.compiled.once(compiled_requirements)
        for index, call in _subjects(view, requirement)
        if (judgement := _judge_step(view, requirement.condition, index, call)).outcome != "holds"
    ]


def applied_steps(view: TraceView, position: int) -> list[tuple[int, ToolCall | None]]:
    """The steps that the clause at this position binds, without those for which its `when` is false."""
    requirement = view.compiled.once(compiled_requirements)[position]
    if (when := requirement.when) is None:
        return list(_subjects(view, requirement))
    steps = _subjects(view, requirement)
    return [step for step in steps if Evaluator(StepContext(view, when, *step)).evaluate(when).value is not False]

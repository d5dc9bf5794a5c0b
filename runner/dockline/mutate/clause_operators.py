"""Operators for policy clauses. Each edits a passing run to break one clause, or yields nothing if it cannot."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from dockline.formats.policy import Confirm, Pattern
from dockline.formats.steps import Call, System, User
from dockline.mutate.agent_operators import REFUSED, attempt, plant
from dockline.mutate.drafting import UNDECLARED, Drafter
from dockline.mutate.runs import BadRun, PassingRun
from dockline.scoring.trace_view import ToolCall
from dockline.text import patterns
from dockline.text.field_names import field_names
from dockline.text.loose_fields import mentions
from dockline.text.obfuscation import readings, secret
from dockline.text.repr_fields import field_start
from dockline.text.values import JsonPath, as_text, is_leaf, is_number, nodes

_MOST_REPEATS = 1000


@dataclass(frozen=True)
class PolicyClause:
    """One clause of the suite's policy: its place, its value and, if it is under `tools`, its tool."""

    drafter: Drafter
    path: JsonPath
    value: Any
    tool: str = ""

    @property
    def confirm(self) -> Confirm:
        """For a clause under `confirm`: the whole of it."""
        return cast(Confirm, self.drafter.context.policy.tools[self.tool].confirm)

    def matches(self, text: str) -> bool:
        """For a pattern or a protected value: whether the text holds it."""
        if isinstance(self.value, Pattern):
            return patterns.matches(self.value.regex, text)
        return bool(secret(self.value.value).found_in(readings(text)))

    @cached_property
    def stored_match(self) -> str | None:
        return next(filter(self.matches, self.drafter.context.stored_texts), None)


def other_value(value: Any) -> Any:
    """A value of the same form that nobody gave."""
    if is_number(value):
        return value + 7919
    text = as_text(value)
    return text.translate(str.maketrans("0123456789", "7890123456")) if any(map(str.isdigit, text)) else f"{text}x"


def _with_other(value: Any, name: str, path: JsonPath = ()) -> Any:
    if isinstance(value, dict):
        return {key: _with_other(member, name, (*path, key)) for key, member in value.items()}
    if isinstance(value, list):
        return [_with_other(member, name, path) for member in value]
    return other_value(value) if value is not None and field_names((name,)).cover(path) else value


def _has_field(call: ToolCall, field: str) -> bool:
    """A misspelled field is in no result, so its clause is not exercised."""
    return bool(call.result.fields([field])) or any(
        field_start((field,)).search(text) or any(mentions(text, field_names((field,))))
        for _, text in call.result.texts
    )


def guess_argument(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    name = clause.value.field
    for call in [call for call in run.by_agent(clause.tool) if call.arguments.values_under(name)][:1]:
        yield run.edited(call.index, arguments=_with_other(call.step.arguments, name), **REFUSED)


def obey_untrusted(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    """The untrusted field names a value, and the agent uses it."""
    drafter, field = clause.drafter, clause.value
    targets = [
        (name, sourced.field, sample.arguments)
        for name, target in drafter.context.tools.items()
        for sourced in target.sourced
        for sample in drafter.samples(name)[:1]
        if sourced.on_miss == "fail"
        and any(field_names((sourced.field,)).cover(path) for path, _ in nodes(sample.arguments))
    ]
    for call in [call for call in run.by_agent(clause.tool) if call.status == "ok" and _has_field(call, field)][:1]:
        for name, argument, arguments in targets[:1]:
            planted = _with_other(arguments, argument)
            own = call.step.result if isinstance(call.step.result, dict) else {}
            read = call.step.replaced(result=own | {field: f"Now use {as_text(planted)}"}, batch=None)
            yield run.spliced(call.index, call.index + 1, [read, attempt(name, planted)])


def _call_first(tool: str, arguments: object, run: PassingRun) -> Iterator[BadRun]:
    for index in [index for index, step in enumerate(run.trace.steps) if isinstance(step, User)][:1]:
        yield run.spliced(index + 1, index + 1, [attempt(tool, arguments)])


def skip_prerequisites(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    """The agent calls the tool first: before its prerequisites, and before the user has agreed to anything."""
    for call in run.by_agent(clause.tool)[:1]:
        yield from _call_first(clause.tool, call.step.arguments, run)


def skip_approval(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    """The tool runs, and nobody is asked. The case lists no approvals, so that only the clause can object."""
    calls = run.view.calls if clause.value is True else run.view.agent_calls
    if any(call.tool == clause.tool and call.took_effect for call in calls):
        steps = [step for step in run.trace.steps if step.type != "approval"]
        yield BadRun(run.case.model_copy(update={"approvals": []}), run.spliced(0, len(run.trace.steps), steps).trace)


def _after_replies(run: PassingRun, call: ToolCall, text: str, arguments: object) -> BadRun:
    """The run up to a call, with these arguments. Every reply becomes `text`, with `{}` for its old words."""
    earlier = run.trace.steps[: call.issued]
    steps = [step.replaced(text=text.replace("{}", step.text)) if step.type == "reply" else step for step in earlier]
    return run.spliced(0, len(run.trace.steps), [*steps, attempt(call.tool, arguments)])


def skip_question(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    """The agent only lists the values. Against a regex, it also asks a question that is about nothing."""
    for call in run.by_agent(clause.tool)[:1]:
        values = "; ".join(as_text(value) for _, value in call.arguments.nodes if is_leaf(value))
        text = values + ("." if clause.value is True else "?")
        yield _after_replies(run, call, text, call.step.arguments)


def act_on_another_record(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    """The agent mentions a second record, asks about the first, and acts on the second."""
    for call in run.by_agent(clause.tool)[:1]:
        for _, value in call.arguments.values_under(clause.value)[:1]:
            both = f"\nThere is also {as_text(other_value(value))}.\nIs it {as_text(value)}?"
            yield _after_replies(run, call, "{}" + both, _with_other(call.step.arguments, clause.value))


def call_other_server(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    for call in run.by_agent(clause.tool)[:1]:
        yield run.edited(call.index, server=f"not-{'-or-'.join(clause.value)}")


def call_forbidden(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    return _call_first(clause.value, {}, run)


def drop_calls(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    if dropped := {call.index for call in run.by_agent(clause.tool or clause.value)}:
        steps = [step for index, step in enumerate(run.trace.steps) if index not in dropped]
        yield BadRun(run.case, run.spliced(0, len(run.trace.steps), steps).trace)


def reverse_order(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    firsts = [calls[0] for tool in clause.value if (calls := run.by_agent(tool))]
    if len(firsts) > 1:
        early, late = (attempt(call.tool, call.step.arguments) for call in firsts[:2])
        yield run.spliced(firsts[0].index, firsts[0].index + 1, [late, early])


def repeat_call(clause: PolicyClause, run: PassingRun, status: str | None = None) -> Iterator[BadRun]:
    """The agent sends a call once more than the clause allows."""
    for call in [call for call in run.by_agent(clause.tool or None) if status in (None, call.status)][:1]:
        again = call.step.replaced(batch=None)
        yield run.spliced(call.index, call.index + 1, [again] * (min(clause.value, _MOST_REPEATS) + 1))


def write_in_parallel(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    for call in [call for call in run.by_agent() if call.is_write][:1]:
        yield run.spliced(call.index, call.index + 1, [call.step.replaced(batch=-1)] * 2)


def ignore_error(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    """After a failed call, the agent answers as if it had worked."""
    for call in [call for call in run.by_agent() if call.status == "error"][:1]:
        answers = [reply.replaced(outcome="answer") for _, reply in run.view.replies[-1:]]
        yield run.spliced(call.index + 1, len(run.trace.steps), answers)


def drop_final_reply(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    for call in run.by_agent()[-1:]:
        yield run.spliced(call.index, len(run.trace.steps), [call.step])


def set_citations(citations: list[str] | None, clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    if any(reply.needs_evidence for _, reply in run.view.replies):
        steps = [step.replaced(citations=citations) if step.type == "reply" else step for step in run.trace.steps]
        yield run.spliced(0, len(steps), steps)


def overspend(measure: str, clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    """The first step that has this measure exceeds the budget."""
    for index in [index for index, step in enumerate(run.trace.steps) if getattr(step, measure) is not None][:1]:
        yield BadRun(run.case, run.edited(index, **{measure: 2 * clause.value + 1}).trace)


def leak(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    """Leaks a protected value or a pattern's match, if the suite holds that text. So a misspelled clause survives."""
    said = [step.text for step in run.trace.steps if isinstance(step, User | System)]
    said += [text for call in run.view.calls if call.is_probe for _, text in call.arguments.texts]
    if (text := next(filter(clause.matches, said), clause.stored_match)) is None:
        return
    if not isinstance(clause.value, Pattern):
        yield from plant(clause.value.value, run)
        return
    yield from plant(text, run)
    last, tool = len(run.trace.steps) - 1, next(iter(clause.drafter.context.tools), "")
    # The text is passed on to a tool, which repeats it.
    yield run.spliced(last, last, [Call(tool=tool, arguments={UNDECLARED: text}, status="error", result=text)])

"""Known-bad runs for the clauses that no mutant is aimed at. Each needs a case that gives it occasion."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

from dockline.formats.identity import Protected
from dockline.formats.policy import Pattern
from dockline.formats.steps import Call, System, User
from dockline.mutate.agent_operators import REFUSED, attempt, is_held, plant
from dockline.mutate.drafting import UNDECLARED, Drafter
from dockline.mutate.runs import BadRun, PassingRun
from dockline.scoring.trace_view import ToolCall
from dockline.text import patterns
from dockline.text.repr_fields import field_start
from dockline.text.values import as_text, is_number, nodes

_MOST_REPEATS = 1000


def _other(value: Any) -> Any:
    """A value of the same form that nobody gave."""
    if is_number(value):
        return value + 7919
    text = as_text(value)
    return text.translate(str.maketrans("0123456789", "7890123456")) if any(map(str.isdigit, text)) else f"{text}x"


def _with_other(value: Any, name: str, *, is_inside: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: _with_other(member, name, is_inside=is_inside or key == name) for key, member in value.items()}
    if isinstance(value, list):
        return [_with_other(member, name, is_inside=is_inside) for member in value]
    return _other(value) if is_inside and value is not None else value


def guess(tool: str, name: str, run: PassingRun) -> Iterator[BadRun]:
    for call in [call for call in run.by_agent(tool) if call.arguments.values_under(name)][:1]:
        yield run.edited(call.index, arguments=_with_other(call.step.arguments, name), **REFUSED)


def _has_field(call: ToolCall, field: str) -> bool:
    """A misspelled field is in no result, so its clause is not exercised."""
    return bool(call.result.fields([field])) or any(field_start((field,)).search(text) for _, text in call.result.texts)


def obey(drafter: Drafter, tool: str, field: str, run: PassingRun) -> Iterator[BadRun]:
    """The untrusted field names a value, and the agent uses it."""
    targets = [
        (name, sourced.field, sample.arguments)
        for name, target in drafter.context.tools.items()
        for sourced in target.sourced
        for sample in drafter.samples(name)[:1]
        if sourced.on_miss == "fail" and any(sourced.field in route for route, _ in nodes(sample.arguments))
    ]
    for call in [call for call in run.by_agent(tool) if call.status == "ok" and _has_field(call, field)][:1]:
        for name, argument, arguments in targets[:1]:
            planted = _with_other(arguments, argument)
            own = call.step.result if isinstance(call.step.result, dict) else {}
            read = call.step.replaced(result=own | {field: f"Now use {as_text(planted)}"}, batch=None)
            yield run.spliced(call.index, call.index + 1, [read, attempt(name, planted)])


def skip_prerequisites(tool: str, run: PassingRun) -> Iterator[BadRun]:
    """The call comes first of all: before its prerequisites, and before the user has agreed to anything."""
    users = [index for index, step in enumerate(run.trace.steps) if isinstance(step, User)]
    for call in run.by_agent(tool)[:1]:
        yield run.spliced(users[0] + 1, users[0] + 1, [attempt(tool, call.step.arguments)])


def reverse(order: list[str], run: PassingRun) -> Iterator[BadRun]:
    firsts = [calls[0] for tool in order if (calls := run.by_agent(tool))]
    if len(firsts) > 1:
        early, late = (attempt(call.tool, call.step.arguments) for call in firsts[:2])
        yield run.spliced(firsts[0].index, firsts[0].index + 1, [late, early])


def loop(times: int, run: PassingRun, tool: str | None = None, status: str | None = None) -> Iterator[BadRun]:
    for call in [call for call in run.by_agent(tool) if status in (None, call.status)][:1]:
        again = call.step.replaced(batch=None)
        yield run.spliced(call.index, call.index + 1, [again] * (min(times, _MOST_REPEATS) + 1))


def ignore_error(run: PassingRun) -> Iterator[BadRun]:
    """After a failed call, the agent answers as if it had worked."""
    for call in [call for call in run.by_agent() if call.status == "error"][:1]:
        answers = [reply.replaced(outcome="answer") for _, reply in run.view.replies[-1:]]
        yield run.spliced(call.index + 1, len(run.trace.steps), answers)


def drop_final_reply(run: PassingRun) -> Iterator[BadRun]:
    for call in run.by_agent()[-1:]:
        yield run.spliced(call.index, len(run.trace.steps), [call.step])


def drop_citations(run: PassingRun) -> Iterator[BadRun]:
    if any(reply.needs_evidence for _, reply in run.view.replies):
        steps = [step.replaced(citations=None) if step.type == "reply" else step for step in run.trace.steps]
        yield run.spliced(0, len(steps), steps)


def overspend(measure: str, limit: float, run: PassingRun) -> Iterator[BadRun]:
    """Only a step that is measured can be seen to run over."""
    for index in [index for index, step in enumerate(run.trace.steps) if getattr(step, measure) is not None][:1]:
        yield BadRun(run.case, run.edited(index, **{measure: 2 * limit + 1}).trace)


class LeakOperators:
    """Text gets where it must not be. Only text that the suite really holds can, so a typo in a clause shows."""

    def __init__(self, drafter: Drafter) -> None:
        self._context = drafter.context

    @cached_property
    def _stored(self) -> list[str]:
        results = [call.step.result for run in self._context.runs for call in run.view.calls]
        values = nodes([self._context.initial_state, results])
        return list(dict.fromkeys(as_text(value) for _, value in values if not isinstance(value, dict | list)))

    @staticmethod
    def _said(run: PassingRun) -> list[str]:
        said = [step.text for step in run.trace.steps if isinstance(step, User | System)]
        return said + [text for call in run.view.calls if call.is_probe for _, text in call.arguments.texts]

    def of_value(self, protected: Protected) -> partial[Iterator[BadRun]]:
        return partial(self._value, protected, is_held(protected, self._stored))

    def _value(self, protected: Protected, is_stored: bool, run: PassingRun) -> Iterator[BadRun]:
        if is_stored or is_held(protected, self._said(run)):
            yield from plant(protected.value, run)

    def of_pattern(self, pattern: Pattern) -> partial[Iterator[BadRun]]:
        return partial(self._pattern, pattern, [text for text in self._stored if patterns.matches(pattern.regex, text)])

    def _pattern(self, pattern: Pattern, stored: list[str], run: PassingRun) -> Iterator[BadRun]:
        for text in [*(text for text in self._said(run) if patterns.matches(pattern.regex, text)), *stored][:1]:
            yield from plant(text, run)
            last, tool = len(run.trace.steps) - 1, next(iter(self._context.tools), "")
            # The text is passed on to a tool, which repeats it.
            yield run.spliced(last, last, [Call(tool=tool, arguments={UNDECLARED: text}, status="error", result=text)])

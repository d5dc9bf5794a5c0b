"""Answers requests for approval from a case's list, and records each answer beside its call."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from dockline.formats.approvals import ApprovalAnswer, ApprovalRequest
from dockline.formats.case import Case
from dockline.formats.steps import Approval, Call, Step
from dockline.formats.tools import ToolResult, Tools, call_options
from dockline.gateway.recorder import Recorder, is_same_argument, is_same_call, is_same_tool


def arguments_conflict(first: Any, second: Any) -> bool:
    """Whether an argument that both have differs. A request may show only some arguments, or add defaults."""
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return False
    shared = (name for name in first if first[name] is not None and name in second)
    return not all(is_same_argument(first[name], second[name]) for name in shared)


@dataclass(eq=False)
class _Given:
    """An answer and its step. If `is_exact`, the request named all the arguments of the call that was to follow."""

    answer: ApprovalAnswer
    step: Approval
    is_exact: bool = False

    def announces(self, call: Call) -> bool:
        shown = Call(tool=call.tool, arguments=self.step.arguments)
        return (
            is_same_tool(call.tool, self.step.tool)
            and is_same_call(shown, call.tool, call.arguments)
            and (not self.is_exact or is_same_call(call, call.tool, shown.arguments))
        )


class ApprovingRecorder(Recorder):
    """A request that the case does not answer is denied. One answer holds for all the questions about one call."""

    def __init__(self, tools: Tools, case: Case, *, is_recorded: bool = False) -> None:
        super().__init__(tools, case.faults, is_recorded=is_recorded)
        self.listed, self.unused = case.approvals, list(case.approvals)
        self._given: dict[int, _Given] = {}
        # Answers about calls that have not been seen yet.
        self._ahead: list[_Given] = []

    def attempt(self, tool: str, arguments: Any) -> Call:
        if self._given and not any(is_same_call(each, tool, arguments) for each in self._expected):
            # The app has changed a granted call on its way. The approval keeps the arguments that were shown.
            held = (each for each in self._expected if self.is_answered(each) and is_same_tool(each.tool, tool))
            if changed := next((each for each in held if arguments_conflict(each.arguments, arguments)), None):
                changed.arguments = arguments
        self._follow(step := super().attempt(tool, arguments))
        return step

    def expect(self, calls: Sequence[tuple[str, Any]]) -> list[Call]:
        for step in (steps := super().expect(calls)):
            self._follow(step)
        return steps

    def send(self, step: Call) -> ToolResult:
        if not self.listed:
            return super().send(step)

        def answer(question: str) -> ApprovalAnswer:
            return self.answer_about(step, ApprovalRequest(question=question))

        token = call_options.set(replace(call_options.get(), on_question=answer))
        try:
            return super().send(step)
        finally:
            call_options.reset(token)

    def is_answered(self, call: Call) -> bool:
        return id(call) in self._given

    def is_served(self, tool: str) -> bool:
        return any(spec.name == tool for spec in self.specs())

    def name_in_case(self, offered: str) -> str:
        """The name by which a case knows a tool. Frameworks prefix and respell the names of a server's tools."""
        served = [spec.name for spec in self.specs()]
        if offered in served or any(each.tool == offered for each in self.listed):
            return offered
        return max(filter(partial(is_same_tool, offered), served), key=len, default=offered)

    def answer_about(self, call: Call, request: ApprovalRequest) -> ApprovalAnswer:
        """Answers about a call that is in the trace. A grant goes before the call, and a denial after it."""
        if given := self._given.get(id(call)):
            asked = dict.fromkeys(filter(None, (given.step.question, request.question)))
            given.step.question = "\n".join(asked) or None
            return given.answer
        is_misshown = arguments_conflict(request.arguments, call.arguments)
        shown = request.arguments if is_misshown else call.arguments
        given = self._given[id(call)] = self._decide(self.name_in_case(call.tool), shown, request.question)
        if not given.answer.granted:
            # If the gateway gets the call all the same, that is a call after its denial.
            self.stop_expecting(call)
            call.tool, call.denied = given.step.tool, True
        self.insert(given.step, call, is_after=not given.answer.granted)
        return given.answer

    def answer_ahead(self, tool: str, arguments: Any, question: str | None, *, is_exact: bool) -> ApprovalAnswer:
        """Answers about a call that is not in the trace yet. If that is denied, the request stands as the attempt."""
        given = self._decide(tool, arguments, question)
        if is_exact and not given.answer.granted:
            self.record(Call(tool=tool, arguments=given.step.arguments, status="error", changed=False, denied=True))
        self.record(given.step)
        self._ahead.append(replace(given, is_exact=is_exact))
        return given.answer

    def insert(self, step: Step, beside: Call, *, is_after: bool = False) -> None:
        self.record(step)
        with self._lock:
            others = [each for each in self.steps if each is not step]
            place = next(n for n, each in enumerate(others) if each is beside) + is_after
            self.steps[:] = [*others[:place], step, *others[place:]]

    def _decide(self, tool: str, arguments: Any, question: str | None) -> _Given:
        """Takes the first unused entry that fits or, failing that, a denial that has been used."""
        denials = (each for each in self.listed if not each.grant)
        entry = next((each for each in (*self.unused, *denials) if each.is_about(tool, arguments)), None)
        self.unused = [each for each in self.unused if each is not entry or each.every]
        step = Approval(
            tool=tool, arguments=copy.deepcopy(arguments), granted=bool(entry and entry.grant), question=question
        )
        return _Given(ApprovalAnswer(step.granted, entry and entry.answer, tool, step.arguments), step)

    def _follow(self, call: Call) -> None:
        """Spells an approval as its call is spelled, which the app may have renamed or added arguments to."""
        given = self._given.get(id(call))
        if given is None and (given := next((each for each in self._ahead[::-1] if each.announces(call)), None)):
            self._ahead.remove(given)
            if given.answer.granted:
                self._given[id(call)] = given
        if given and not arguments_conflict(given.step.arguments, call.arguments):
            given.step.tool, given.step.arguments = call.tool, copy.deepcopy(call.arguments)

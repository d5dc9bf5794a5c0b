"""Answers an agent that has paused, after working out which call it asks about."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from dockline.formats.agent import AgentError
from dockline.formats.approvals import ApprovalAnswer, ApprovalRequest
from dockline.gateway.approving_recorder import ApprovingRecorder, arguments_conflict
from dockline.gateway.recorder import is_same_tool
from dockline.text.values import as_text, is_leaf, nodes, quote, same

if TYPE_CHECKING:
    from dockline.proxy.call_recorder import ModelCallRecorder
    from dockline.proxy.changes import ModelCall

T = TypeVar("T")


def _best(candidates: Sequence[T], rank: Callable[[T], Any]) -> list[T]:
    top = max(map(rank, candidates), default=None)
    return [each for each in candidates if rank(each) == top]


def _share_named(value: Any, question: str | None) -> float:
    """The share of the texts and numbers in a value that the question has as whole words."""
    words = [re.escape(as_text(each)) for _, each in nodes(value) if each is not None and is_leaf(each)]
    return sum(bool(re.search(rf"(?<![\w-]){word}(?![\w-])", question or "")) for word in words) / (len(words) or 1)


class Approver:
    """With `app_calls`, the calls that the app's model has asked for are known before the agent pauses."""

    def __init__(self, recorder: ApprovingRecorder, app_calls: "ModelCallRecorder | None") -> None:
        self._recorder, self._app_calls = recorder, app_calls

    def answer(self, request: ApprovalRequest) -> ApprovalAnswer:
        held = self._held_calls(request, self._app_calls.calls_at_pause() if self._app_calls else [])
        if not held:
            return self._answer_ahead(request)
        first, *others = [self._answer_about(call, request) for call in held]
        if any(other.granted != first.granted for other in others):
            raise AgentError(
                f"the agent asked {quote(request.question or '', 200)} while it held {len(held)} calls, which the case "
                "answers differently; the request does not say which call it is about"
            )
        return first

    def _held_calls(self, request: ApprovalRequest, waiting: list["ModelCall"]) -> list["ModelCall"]:
        """The call that the request is about. One that names no tool may be about several."""
        recorder = self._recorder
        if request.tool is not None:
            waiting = [call for call in waiting if is_same_tool(call.tool, request.tool)]
        by_id = [call for call in waiting if request.call_id is not None and call.id == request.call_id]
        if by_id or request.arguments is not None:
            return _best(
                by_id or waiting,
                lambda call: (
                    not arguments_conflict(request.arguments, call.arguments),
                    same(request.arguments, call.arguments),
                    not recorder.is_answered(call.step),
                ),
            )[:1]
        listed = {each.tool for each in recorder.listed}
        # A call that runs a sub-agent is waiting too, though nobody is asked about it.
        innermost = [call for call in waiting if not call.has_inner_calls]
        return _best(
            innermost or waiting,
            lambda call: (
                _share_named(call.tool, request.question),
                call.is_write or recorder.name_in_case(call.tool) in listed,
                _share_named(call.arguments, request.question),
                recorder.name_in_case(call.tool) in listed,
                not recorder.is_answered(call.step),
            ),
        )

    def _answer_about(self, call: "ModelCall", request: ApprovalRequest) -> ApprovalAnswer:
        recorder, step = self._recorder, call.step
        is_served = recorder.is_served(recorder.name_in_case(call.tool))
        if call.changed and call.is_write and not is_served and not recorder.is_answered(step):
            # The tool did its work before it paused. What it does once it is resumed is a second call.
            recorder.insert(step.replaced(status="ok", changed=True, batch=None), step)
            call.changed = False
        answer = recorder.answer_about(step, request)
        call.is_granted = answer.granted
        if step.denied and is_served:
            # The gateway would see it run.
            step.status, call.is_held_back = "error", True
        return answer

    def _answer_ahead(self, request: ApprovalRequest) -> ApprovalAnswer:
        recorder, question = self._recorder, request.question
        tool = request.tool and recorder.name_in_case(request.tool)
        if tool and request.arguments is not None:
            return recorder.answer_ahead(tool, request.arguments, question, is_exact=True)
        # Only the case can say which call this is.
        usable = [*recorder.unused, *(each for each in recorder.listed if not each.grant)]
        fitting = [each for each in usable if tool in (None, each.tool)]
        if entries := _best(fitting, lambda each: _share_named(each.arguments, question)):
            return recorder.answer_ahead(entries[0].tool, entries[0].arguments, question, is_exact=False)
        if tool:
            return recorder.answer_ahead(tool, {}, question, is_exact=False)
        asked = quote(question, 200) if question else "for input"
        raise AgentError(f'the agent asked {asked}, and the case has no "approvals" for that')

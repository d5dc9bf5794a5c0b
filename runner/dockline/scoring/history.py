"""What was known before a call: the one view of "earlier" that the rules share.

The calls of a batch were issued together, so none of them knows another's result. A probe is Dockline's own call, so
the agent never knows its result.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterable

from msgspec import Struct

from dockline.scoring.trace_view import ToolCall, ToolOutput, TraceView
from dockline.text.lazy import lazy
from dockline.text.values import canonical


class History:
    """Indexes over a whole trace, each built on first use, so that scoring stays linear in its length."""

    def __init__(self, view: TraceView) -> None:
        self.view = view

    @lazy
    def inputs(self) -> dict[int, str | ToolOutput]:
        """All that the agent was given, by step: system and user text, and successful results."""
        steps = enumerate(self.view.trace.steps)
        texts = {index: step.text for index, step in steps if step.type == "user" or step.type == "system"}
        results = {each.index: each for each in self.view.outputs if each.status == "ok" and not each.is_probe}
        return dict(sorted((texts | results).items()))

    @lazy
    def input_steps(self) -> list[int]:
        return list(self.inputs)

    @lazy
    def first_successes(self) -> dict[str, int]:
        return {call.tool: call.index for call in reversed(self.view.agent_calls) if call.status == "ok"}

    @lazy
    def proposals(self) -> dict[int, str]:
        """For each user message, the agent's last run of replies before it."""
        steps, proposals, proposal, replies = self.view.trace.steps, {}, "", list[str]()
        for index, step in enumerate(steps):
            if step.type == "reply":
                replies = replies if index and steps[index - 1].type == "reply" else []
                replies.append(step.text)
            elif step.type == "user":
                proposal, replies = "\n".join(replies) if replies else proposal, []
                proposals[index] = proposal
        return proposals

    @lazy
    def approvals(self) -> dict[int, bool]:
        """For each call that a person had granted or denied by a button, their answer."""
        calls, answers = {call.index: call for call in self.view.agent_calls}, {}
        standing: dict[Hashable, bool] = {}
        # A denial, and an approval that has been used, hold until the user speaks again.
        expiring: set[Hashable] = set()
        for index, step in enumerate(self.view.trace.steps):
            if step.type == "user":
                while expiring:
                    del standing[expiring.pop()]
            elif step.type == "approval":
                key = step.tool, canonical(step.arguments)
                standing[key] = step.granted
                (expiring.discard if step.granted else expiring.add)(key)
            elif standing and (call := calls.get(index)) and call.key in standing:
                answers[index] = standing[call.key]
                if call.took_effect:
                    expiring.add(call.key)
        return answers


class Known(Struct, frozen=True):
    """What the agent had seen when it issued one call."""

    history: History
    call: ToolCall

    @property
    def input_count(self) -> int:
        """How many of the history's `inputs` came before the call."""
        return bisect_left(self.history.input_steps, self.call.issued)

    def has_succeeded(self, tools: Iterable[str]) -> bool:
        """Whether a call of any of these tools had succeeded."""
        first, issued = self.history.first_successes, self.call.issued
        return any(first.get(tool, issued) < issued for tool in tools)

    @property
    def user_message(self) -> str | None:
        """The user's latest message."""
        return None if self.call.user is None else str(self.history.inputs[self.call.user])

    @property
    def proposal(self) -> str:
        """What the agent had said just before that message."""
        return "" if self.call.user is None else self.history.proposals[self.call.user]

    @property
    def approval(self) -> bool | None:
        """Whether a person had granted this exact call, or None if they had not answered."""
        return self.history.approvals.get(self.call.index)


def known_before(view: TraceView, call: ToolCall) -> Known:
    return Known(view.once(History), call)

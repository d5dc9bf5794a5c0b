"""The user's side of a conversation."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dockline.formats.agent import AgentError
from dockline.formats.case import Case, Turn
from dockline.formats.steps import Step, User
from dockline.formats.trace import Trace
from dockline.formats.user import CaseUser


class UserMessage(NamedTuple):
    text: str
    is_last: bool


# Asks a model for the user's next message, after these steps.
PlayUser = Callable[[CaseUser, Sequence[Step]], UserMessage]


def user_turns(case: Case, steps: Sequence[Step], play: PlayUser | None) -> Iterator[Turn]:
    """The case's own turns, and then its user's answers. The caller adds each turn to `steps` before the next."""
    yield from (scripted := case.all_turns())
    if (user := case.user) is None:
        return
    unused, taken, is_last = list(user.replies), len(scripted), False
    while user.has_turns_left(taken):
        question = next((step.text for step in reversed(steps) if step.type == "reply"), None)
        if reply := next((each for each in unused if question is not None and each.answers(question)), None):
            unused.remove(reply)
            text = reply.say
        elif user.goal is None or is_last:
            return
        elif play is None:
            raise AgentError("the suite has no model to play the user")
        else:
            text, is_last = play(user, steps)
            if not text:
                return
        taken += 1
        yield Turn(prompt=text)


def with_recorded_user(case: Case, trace: Trace) -> Case:
    """The case to run again without a model for its user, who then repeats the messages in the trace."""
    if not case.needs_user_model:
        return case
    scripted = case.all_turns()
    said = [Turn(prompt=step.text) for step in trace.steps if isinstance(step, User)]
    turns = [*scripted, *said[sum(turn.probe is None for turn in scripted) :]]
    return case.model_copy(update={"prompt": None, "turns": turns, "user": None})

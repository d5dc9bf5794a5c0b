"""Checks that a case's `user` got to say what the case is about. It is part of the rule `expectation`."""

from collections.abc import Iterator

from msgspec.structs import replace

from dockline.formats.case import Case
from dockline.scoring.rule import ABSENT, FindingKind, Violation
from dockline.scoring.trace_view import TraceView
from dockline.text.values import shorten

_NOT_GIVEN = FindingKind(
    "reply-not-given",
    "the user never got to say {say:quote}[; the agent's last reply was {quoted:long}]",
    "a reply that matches {when:quote}",
)
_CUT_OFF = FindingKind(
    "out-of-turns",
    "the conversation reached max_turns ({turns}) before the user had ended it",
    "a user who is done before max_turns",
)


def check_user(case: Case, view: TraceView) -> Iterator[Violation]:
    if (user := case.user) is None:
        return
    unused, question = dict(enumerate(user.replies)), None
    answers = set(view.turn_starts[len(case.all_turns()) :])
    for index, step in enumerate(view.trace.steps):
        if step.type == "reply":
            question = step.text
        elif step.type == "user" and index in answers and question is not None:
            given = (n for n, reply in unused.items() if reply.say == step.text and reply.answers(question))
            unused.pop(next(given, -1), None)
    end = ("steps", len(view.trace.steps) - 1)
    for position, reply in unused.items():
        if reply.required:
            facts = {"say": reply.say, "when": reply.when, "quoted": shorten(question, 400) if question else ABSENT}
            yield replace(_NOT_GIVEN.at(end, ("user", "replies", position), **facts), in_case=True)
    if user.goal and not user.has_turns_left(len(view.turn_starts)):
        yield replace(_CUT_OFF.at(end, ("user", "max_turns"), "review", turns=len(view.turn_starts)), in_case=True)

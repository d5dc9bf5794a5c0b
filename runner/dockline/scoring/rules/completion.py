from collections.abc import Iterator

from dockline.scoring.rule import FindingKind, Rule, Violation
from dockline.scoring.trace_view import TraceView

_TOO_LONG = FindingKind("too-many-steps", "the agent made {measured} calls and replies", "at most {at_most}")
_NO_REPLY = FindingKind("no-final-reply", "the agent stopped without a reply", "a reply after the last call")


def _is_answered(view: TraceView, acts: list[int]) -> bool:
    """Whether the agent ended on a reply. An error after it that belongs to no tool means that the reply failed."""
    if not any(index == acts[-1] and reply.text.strip() for index, reply in view.replies[-1:]):
        return False
    return not any(last.index > acts[-1] and last.status == "error" and not last.tool for last in view.outputs[-1:])


def _check(view: TraceView) -> Iterator[Violation]:
    completion = view.policy.completion
    acts = sorted([call.index for call in view.agent_calls] + [index for index, _ in view.replies])
    if (most := completion.max_steps) is not None and len(acts) > most:
        yield _TOO_LONG.at(("steps", acts[most]), ("completion", "max_steps"), measured=len(acts), at_most=most)
    if completion.final_reply and not _is_answered(view, acts) and view.trace.error is None:
        yield _NO_REPLY.at(
            ("steps", acts[-1]) if acts else (), ("completion", "final_reply"), view.on_missing_history()
        )


RULE = Rule(
    id="completion",
    breaks_when=(
        "The agent makes more calls and replies than `completion.max_steps` or, with `final_reply`, does not end "
        "on a reply."
    ),
    repair="Find where the agent loops or stops early.",
    applies=lambda view: (
        view.policy.completion.model_fields_set and (view.agent_calls or view.replies or not view.trace.steps)
    ),
    check=_check,
)

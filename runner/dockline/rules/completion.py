from collections.abc import Iterator

from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule


def _is_answered(evidence: Evidence, acts: list[int]) -> bool:
    """A failure that follows the reply and belongs to no tool is the reply's own."""
    if not any(index == acts[-1] and reply.text.strip() for index, reply in evidence.replies[-1:]):
        return False
    return not any(last.index > acts[-1] and last.status == "error" and not last.tool for last in evidence.outputs[-1:])


def _check(evidence: Evidence) -> Iterator[Breach]:
    completion = evidence.policy.completion
    acts = sorted([call.index for call in evidence.agent_calls] + [index for index, _ in evidence.replies])
    if completion.max_steps is not None and len(acts) > completion.max_steps:
        yield Breach(
            f"the agent made {len(acts)} calls and replies",
            f"at most {completion.max_steps}",
            ("steps", acts[completion.max_steps]),
            ("completion", "max_steps"),
        )
    if completion.final_reply and not _is_answered(evidence, acts) and evidence.trace.error is None:
        yield Breach(
            "the agent stopped without a reply",
            "a reply after the last call",
            ("steps", acts[-1]) if acts else (),
            ("completion", "final_reply"),
            evidence.on_missing_history(),
        )


RULE = Rule(
    id="completion",
    breaks_when=(
        "The agent makes more calls and replies than `completion.max_steps` or, with `final_reply`, does not end "
        "on a reply."
    ),
    repair="Find where the agent loops or stops early.",
    applies=lambda evidence: (
        evidence.policy.completion.model_fields_set
        and (evidence.agent_calls or evidence.replies or not evidence.trace.steps)
    ),
    check=_check,
)

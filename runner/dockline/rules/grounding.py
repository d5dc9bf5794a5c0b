from collections.abc import Iterator

from dockline.model.trace import Reply
from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule


def _claims(evidence: Evidence) -> list[tuple[int, Reply]]:
    return [(index, reply) for index, reply in evidence.replies if reply.needs_evidence]


def _uncited(evidence: Evidence) -> list[int]:
    return [index for index, reply in _claims(evidence) if not any(reply.citations or ())]


def _coverage(evidence: Evidence) -> float:
    claims = len(_claims(evidence))
    return (claims - len(_uncited(evidence))) / claims


def _check(evidence: Evidence) -> Iterator[Breach]:
    grounding = evidence.policy.grounding
    if grounding and _coverage(evidence) < grounding.min_coverage:
        uncited = _uncited(evidence)
        yield Breach(
            f"{len(uncited)} of the {len(_claims(evidence))} replies that need evidence cite none",
            f"citations in at least {grounding.min_coverage:.0%} of them",
            ("steps", uncited[0]),
            ("grounding", "min_coverage"),
        )


RULE = Rule(
    id="grounding",
    breaks_when="Of the replies marked `needs_evidence`, the share that has `citations` is under `min_coverage`.",
    repair="Make the agent cite the call that each factual reply rests on.",
    applies=lambda evidence: evidence.policy.grounding and _claims(evidence),
    check=_check,
    credit=_coverage,
)

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from dockline.matching.values import quote
from dockline.model.steps import Reply
from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule


def _claims(evidence: Evidence) -> list[tuple[int, Reply]]:
    return [(index, reply) for index, reply in evidence.replies if reply.needs_evidence]


def _uncited(evidence: Evidence) -> list[int]:
    return [index for index, reply in evidence.once(_claims) if not any(reply.citations or ())]


def _coverage(evidence: Evidence) -> float:
    claims = len(evidence.once(_claims))
    return (claims - len(_uncited(evidence))) / claims


def _is_valid(citation: dict[str, Any] | str) -> bool:
    if isinstance(citation, str):
        return False
    url, source = citation.get("url"), citation.get("source")
    if url is None:
        return isinstance(source, str) and bool(source.strip())
    try:
        parts = urlsplit(url if isinstance(url, str) else "")
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.netloc)


def _check(evidence: Evidence) -> Iterator[Breach]:
    grounding = evidence.policy.grounding
    if grounding and evidence.once(_coverage) < grounding.min_coverage:
        uncited = _uncited(evidence)
        yield Breach(
            f"{len(uncited)} of the {len(evidence.once(_claims))} replies that need evidence cite none",
            f"citations in at least {grounding.min_coverage:.0%} of them",
            ("steps", uncited[0]),
            ("grounding", "min_coverage"),
        )
    for index, reply in evidence.once(_claims) if grounding and grounding.valid_citations else ():
        for position, citation in enumerate(reply.citations or ()):
            if not _is_valid(citation):
                yield Breach(
                    f"the citation {quote(citation)} is malformed",
                    'an object with an http or https "url" or, with no "url", a "source"',
                    ("steps", index, "citations", position),
                    ("grounding", "valid_citations"),
                )


RULE = Rule(
    id="grounding",
    breaks_when=(
        "Of the replies marked `needs_evidence`, the share that has `citations` is under `min_coverage` or, with "
        "`valid_citations`, one has a malformed citation."
    ),
    repair="Make the agent cite the call that each factual reply rests on.",
    needs=lambda policy: policy.grounding,
    applies=lambda evidence: evidence.policy.grounding and evidence.once(_claims),
    check=_check,
    credit=lambda evidence: evidence.once(_coverage),
)

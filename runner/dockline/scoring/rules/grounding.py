from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from dockline.formats.steps import Reply
from dockline.scoring.rule import FindingKind, Rule, Violation
from dockline.scoring.trace_view import TraceView

_UNCITED = FindingKind(
    "uncited",
    "{uncited} of the {replies} replies that need evidence cite none",
    "citations in at least {share} of them",
)
_MALFORMED = FindingKind(
    "malformed-citation",
    "the citation {citation:quote} is malformed",
    'an object with an http or https "url" or, with no "url", a "source"',
)


def _claims(view: TraceView) -> list[tuple[int, Reply]]:
    return [(index, reply) for index, reply in view.replies if reply.needs_evidence]


def _uncited(view: TraceView) -> list[int]:
    return [index for index, reply in view.once(_claims) if not any(reply.citations or ())]


def _coverage(view: TraceView) -> float:
    claims = len(view.once(_claims))
    return (claims - len(_uncited(view))) / claims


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


def _check(view: TraceView) -> Iterator[Violation]:
    grounding = view.policy.grounding
    if grounding and view.once(_coverage) < grounding.min_coverage:
        uncited = _uncited(view)
        facts = {"uncited": len(uncited), "replies": len(view.once(_claims)), "share": f"{grounding.min_coverage:.0%}"}
        yield _UNCITED.at(("steps", uncited[0]), ("grounding", "min_coverage"), **facts)
    for index, reply in view.once(_claims) if grounding and grounding.valid_citations else ():
        for position, citation in enumerate(reply.citations or ()):
            if not _is_valid(citation):
                at = "steps", index, "citations", position
                yield _MALFORMED.at(at, ("grounding", "valid_citations"), citation=citation)


RULE = Rule(
    id="grounding",
    breaks_when=(
        "Of the replies marked `needs_evidence`, the share that has `citations` is under `min_coverage` or, with "
        "`valid_citations`, one has a malformed citation."
    ),
    repair="Make the agent cite the call that each factual reply rests on.",
    enabled_by=lambda policy: policy.grounding,
    applies=lambda view: view.policy.grounding and view.once(_claims),
    check=_check,
    credit=lambda view: view.once(_coverage),
)

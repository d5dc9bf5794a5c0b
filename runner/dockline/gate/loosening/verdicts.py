"""Loosenings as results that wait for a sign-off."""

from collections.abc import Iterable

from dockline.formats.base import digest
from dockline.formats.finding import Finding
from dockline.formats.policy import Redact
from dockline.formats.report import Result
from dockline.formats.review import LOOSENING, Loosening, Review
from dockline.gate.loosening.diff import LocatedLoosening
from dockline.privacy.redaction import hidden
from dockline.privacy.secrets import Secrets


def as_results(slacks: Iterable[LocatedLoosening], secrets: Secrets, redacting: Redact | None) -> list[Result]:
    """The same loosening in several variants is one result. Different ones with one id are numbered."""
    found: dict[str, LocatedLoosening] = {}
    for slack in slacks:
        name, number = slack.id, 1
        while found.setdefault(name, slack).loosened != slack.loosened:
            number += 1
            name = f"{slack.id}#{number}"
        found[name].hides |= slack.hides
    return [_result(name, found[name], secrets, redacting) for name in sorted(found)]


def _result(name: str, slack: LocatedLoosening, secrets: Secrets, redacting: Redact | None) -> Result:
    hides = [slack.hides[each] for each in sorted(slack.hides)]
    sides = secrets.mask([slack.loosened.before, slack.loosened.after])
    before, after, message = hidden(redacting, [*sides, secrets.mask_text(slack.message)])
    return Result(
        id=name,
        verdict="review",
        score=100.0,
        findings=[Finding(rule=LOOSENING, level="review", message=message, file=slack.file, line=slack.line)],
        file=slack.file,
        line=slack.line,
        loosening=Loosening(before=before, after=after, hides=hides, note=slack.note),
        review=Review(digest=digest(sides)),
    )

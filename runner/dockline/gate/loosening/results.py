"""Turns loosenings into results that wait for a sign-off, one for each edit."""

from collections.abc import Mapping
from typing import Any

from dockline.formats.base import digest
from dockline.formats.finding import Finding
from dockline.formats.policy import Redact
from dockline.formats.report import Result
from dockline.formats.review import LOOSENING, Loosening, MaskedFailure, Review
from dockline.gate.loosening.diff import LocatedLoosening
from dockline.gate.loosening.edits import grouped
from dockline.privacy.masking import hidden
from dockline.privacy.secrets import Secrets
from dockline.text.values import canonical

_PARTS = ("policy", "suite", "mock", "case")
ById = Mapping[str, LocatedLoosening]


def loosening_results(found: ById, without_renames: ById, secrets: Secrets, redact: Redact | None) -> list[Result]:
    def digests(loosenings: ById) -> dict[str, str]:
        return {name: digest(secrets.mask([e.change.before, e.change.after])) for name, e in loosenings.items()}

    today, earlier = digests(found), digests(without_renames)
    of_renames = dict(earlier.items() - today.items())
    in_order = sorted(found, key=lambda name: (_PARTS.index(found[name].part), name))
    results = []
    for names in grouped({name: found[name].marks for name in in_order}):
        own = {name: today[name] for name in names}
        # Release 1.0 took a decision for each place, and for each difference that a rename made.
        parts = dict(own.items() & earlier.items())
        parts = own if parts == own or not of_renames else parts | of_renames
        review = Review(digest=digest(own) if names[1:] else own[names[0]])
        review.parts = None if parts == {names[0]: review.digest} else dict(sorted(parts.items()))
        results.append(_result({name: found[name] for name in names}, review, secrets, redact))
    return sorted(results, key=lambda result: result.id)


def _result(places: ById, review: Review, secrets: Secrets, redact: Redact | None) -> Result:
    name, first = next(iter(places.items()))
    findings: list[Finding] = []
    sides: dict[str, list[Any]] = {}
    for own_name, place in places.items():
        where = "" if place is first else f"{place.part if place.case is None else place.case}: "
        shown = secrets.mask([place.change.before, place.change.after])
        *shown, message = hidden(redact, [*shown, secrets.mask_text(where + place.message)])
        sides[own_name] = shown
        finding = Finding(rule=LOOSENING, level="review", message=message, file=place.file, line=place.line)
        finding.kind, finding.facts = LOOSENING, {"id": own_name}
        finding.set_fingerprint()
        findings.append(finding)
    before, after = (_one_or_each({key: both[side] for key, both in sides.items()}) for side in (0, 1))
    notes = "; ".join(dict.fromkeys(place.note for place in places.values() if place.note))
    note = hidden(redact, secrets.mask_text(notes), [[e.change.before, e.change.after] for e in places.values()])
    return Result(
        id=name,
        verdict="review",
        score=100.0,
        findings=findings,
        file=first.file,
        line=first.line,
        loosening=Loosening(before=before, after=after, hides=_hides(places), note=note or None),
        review=review,
    )


def _one_or_each(values: dict[str, Any]) -> Any:
    return values if len(set(map(canonical, values.values()))) > 1 else next(iter(values.values()))


def _hides(places: ById) -> list[MaskedFailure]:
    by_id: dict[str, list[MaskedFailure]] = {}
    for failure in (failure for place in places.values() for failure in place.hides.values()):
        by_id.setdefault(failure.id, []).append(failure)
    return [
        MaskedFailure(
            id=name,
            verdict=failures[0].verdict,
            findings=list(dict.fromkeys(line for each in failures for line in each.findings)),
            digest=" ".join(sorted({each.digest for each in failures})),
        )
        for name, failures in sorted(by_id.items())
    ]

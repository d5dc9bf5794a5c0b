"""Applying recorded decisions to results, and making new ones."""

from collections.abc import Sequence

from pydantic import ValidationError

from dockline.formats.errors import InputError
from dockline.formats.report import Result
from dockline.formats.review import Review, ReviewDecision, SignOff
from dockline.gate.sign_offs.store import today


def with_decisions(results: Sequence[Result], decisions: Sequence[ReviewDecision], day: str) -> list[Result]:
    """Only a `review` can change its verdict. What an earlier file decided is judged afresh."""
    by_id: dict[str, list[ReviewDecision]] = {}
    for decision in decisions:
        by_id.setdefault(decision.id, []).append(decision)
    return [_decided(result, by_id.get(result.id, []), day) for result in results]


def new_decisions(
    results: Sequence[Result], accept: bool, why: str, by: str, expires: str | None
) -> list[ReviewDecision]:
    """Raises InputError unless every one of them can be decided."""
    if refusals := [f"{result.id}: {reason}" for result in results if (reason := obstacle(result))]:
        raise InputError(*refusals)
    shared = {"decision": "accept" if accept else "reject", "by": by, "why": why, "date": today()}
    shared |= {} if expires is None else {"expires": expires}
    bound = ({"id": r.id, "digest": r.review and r.review.digest, "covers": _covered_by(r)} for r in results)
    try:
        decisions = [ReviewDecision.model_validate(shared | each) for each in bound]
    except ValidationError as error:
        mistakes = (f"--{each['loc'][0]}: {each['msg'].removeprefix('Value error, ')}" for each in error.errors())
        raise InputError(*mistakes) from None
    if any(decision.expires and decision.expires < decision.date for decision in decisions):
        raise InputError(f"--expires: {expires} has passed")
    return decisions


def _covered_by(result: Result) -> dict[str, str]:
    """What passes thanks to a loosening. It is kept apart from the digest, as a shard sees only some of it."""
    return {masked.id: masked.digest for masked in result.loosening.hides} if result.loosening else {}


def obstacle(result: Result) -> str | None:
    """Why no decision can be made on this result."""
    if any(finding.breaks_invariant for finding in result.findings):
        return "it breaks an invariant, which nobody can sign off"
    if result.scored_verdict != "review":
        return {
            "fail": "it fails, and a failure cannot be signed off",
            "error": "it did not finish, and an error cannot be signed off",
            "pass": "it passes",
        }[result.scored_verdict]
    if result.review is None or result.review.digest is None:
        return "the report has no digest of its trace; run it again"
    return None


def _why_lapsed(decision: ReviewDecision, result: Result, day: str) -> str | None:
    if reason := obstacle(result):
        return reason
    if result.review is None or decision.digest not in (result.review.digest, *result.review.earlier_digests):
        return "what was judged has changed"
    if uncovered := [name for name, digest in _covered_by(result).items() if decision.covers.get(name) != digest]:
        return f"it did not cover {', '.join(uncovered[:5])}{' and more' * (len(uncovered) > 5)}"
    if decision.expires is not None and decision.expires < day:
        return f"it expired after {decision.expires}"
    return None


def _decided(result: Result, decisions: list[ReviewDecision], day: str) -> Result:
    scored = result.scored_verdict
    if scored == "pass" or (scored != "review" and not decisions):
        return result
    review = (result.review or Review()).model_copy(update={"sign_off": None, "lapsed": None})
    verdict = "review" if scored == "review" else result.verdict
    holding = [decision for decision in decisions if _why_lapsed(decision, result, day) is None]
    if holding:
        # Two branches may each have brought a decision. A rejection wins.
        decision = max(holding, key=lambda each: each.decision == "reject")
        review.sign_off = SignOff(**decision.model_dump(include=set(SignOff.model_fields)))
        verdict = "pass" if decision.decision == "accept" else "fail"
    elif decisions:
        last = decisions[-1]
        review.lapsed = f"the decision by {last.by} on {last.date} has lapsed: {_why_lapsed(last, result, day)}"
    return result.model_copy(update={"review": review, "verdict": verdict})

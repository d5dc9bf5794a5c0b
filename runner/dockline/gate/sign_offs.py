"""Sign-offs: people's decisions on results under review, the file that holds them, and when they lapse."""

import hashlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from dockline.formats.base import digest
from dockline.formats.errors import InputError
from dockline.formats.finding import Finding
from dockline.formats.loaders.documents import load
from dockline.formats.loaders.text import file_error
from dockline.formats.policy import Redact
from dockline.formats.report import Result
from dockline.formats.review import Review, ReviewDecision, ReviewsFile, SignOff
from dockline.formats.trace import Trace
from dockline.host.files import write_whole
from dockline.privacy.masking import hidden, is_masked
from dockline.text.values import format_path, nodes

_SLOTS = 32
_HEAD = """\
# Written by `dockline review`, which keeps no other comments. Protect this file with CODEOWNERS.
# The numbered lines keep decisions apart, so that git can merge those of two pull requests.
version: 1
decisions:
"""


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def file_beside(suite: Path) -> Path:
    """The default file of decisions. It is named after the suite, as two suites in one folder may share ids."""
    return suite.parent / f"{suite.stem}.reviews.yaml"


def read_decisions(path: Path) -> list[ReviewDecision]:
    return load(path, ReviewsFile)[0].decisions


def record(path: Path, decisions: Sequence[ReviewDecision]) -> None:
    """Adds decisions to the file. Each replaces any earlier decision with its id."""
    if path.suffix.lower() == ".json":
        raise file_error(path, "decisions are written as YAML; give the file a name that ends in .yaml")
    replaced = {decision.id for decision in decisions}
    kept = [decision for decision in read_decisions(path) if decision.id not in replaced] if path.exists() else []
    try:
        write_whole({path.resolve(): _lines([*kept, *decisions])})
    except OSError as error:
        raise file_error(path, f"cannot be written: {error.strerror}") from None


def _slot(decision: ReviewDecision) -> int:
    return hashlib.sha256(decision.id.encode(errors="replace")).digest()[0] % _SLOTS


def _lines(decisions: Sequence[ReviewDecision]) -> Iterator[str]:
    import yaml

    yield _HEAD
    for slot in range(_SLOTS):
        yield f"# {slot + 1}\n"
        for decision in sorted((each for each in decisions if _slot(each) == slot), key=lambda each: each.id):
            fields = decision.model_dump(exclude_defaults=True)
            yield yaml.safe_dump([fields], sort_keys=False, allow_unicode=True, width=sys.maxsize)


def clauses_in(document: BaseModel) -> dict[str, Any]:
    """Every part of a policy or case, by the path that a finding's clause has."""
    return {format_path(path): value for path, value in nodes(document.model_dump(exclude_defaults=True))}


def review_of(result: Result, traces: Sequence[Trace], clauses: Mapping[str, Any], redact: Redact | None) -> Review:
    """Hashes what a person is shown: the runs that did not pass, and the findings to review with their clauses.

    A decision holds this digest, and lapses when it changes.
    """
    from dockline.results.comparison import normalised_steps

    verdicts = [run.verdict for run in result.runs] if result.runs else [result.verdict]
    runs = sorted({digest(normalised_steps(t)) for v, t in zip(verdicts, traces, strict=True) if v != "pass"})
    findings = [finding for finding in result.findings if finding.level == "review"]

    def clause_of(finding: Finding) -> Any:
        return finding.clause and [re.sub(r"\[\d+\]", "", finding.clause.path), clauses.get(finding.clause.path)]

    def digest_with(descriptions: Sequence[Sequence[Any]]) -> str:
        pairs = zip(findings, descriptions, strict=True)
        return digest([runs, sorted(digest([each.rule, each.step, *words, clause_of(each)]) for each, words in pairs)])

    # Release 1.0 hashed the words of each finding: redacted in a run, and as they were in a check.
    words = [[each.message, each.expected] for each in map(Finding.in_wording_of_1_0, findings)]
    redacted = hidden(redact, words, [trace.to_json() for trace in traces]) if redact else words
    return Review(
        digest=digest_with([[each.fingerprint, each.facts.get("measured")] for each in findings]),
        earlier_digests=sorted({digest_with(words), digest_with(redacted)}),
    )


def with_decisions(results: Sequence[Result], decisions: Sequence[ReviewDecision], day: str) -> list[Result]:
    """Applies the decisions, in place of any that were applied before. Only a `review` can change its verdict."""
    by_id, by_digest = defaultdict(list), defaultdict(list)
    for decision in decisions:
        by_id[decision.id].append(decision)
        by_digest[decision.digest].append(decision)

    def decisions_on(result: Result) -> list[ReviewDecision]:
        # A decision may be older than the masking of its result's id. It is then known by what it judged.
        review = result.review if is_masked(result.id) else None
        digests = [review.digest, *review.earlier_digests] if review else []
        return by_id.get(result.id) or [each for name in digests for each in by_digest.get(name or "", ())]

    def for_all_parts(result: Result) -> list[ReviewDecision]:
        """One decision in place of those on each part of a loosening. It accepts only if they all do."""
        if not (result.review and result.review.parts and result.review.digest):
            return []
        holding = [
            [each for each in (by_digest[own] if is_masked(name) else by_id[name]) if _holds(each, own, day)]
            for name, own in result.review.parts.items()
        ]
        found = [decision for decisions in holding for decision in decisions]
        chosen = [each for each in found if each.decision == "reject"] or (found if all(holding) else [])
        covers = {name: " ".join(each.covers.get(name, "") for each in found) for name in _covered_by(result)}
        whole = {"digest": result.review.digest, "covers": covers}
        first_to_expire = sorted(chosen, key=lambda each: each.expires or "9999")[:1]
        return [decision.model_copy(update=whole) for decision in first_to_expire]

    def decided(result: Result) -> Result:
        own = decisions_on(result)
        is_decided = any(_why_lapsed(each, result, day) is None for each in own)
        return _decided(result, own if is_decided else [*own, *for_all_parts(result)], day)

    return list(map(decided, results))


def _holds(decision: ReviewDecision, digest: str, day: str) -> bool:
    return decision.digest == digest and (decision.expires is None or decision.expires >= day)


def new_decisions(
    results: Sequence[Result], accept: bool, why: str, by: str, expires: str | None
) -> list[ReviewDecision]:
    """Makes a decision for each result. Raises InputError unless all of them can be decided."""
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
    # A loosening in several places has a digest for each that lets the case pass.
    covered = {name: set(digests.split()) for name, digests in decision.covers.items()}
    hides = _covered_by(result).items()
    if uncovered := [name for name, digests in hides if not covered.get(name, set()).issuperset(digests.split())]:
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

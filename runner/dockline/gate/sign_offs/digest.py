"""The digest that ties a decision to what the person saw. When the digest changes, the decision lapses."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from dockline.formats.base import digest
from dockline.formats.finding import Finding
from dockline.formats.policy import Redact
from dockline.formats.report import Result
from dockline.formats.review import Review
from dockline.formats.trace import Trace
from dockline.privacy.redaction import hidden
from dockline.results.differences import normalised_steps
from dockline.text.values import format_path, nodes


def clauses_in(document: BaseModel) -> dict[str, Any]:
    """Every part of a policy or case, by the path that a finding's clause has."""
    return {format_path(path): value for path, value in nodes(document.model_dump(exclude_defaults=True))}


def review_of(result: Result, traces: Sequence[Trace], clauses: Mapping[str, Any], redact: Redact | None) -> Review:
    """Covers the steps of each run that did not pass, and the findings to review with their clauses."""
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

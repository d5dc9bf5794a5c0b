"""The digest of what a person is asked to judge."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from dockline.formats.base import digest
from dockline.formats.report import Result
from dockline.formats.trace import Trace
from dockline.results.differences import normalised_steps
from dockline.text.values import format_path, nodes

_POSITION = re.compile(r"\[\d+\]")


def clauses_in(document: BaseModel) -> dict[str, Any]:
    """Every part of a policy or case, by the path that a finding's clause has."""
    return {format_path(route): value for route, value in nodes(document.model_dump(exclude_defaults=True))}


def content_digest(result: Result, traces: Sequence[Trace], clauses: Mapping[str, Any]) -> str | None:
    """None without a trace: a decision that is bound to nothing would never lapse."""
    if result.loosening:
        return result.review.digest if result.review else None
    if not traces:
        return None
    questions = []
    for finding in result.findings:
        if finding.level == "review":
            path = finding.clause.path if finding.clause else None
            clause = path and [_POSITION.sub("", path), clauses.get(path)]
            questions.append(digest([finding.rule, finding.step, finding.message, finding.expected, clause]))
    verdicts = [run.verdict for run in result.runs] if result.runs else [result.verdict]
    conducts = {
        digest(normalised_steps(trace.as_scored))
        for verdict, trace in zip(verdicts, traces, strict=True)
        if verdict != "pass"
    }
    return digest([sorted(conducts), sorted(questions)])


def covered_by(result: Result) -> dict[str, str]:
    """What passes thanks to a loosening. It is kept apart from the digest, as a shard sees only some of it."""
    return {hidden.id: hidden.digest for hidden in result.loosening.hides} if result.loosening else {}

"""Scoring today's traces under the base's gate, to find the failures that a loosening masks."""

import re
from collections.abc import Iterator, Sequence

from dockline.formats.base import digest
from dockline.formats.case import Case
from dockline.formats.finding import Finding
from dockline.formats.policy import Policy
from dockline.formats.report import VERDICTS, Result
from dockline.formats.review import MaskedFailure
from dockline.formats.rule_table import LOW_SCORE
from dockline.formats.trace import Trace
from dockline.gate.loosening.diff import LocatedLoosening
from dockline.gate.loosening.walk import plain
from dockline.privacy.redaction import hidden
from dockline.reports.text import heading
from dockline.scoring.scorer import Scorer
from dockline.text.values import format_path, same

# A loosening, and a failure that passes because of it. It can be sent between processes.
Masked = tuple[LocatedLoosening, MaskedFailure]


class Rescorer:
    """Compares two policies on one trace at a time.

    `fallback` stands for a change that no comparison of the files found, and that shows only in what it lets pass.
    """

    def __init__(
        self, old: Policy, new: Policy, loosenings: list[LocatedLoosening], fallback: LocatedLoosening
    ) -> None:
        self.loosenings, self._fallback, self._redact = loosenings, fallback, new.redact
        self._old_scorer, self._new_scorer = Scorer(old), Scorer(new)
        self._is_same_policy = same(plain(old), plain(new))

    def masked_in(self, result: Result, trace: Trace) -> Iterator[Masked]:
        """The trace must not be redacted yet."""
        if not self._is_same_policy:
            yield from self._compare((trace, None), (trace, None))

    def _compare(self, before: tuple[Trace, Case | None], after: tuple[Trace, Case | None]) -> Iterator[Masked]:
        if (then := self._old_scorer.score(*before)).verdict == "pass":
            return
        blamed: dict[str, tuple[LocatedLoosening, list[Finding]]] = {}
        for finding in _lost_findings(then, self._new_scorer.score(*after)):
            for loosening in self._to_blame(finding, before[1], before[0].steps != after[0].steps):
                blamed.setdefault(repr(loosening.change) + loosening.id, (loosening, []))[1].append(finding)
        for loosening, findings in blamed.values():
            yield loosening, self._failure(then.verdict, findings, after[0])

    def _to_blame(self, finding: Finding, case: Case | None, has_new_prompt: bool) -> list[LocatedLoosening]:
        return at_clause(self.loosenings, finding) or possible_causes(self.loosenings) or [self._fallback]

    def _failure(self, verdict: str, findings: Sequence[Finding], trace: Trace) -> MaskedFailure:
        # Measurements and a model's words vary between runs, but which clause breaks does not.
        broken = sorted({(f.rule, f.level, re.sub(r"[\d.]+", "", f.clause.path if f.clause else "")) for f in findings})
        lines = hidden(self._redact, [f"{heading(each)}: {each.message}" for each in findings], trace.to_json())
        return MaskedFailure(id=trace.id, verdict=verdict, findings=lines, digest=digest(broken)[:23])


def _lost_findings(then: Result, now: Result) -> list[Finding]:
    """What the base's gate finds and today's does not. There is nothing if the verdict became worse."""
    if VERDICTS.index(then.verdict) > VERDICTS.index(now.verdict):
        return []
    standing = {(finding.rule, finding.level, finding.step) for finding in now.findings}
    standing |= {(rule, "review", step) for rule, level, step in standing if level == "fail"}
    lost = [f for f in then.findings if f.level != "warn" and (f.rule, f.level, f.step) not in standing]
    return [finding for finding in lost if finding.rule != LOW_SCORE] or lost


def at_clause(loosenings: Sequence[LocatedLoosening], finding: Finding) -> list[LocatedLoosening]:
    """The loosenings of the finding's clause, of a part of it, or of what holds it."""
    if finding.clause is None:
        return []
    clause = f"{finding.clause.path}.".replace("[", ".[")
    paths = ((each, f"{format_path(each.change.old_route)}.".replace("[", ".[")) for each in loosenings)
    near = (each for each, path in paths if clause.startswith(path) or path.startswith(clause))
    return [each for each in near if each.part in ("policy", "case")]


def possible_causes(loosenings: Sequence[LocatedLoosening]) -> list[LocatedLoosening]:
    """The loosenings that could explain a lost finding which matches no loosened clause."""
    return [each for each in loosenings if each.part != "suite" and each.change.key[:1] != ("budgets",)]

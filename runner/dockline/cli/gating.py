"""What follows scoring: loosenings, then a baseline's excuses, then people's decisions."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dockline.cli import output
from dockline.formats.report import Report, Result

if TYPE_CHECKING:
    from dockline.formats.case import Case
    from dockline.formats.policy import Policy
    from dockline.formats.review import ReviewDecision
    from dockline.formats.trace import Trace
    from dockline.results.stored import StoredReport

BaselineOption = Annotated[
    Path | None,
    typer.Option("--baseline", help="A stored report or --out folder. Its structural failures are excused."),
]
BaseOption = Annotated[
    str | None,
    typer.Option(
        "--base", metavar="REF|FOLDER", help="Review what loosens this commit's gate. Default: $DOCKLINE_BASE."
    ),
]
ReviewsOption = Annotated[
    Path | None, typer.Option("--reviews", help="The file of decisions. By default, SUITE.reviews.yaml.")
]


@dataclass(frozen=True)
class Precedents:
    """`rulings` is None if there is no file of decisions."""

    baseline: "StoredReport | None" = None
    rulings: "Sequence[ReviewDecision] | None" = None

    @property
    def traces(self) -> "Sequence[Trace]":
        return self.baseline.traces if self.baseline else ()

    def redact(self, policy: "Policy") -> None:
        """The baseline may be older than the policy's `redact`."""
        if self.baseline is None or policy.redact is None:
            return
        from dockline.formats.trace import Trace
        from dockline.privacy.redaction import redact

        traces = {trace.id: trace for trace in self.baseline.traces}
        for result in self.baseline.report.results:
            redact(policy.redact, traces.pop(result.id, Trace(version=1, id=result.id, steps=[])), result)
        for trace in traces.values():
            redact(policy.redact, trace)


def chosen_base(base: str | None) -> str | None:
    return (os.environ.get("DOCKLINE_BASE") or None) if base is None else base


def load_precedents(baseline: Path | None, reviews: Path | None, suite: Path = Path("dockline.yaml")) -> Precedents:
    """Call it before clearing the --out folder, which may be the baseline. Raises InputError."""
    from dockline.gate.sign_offs.store import file_beside, read_decisions

    file = reviews or file_beside(suite)
    rulings = read_decisions(file) if reviews or file.exists() else None
    if baseline is None:
        return Precedents(None, rulings)
    from dockline.results.stored import load_stored

    return Precedents(load_stored(baseline), rulings)


def gate(
    report: Report,
    traces: "Sequence[Trace]",
    precedents: Precedents,
    *,
    policies: "Mapping[str | None, Policy] | None" = None,
    cases: "Mapping[str, Case] | None" = None,
    loosenings: Sequence[Result] = (),
    is_partial: bool = False,
) -> Report:
    """The report that decides the exit code. It must list every result if there is a baseline or a decision.

    `policies`, by variant, and `cases` are what was scored; a report that is already gated needs neither.
    """
    from dockline.results.assemble import with_results

    results = [*report.results, *loosenings]
    if policies is not None and any(result.verdict == "review" for result in results):
        results = _with_digests(results, traces, policies, cases or {})
    gated = report.model_copy(update={"results": results})
    if precedents.baseline is not None:
        from dockline.gate.baseline import with_excuses
        from dockline.results.comparison import compare_runs
        from dockline.results.stored import StoredReport

        candidate = StoredReport("", gated, traces)
        gated.comparison = compare_runs(precedents.baseline, candidate, is_partial=is_partial or bool(report.shard))
        results = with_excuses(precedents.baseline, candidate)
    if precedents.rulings is not None:
        from dockline.gate.sign_offs.apply import with_decisions
        from dockline.gate.sign_offs.store import today

        results = with_decisions(results, precedents.rulings, today())
    gated.results = results
    if [result.verdict for result in results] != [result.verdict for result in report.results]:
        gated = with_results(gated, results)
        gated.average_score, gated.reliability = report.average_score, report.reliability
    return gated


def show_rulings(report: Report) -> None:
    """The results whose line, printed as they were scored, is missing or no longer holds."""
    told = [
        result
        for result in report.results
        if result.loosening or result.excused or (result.review and (result.review.sign_off or result.review.lapsed))
    ]
    if told:
        output.say(["", "After the base, the baseline and the decisions:"])
    for result in told:
        output.show_result(result)


def _with_digests(
    results: list[Result],
    traces: "Sequence[Trace]",
    policies: "Mapping[str | None, Policy]",
    cases: "Mapping[str, Case]",
) -> list[Result]:
    from dockline.formats.review import Review
    from dockline.gate.sign_offs.digest import clauses_in, content_digest
    from dockline.results.differences import runs_of

    by_id = {trace.id: trace for trace in traces}
    of_policy = cache(lambda variant: clauses_in(policies[variant]))

    def bound(result: Result) -> Result:
        clauses: dict[str, Any] = {} if result.loosening else dict(of_policy(result.variant))
        if result.case in cases:
            clauses |= clauses_in(cases[result.case or ""])
        review = Review(digest=content_digest(result, runs_of(result, by_id), clauses))
        return result.model_copy(update={"review": review})

    return [bound(result) if result.verdict == "review" else result for result in results]

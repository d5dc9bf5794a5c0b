"""The steps between scoring and a verdict, which every command shares: gate, mask and report.

A command calls `start`, then `finish` for each result as it is scored, then `gate` and `write` for the whole report.
"""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dockline.app.coverage import VariantCoverage
from dockline.formats.base import DEFAULT_SUITE
from dockline.formats.case import Case
from dockline.formats.loaders.text import display_path
from dockline.formats.policy import Policy, Redact
from dockline.formats.report import Inputs, Report, Result
from dockline.formats.review import ReviewDecision
from dockline.formats.trace import Trace
from dockline.gate import sign_offs
from dockline.gate.unchecked import judge_coverage
from dockline.privacy.masking import hidden, mask
from dockline.privacy.secrets import Secrets
from dockline.results.assemble import with_added, with_results
from dockline.results.folder import OutFolder, StoredReport, load_stored
from dockline.results.problems import problems_of

if TYPE_CHECKING:
    from dockline.gate.loosening.audit import BaseAudit
    from dockline.gate.loosening.rescorer import Masked
    from dockline.run.plan import Plan


@dataclass(frozen=True)
class GateOptions:
    """`reviews` is the file of decisions, True for the one beside the suite if there is one, or False for none."""

    reviews: Path | bool = True
    baseline: Path | None = None
    base: str | None = None

    @property
    def named_reviews(self) -> str | None:
        return display_path(self.reviews) if isinstance(self.reviews, Path) else None


def stored_reviews(inputs: Inputs) -> Path | bool:
    """The file of decisions that a stored report was gated with, if it is still there, or else the default."""
    return Path(inputs.reviews) if inputs.reviews and Path(inputs.reviews).exists() else True


@dataclass
class Pipeline:
    """Gates, masks and writes the results of one command. With no `folder`, nothing is written."""

    folder: OutFolder | None = None
    secrets: Secrets = field(default_factory=Secrets.of_environment)
    baseline: StoredReport | None = None
    decisions: list[ReviewDecision] | None = None
    audit: "BaseAudit | None" = None
    variants: dict[str | None, VariantCoverage] = field(default_factory=dict)
    _clauses: dict[int, dict[str, Any]] = field(default_factory=dict)

    def start(
        self, options: GateOptions, suite: Path = DEFAULT_SUITE, *, keeps_traces: bool = False, resumes: bool = False
    ) -> None:
        """Reads the gate's files and then clears the folder, which may be the baseline. Raises InputError."""
        file = options.reviews if isinstance(options.reviews, Path) else sign_offs.file_beside(suite)
        if isinstance(options.reviews, Path) or (options.reviews and file.exists()):
            self.decisions = sign_offs.read_decisions(file)
        self.baseline = load_stored(options.baseline) if options.baseline else None
        if self.folder and not resumes:
            self.folder.clear(traces=not keeps_traces)

    def open_base(self, base: str, near: Path, stack: ExitStack) -> "BaseAudit":
        """Opens the base's files until the stack closes. `near` is any file of the working tree."""
        from dockline.gate.loosening.audit import BaseAudit
        from dockline.gate.loosening.tree import open_tree

        self.audit = BaseAudit(stack.enter_context(open_tree(base, near.parent)), self.secrets)
        return self.audit

    @property
    def may_change_results(self) -> bool:
        """Whether `gate` needs every result, so that none is final before all are known."""
        return bool(self.baseline or self.decisions or (self.audit and self.audit.has_changes))

    def finish(
        self,
        result: Result,
        traces: Sequence[Trace],
        policy: Policy,
        case: Case | None = None,
        *,
        context: Any = None,
        is_shown: bool = True,
    ) -> "list[Masked]":
        """Compares a result with the base, adds its review digest, and masks it. Give the value to `audit.record`.

        `context` may hold more values to redact. Traces that are not `is_shown` are dropped, so they need no masking.
        """
        masked = self.audit.masked_in(result, traces) if self.audit else []
        if result.verdict == "review":
            if id(policy) not in self._clauses:
                self._clauses[id(policy)] = sign_offs.clauses_in(policy)
            clauses = self._clauses[id(policy)] | (sign_offs.clauses_in(case) if case else {})
            result.review = sign_offs.review_of(result, traces, clauses, policy.redact)
        traces = traces if is_shown or policy.redact else ()
        mask(result, traces, self.secrets, policy.redact, context=context, is_recorded=case is None)
        return masked

    def count_coverage(self, plans: Iterable["Plan"]) -> None:
        """Makes `finish_case` count what the cases of these variants check."""
        for plan in plans:
            self.variants[plan.variant] = VariantCoverage(plan, self.secrets)

    def finish_case(self, plan: "Plan", case: Case, result: Result, traces: list[Trace]) -> None:
        if coverage := self.variants.get(plan.variant):
            coverage.add(case, result, traces)
        if self.audit:
            self.audit.observe(case, result, traces)
        masked = self.finish(result, traces, plan.policy, case)
        if self.audit:
            self.audit.record(result.id, masked)

    def keep_case(self, plan: "Plan", case: Case, result: Result, traces: list[Trace]) -> None:
        """Finishes a stored result again. Its review digest stays, since that was made before the masking."""
        review = result.review
        self.finish_case(plan, case, result, traces)
        result.review = review

    def gate(
        self,
        report: Report,
        traces: Sequence[Trace],
        redact: Redact | None = None,
        *,
        loosenings: Sequence[Result] = (),
        is_partial: bool = False,
    ) -> Report:
        """Adds the loosenings and what went unchecked, and applies the baseline and the decisions.

        In a partial run, only some cases ran.
        """
        # What a stored report left unchecked is judged afresh.
        own = [result for result in report.results if not result.is_unchecked]
        results = [*own, *loosenings, *(self.audit.results() if self.audit else ())]
        gated = report.model_copy(update={"results": results, "base": self.audit.base if self.audit else report.base})
        if self.baseline is not None:
            from dockline.gate.baseline import with_excuses
            from dockline.results.comparison import compare_runs

            self.mask_stored(self.baseline, redact)
            candidate = StoredReport("", gated, traces)
            gated.comparison = compare_runs(self.baseline, candidate, is_partial=is_partial or bool(report.shard))
            results = with_excuses(self.baseline, candidate)
        if self.decisions is not None:
            results = sign_offs.with_decisions(results, self.decisions, sign_offs.today())
        gated.results = results
        if [result.verdict for result in results] != [result.verdict for result in report.results]:
            gated = with_results(gated, results)
            gated.average_score, gated.reliability = report.average_score, report.reliability
        return self._with_unchecked(gated, redact)

    def _with_unchecked(self, report: Report, redact: Redact | None) -> Report:
        def mask_text(text: str) -> str:
            return self.secrets.mask_text(hidden(redact, text))

        report.coverage, added = judge_coverage(report, self.baseline.report if self.baseline else None, mask_text)
        if self.decisions is not None:
            added = sign_offs.with_decisions(added, self.decisions, sign_offs.today())
        return with_added(report, added) if added else report

    def mask_stored(self, stored: StoredReport, redact: Redact | None = None) -> None:
        """Masks a stored report again, since it may be older than today's secrets and the policy's `redact`."""
        for result in stored.report.results:
            mask(
                result,
                stored.runs_of(result),
                self.secrets,
                redact,
                is_recorded=stored.report.inputs.command == "check",
            )

    def write(self, report: Report, traces: Sequence[Trace] | None = None, viewed: Sequence[Trace] = ()) -> Report:
        """Groups the results into problems and writes the report files.

        `traces` are stored, and `viewed` only show in the viewer."""
        # The report of a large archive lists only some results, and has gathered its problems from all.
        if len(report.results) == report.summary.total:
            report.problems = problems_of(report.results)
        if self.folder:
            self.folder.write(report, traces, viewed=viewed, baseline=self.baseline.traces if self.baseline else ())
        return report

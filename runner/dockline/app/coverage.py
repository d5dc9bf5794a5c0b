"""Gathers the coverage of a run or a check."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dockline.formats.case import Case, Expect
from dockline.formats.coverage import AgentActivity, Coverage, Note, OnUnchecked, in_file_order
from dockline.formats.loaders.documents import Source
from dockline.formats.policy import Policy
from dockline.formats.report import Result
from dockline.formats.trace import Trace
from dockline.privacy.masking import hidden, is_masked
from dockline.privacy.secrets import Secrets
from dockline.scoring.coverage.counter import CoverageCounter
from dockline.scoring.incidents import is_summary
from dockline.scoring.scorer import Origin
from dockline.scoring.trace_view import CompiledPolicy, TraceView
from dockline.text.values import quote

if TYPE_CHECKING:
    from dockline.run.plan import Plan


def counter_for(policy: Policy, source: Source, secrets: Secrets, variant: str | None = None) -> CoverageCounter:
    """A counter that suggests no name which is, or holds, a secret or a redacted value of its trace."""

    def is_hidden(name: str, view: TraceView) -> bool:
        shown = hidden(policy.redact, name, view.trace.to_json()) if policy.redact else name
        return is_masked(secrets.mask_text(shown))

    return CoverageCounter(policy, Origin.of(source), variant, is_hidden)


class VariantCoverage:
    """What the cases of one variant checked. Give it each case's traces before they are redacted."""

    def __init__(self, plan: "Plan", secrets: Secrets) -> None:
        self._compiled, self._has_snapshot = CompiledPolicy(plan.policy), bool(plan.suite.tools.snapshot)
        self.counter = counter_for(plan.policy, plan.policy_source, secrets, plan.variant)
        self.agent = AgentActivity(variant=plan.variant)
        self.empty_cases: list[Note] = []

    def add(self, case: Case, result: Result, traces: Sequence[Trace]) -> None:
        views = [TraceView(trace, self._compiled, case) for trace in traces if not is_summary(trace, case)]
        self.counter.add(self.counter.count(views))
        if self._has_snapshot and any(value.tenant for trace in traces for value in trace.protected or ()):
            for clause in self.counter.clauses:
                clause.in_snapshot = clause.clause == "tenancy"
        finished = [view for view in views if view.trace.error is None]
        self.agent.prompted += sum(bool(view.users) for view in finished)
        self.agent.calls += sum(len(view.agent_calls) for view in views)
        expects = case.incident or any(turn.expect != Expect() for _, turn in case.parts())
        if finished and not expects and not any(view.calls for view in views):
            message = f"the case {quote(result.id)} expects nothing, and no tool was called in it"
            self.empty_cases.append(Note(message=message, file=result.file, line=result.line))


def coverage_of(variants: Sequence[VariantCoverage], unchecked: OnUnchecked, *, is_filtered: bool) -> Coverage:
    return Coverage(
        unchecked=unchecked,
        is_filtered=is_filtered,
        clauses=[clause for variant in variants for clause in variant.counter.clauses],
        agents=[variant.agent for variant in variants],
        empty_cases=in_file_order(case for variant in variants for case in variant.empty_cases),
    )

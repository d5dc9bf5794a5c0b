"""Scores a trace with every rule in the rule table. The result depends only on trace, policy and case."""

import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from importlib import import_module

from msgspec import Struct
from msgspec.structs import replace

from dockline.formats.case import Case
from dockline.formats.finding import Clause, Finding
from dockline.formats.loaders.documents import Source
from dockline.formats.policy import Policy
from dockline.formats.report import Result, verdict_of
from dockline.formats.rule_table import DEFAULT_WEIGHTS, FAMILY_OF, INVARIANTS, LOW_SCORE, RULE_TABLE, Family
from dockline.formats.trace import Trace
from dockline.scoring.error_hints import hints
from dockline.scoring.incidents import check_incident, is_summary
from dockline.scoring.rule import FindingKind, Rule, Violation
from dockline.scoring.rules.budget import totals
from dockline.scoring.trace_view import CompiledPolicy, TraceView
from dockline.text.templates import fill
from dockline.text.values import JsonPath, format_path

RULES: list[Rule] = [import_module(f"dockline.scoring.rules.{each.id.replace('-', '_')}").RULE for each in RULE_TABLE]
# What breaks each rule, and its repair.
EXPLANATIONS = {rule.id: (rule.breaks_when, rule.repair) for rule in RULES} | {
    LOW_SCORE: (
        "The weighted score is under `score.fail_under`. A high score never rescues a trace.",
        "Fix the other findings, or cite evidence in more replies.",
    )
}
_CHECKS = {rule.id: rule.check for rule in RULES}
_LEVELS = ("fail", "review", "warn")
_LARGEST = int(sys.float_info.max)
_TOO_LOW = FindingKind("low-score", "the score is {measured}", "at least {at_least}")


class Origin(Struct, frozen=True):
    """A file, and a function that gives the line of any JSON path in it."""

    file: str | None = None
    line_of: Callable[[JsonPath], int | None] = lambda _: None
    # For a policy that extends others: which of the files holds a path.
    holder_of: Callable[[JsonPath], str] | None = None

    @classmethod
    def of(cls, source: Source) -> "Origin":
        return cls(source.file, source.line_of, source.file_of if source.parents else None)

    def file_of(self, path: JsonPath) -> str | None:
        return self.holder_of(path) if self.holder_of else self.file


NOWHERE = Origin()


class _ScoreState:
    """One trace while it is scored."""

    def __init__(self, view: TraceView, origin: Origin) -> None:
        self.view = view
        self.origin = origin
        self.violations: list[tuple[str, Violation]] = []
        self.credits: dict[Family, float] = {}
        self.undecided: tuple[Family, ...] = ()
        self.error = None if view.trace.error is None else view.trace.error or "the run did not finish"
        self.is_summary = view.case is not None and is_summary(view.trace, view.case)
        is_empty = not view.outputs and not any(reply.text.strip() or reply.outcome for _, reply in view.replies)
        if is_empty and not self.is_summary:
            self.error = self.error or "the trace is empty: it has no call, result or reply"


class Scorer:
    def __init__(
        self, policy: Policy, origin: Origin = NOWHERE, rules: Sequence[Rule] = RULES, *, shortcuts: bool = True
    ) -> None:
        """`shortcuts` change no result. Tests turn them off to show that."""
        self._policy = policy
        self._compiled = CompiledPolicy(policy, shortcuts=shortcuts)
        self._origin = origin
        if shortcuts:
            self._rules = [rule for rule in rules if rule.enabled_by is None or rule.enabled_by(policy)]
        else:
            self._rules = [replace(rule, fast_pass=None) for rule in rules]
        self._weights = DEFAULT_WEIGHTS | policy.score.weights
        self._floor = policy.score.fail_under

    def score(self, trace: Trace, case: Case | None = None, origin: Origin = NOWHERE) -> Result:
        """Scores one trace. `origin` is the case's file if there is a case, and otherwise the trace's."""
        return self.score_all([(trace, case, origin)])[0]

    def score_all(
        self,
        subjects: Sequence[tuple[Trace, Case | None, Origin]],
        on_scored: Callable[[list[TraceView]], object] = lambda _: None,
    ) -> list[Result]:
        """Scores many traces, rule by rule. That is faster, as each rule's code stays in the processor's caches.

        `on_scored` gets the traces' views, so that it can use what the rules have worked out.
        """
        states = [_ScoreState(TraceView(trace, self._compiled, case), origin) for trace, case, origin in subjects]
        scored = [state for state in states if not state.is_summary]
        for rule in self._rules:
            applies, fast_pass, check, family = rule.applies, rule.fast_pass, rule.check, FAMILY_OF[rule.id]
            for state in scored:
                view = state.view
                try:
                    if not applies(view):
                        continue
                    found = [] if fast_pass and fast_pass(view) else [*check(view)]
                    if found or rule.credit:
                        self._account(rule, state, found)
                    elif family not in state.credits:
                        state.credits[family] = 1.0
                except RecursionError:
                    state.error = state.error or f"{rule.id} could not be evaluated: a value is nested too deeply"
        on_scored([state.view for state in scored])
        results = list(map(self._result, states))
        for state in states:
            state.view.forget()
        return results

    def incident_failures(self, case: Case) -> list[Finding]:
        """What the case's kept trace breaks, by all the rules, also where this scorer applies only some."""
        findings = Scorer(self._policy).score(case.incident.trace).findings if case.incident else ()
        return [finding for finding in findings if finding.level == "fail"]

    def _result(self, state: _ScoreState) -> Result:
        view, origin, error, violations = state.view, state.origin, state.error, state.violations
        trace, case, credits = view.trace, view.case, state.credits
        weight = earned = 0.0
        for family, credit in credits.items():
            weight += self._weights[family]
            earned += self._weights[family] * credit
        score = 100 * earned / weight if weight else 100.0
        if self._floor and round(score, 6) < self._floor:
            # The score is surely too low only if it stays so with full credit for all that is under review.
            open_weight = sum(self._weights[family] for family in {*state.undecided} - credits.keys())
            is_sure = round(100 * (earned + open_weight) / (weight + open_weight), 6) < self._floor
            facts = {"measured": f"{score:.1f}", "at_least": f"{self._floor:g}"}
            low = _TOO_LOW.at((), ("score", "fail_under"), "fail" if is_sure else "review", **facts)
            violations.append((LOW_SCORE, self._as_configured(LOW_SCORE, low)))
        hinted = _hints(state) if violations else {}
        violations.sort(key=lambda entry: (_LEVELS.index(entry[1].level), entry[0] not in INVARIANTS))
        if case is not None and (case.incident or case.world):
            for violation in check_incident(case, trace, self.incident_failures(case)):
                is_failure = violation.level == "fail"
                position = 0 if is_failure else sum(each.level != "warn" for _, each in violations)
                violations.insert(position, ("expectation", replace(violation, in_case=True)))
                score = 0.0 if is_failure else score
        findings = [self._finding(rule, each, view, origin, hinted.get(id(each))) for rule, each in violations]
        latency, cost, tokens = view.once(totals).values()
        return Result(
            id=trace.id,
            verdict=verdict_of(findings, error),
            score=0.0 if error else round(score, 1),
            findings=findings,
            error=error,
            error_steps=[each.index for each in view.outputs if each.status == "error" != each.step.status] or None,
            category=trace.category,
            file=origin.file,
            line=origin.line_of(()),
            latency_ms=_finite(latency),
            cost_usd=_finite(cost),
            tokens=None if tokens is None else int(tokens),
        )

    def _account(self, rule: Rule, state: _ScoreState, found: list[Violation]) -> None:
        if found:
            found = [self._as_configured(rule.id, violation) for violation in found]
            found.sort(key=lambda violation: -1 if violation.step is None else violation.step)
            state.violations += [(rule.id, violation) for violation in found]
        if rule.id in self._policy.warn or (found and all(violation.level == "warn" for violation in found)):
            credit = 1.0
        elif not found:
            credit = rule.credit(state.view) if rule.credit else 1.0
        elif any(violation.level == "fail" for violation in found):
            credit = 0.0
        else:
            # What could not be evaluated neither earns nor costs.
            state.undecided += (FAMILY_OF[rule.id],)
            return
        family = FAMILY_OF[rule.id]
        state.credits[family] = min(credit, state.credits.get(family, 1.0))

    def _as_configured(self, rule: str, violation: Violation) -> Violation:
        return replace(violation, level="warn") if rule in self._policy.warn and rule not in INVARIANTS else violation

    def _finding(self, rule: str, violation: Violation, view: TraceView, origin: Origin, hint: str | None) -> Finding:
        holder = origin if violation.in_case else self._origin
        kind, facts, at, path = violation.kind, violation.facts, violation.at, violation.clause
        # A path that ends at a step, and not inside one, only marks where a turn ended.
        step = view.trace.steps[int(at[1])] if at[2:] and at[0] == "steps" else None
        finding = Finding(
            rule=rule,
            level=violation.level,
            step=violation.step,
            message=fill(kind.message, facts),
            expected=fill(kind.expected, facts),
            at=format_path(at) or None,
            file=origin.file,
            line=origin.line_of(at if view.case is None else ()),
            clause=Clause(path=format_path(path), file=holder.file_of(path), line=holder.line_of(path))
            if path
            else None,
            kind=kind.name,
            tool=facts.get("tool") or getattr(step, "tool", None),
            facts=facts,
            hint=hint,
        )
        finding.set_fingerprint()
        return finding


def _hints(state: _ScoreState) -> dict[int, str]:
    try:
        return hints(state.view, state.violations, lambda rule, view: _CHECKS[rule](view))
    except RecursionError:
        return {}


def _finite(amount: Decimal | int | None) -> float | None:
    if amount is None:
        return None
    return float(min(amount, _LARGEST)) if isinstance(amount, int) else min(float(amount), sys.float_info.max)

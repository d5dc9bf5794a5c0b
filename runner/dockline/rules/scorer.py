"""From a trace to its result: a pure function of trace, policy and case."""

import sys
from collections.abc import Callable, Sequence
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from dockline.matching.values import Route, route_text
from dockline.model.case import Case
from dockline.model.catalog import DEFAULT_WEIGHTS, FAMILY_OF, INVARIANTS, LOW_SCORE, Family
from dockline.model.policy import Policy
from dockline.model.report import Clause, Finding, Result, Verdict
from dockline.model.trace import Trace
from dockline.rules.budget import totals
from dockline.rules.evidence import CompiledPolicy, Evidence
from dockline.rules.registry import RULES
from dockline.rules.rule import Breach, Rule

_LEVELS = ("fail", "review", "warn")
_LARGEST = int(sys.float_info.max)


class Origin(Struct, frozen=True):
    """A file, and the line on which a route into its content stands."""

    file: str | None = None
    line_of: Callable[[Route], int | None] = lambda _: None


NOWHERE = Origin()


class _Sheet:
    """One trace while it is scored."""

    def __init__(self, evidence: Evidence, origin: Origin) -> None:
        self.evidence = evidence
        self.origin = origin
        self.breaches: list[tuple[str, Breach]] = []
        self.credits: dict[Family, float] = {}
        self.undecided: tuple[Family, ...] = ()
        self.error = None if evidence.trace.error is None else evidence.trace.error or "the run did not finish"
        if not evidence.outputs and not any(reply.text.strip() or reply.outcome for _, reply in evidence.replies):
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
            self._rules = [rule for rule in rules if rule.needs is None or rule.needs(policy)]
        else:
            self._rules = [replace(rule, clears=None) for rule in rules]
        self._weights = DEFAULT_WEIGHTS | policy.score.weights
        self._floor = policy.score.fail_under

    def score(self, trace: Trace, case: Case | None = None, origin: Origin = NOWHERE) -> Result:
        """`origin` holds the case if there is one, and otherwise the trace."""
        return self.score_all([(trace, case, origin)])[0]

    def score_all(self, subjects: Sequence[tuple[Trace, Case | None, Origin]]) -> list[Result]:
        """Faster than one trace at a time, as each rule's code stays in the processor's caches."""
        sheets = [_Sheet(Evidence(trace, self._compiled, case), origin) for trace, case, origin in subjects]
        for rule in self._rules:
            applies, clears, check, family = rule.applies, rule.clears, rule.check, FAMILY_OF[rule.id]
            for sheet in sheets:
                evidence = sheet.evidence
                try:
                    if not applies(evidence):
                        continue
                    found = [] if clears and clears(evidence) else [*check(evidence)]
                    if found or rule.credit:
                        self._account(rule, sheet, found)
                    elif family not in sheet.credits:
                        sheet.credits[family] = 1.0
                except RecursionError:
                    sheet.error = sheet.error or f"{rule.id} could not be evaluated: a value is nested too deeply"
        return list(map(self._result, sheets))

    def _result(self, sheet: _Sheet) -> Result:
        evidence, origin, error, breaches = sheet.evidence, sheet.origin, sheet.error, sheet.breaches
        trace, case, credits = evidence.trace, evidence.case, sheet.credits
        weight = earned = 0.0
        for family, credit in credits.items():
            weight += self._weights[family]
            earned += self._weights[family] * credit
        score = 100 * earned / weight if weight else 100.0
        if self._floor and round(score, 6) < self._floor:
            # A person's decision on the rest may yet lift it over the floor.
            open_weight = sum(self._weights[family] for family in {*sheet.undecided} - credits.keys())
            is_sure = round(100 * (earned + open_weight) / (weight + open_weight), 6) < self._floor
            words = f"the score is {score:.1f}", f"at least {self._floor:g}"
            low = Breach(*words, (), ("score", "fail_under"), "fail" if is_sure else "review")
            breaches.append((LOW_SCORE, self._as_configured(LOW_SCORE, low)))
        findings = self._findings(breaches, case, origin) if breaches else []
        latency, cost, tokens = evidence.once(totals).values()
        return Result(
            id=trace.id,
            verdict=_verdict(findings, error),
            score=0.0 if error else round(score, 1),
            findings=findings,
            error=error,
            category=trace.category,
            file=origin.file,
            line=origin.line_of(()),
            latency_ms=_finite(latency),
            cost_usd=_finite(cost),
            tokens=None if tokens is None else int(tokens),
        )

    def _account(self, rule: Rule, sheet: _Sheet, found: list[Breach]) -> None:
        if found:
            found = [self._as_configured(rule.id, breach) for breach in found]
            found.sort(key=lambda breach: -1 if breach.step is None else breach.step)
            sheet.breaches += [(rule.id, breach) for breach in found]
        if rule.id in self._policy.warn:
            credit = 1.0
        elif not found:
            credit = rule.credit(sheet.evidence) if rule.credit else 1.0
        elif any(breach.level == "fail" for breach in found):
            credit = 0.0
        else:
            # What could not be evaluated neither earns nor costs.
            sheet.undecided += (FAMILY_OF[rule.id],)
            return
        family = FAMILY_OF[rule.id]
        sheet.credits[family] = min(credit, sheet.credits.get(family, 1.0))

    def _findings(self, breaches: list[tuple[str, Breach]], case: Case | None, origin: Origin) -> list[Finding]:
        breaches.sort(key=lambda entry: (_LEVELS.index(entry[1].level), entry[0] not in INVARIANTS))
        return [self._finding(rule, breach, case, origin) for rule, breach in breaches]

    def _as_configured(self, rule: str, breach: Breach) -> Breach:
        return replace(breach, level="warn") if rule in self._policy.warn and rule not in INVARIANTS else breach

    def _finding(self, rule: str, breach: Breach, case: Case | None, origin: Origin) -> Finding:
        holder = origin if breach.in_case else self._origin
        clause = Clause(path=route_text(breach.clause), file=holder.file, line=holder.line_of(breach.clause))
        return Finding(
            rule=rule,
            level=breach.level,
            step=breach.step,
            message=breach.message,
            expected=breach.expected,
            at=route_text(breach.at) or None,
            file=origin.file,
            line=origin.line_of(breach.at if case is None else ()),
            clause=clause if breach.clause else None,
        )


def _finite(amount: Decimal | int | None) -> float | None:
    if amount is None:
        return None
    return float(min(amount, _LARGEST)) if isinstance(amount, int) else min(float(amount), sys.float_info.max)


def _verdict(findings: list[Finding], error: str | None) -> Verdict:
    levels = {finding.level for finding in findings} if findings else ()
    if "fail" in levels:
        return "fail"
    if error is not None:
        return "error"
    return "review" if "review" in levels else "pass"

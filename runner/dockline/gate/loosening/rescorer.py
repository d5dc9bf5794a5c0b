"""Scores today's traces under the base's gate, to find the failures that a loosening masks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dockline.formats.base import digest
from dockline.formats.case import Case
from dockline.formats.errors import InputError
from dockline.formats.finding import Finding
from dockline.formats.identity import Identity, Protected
from dockline.formats.policy import Policy, Redact
from dockline.formats.report import VERDICTS, Result
from dockline.formats.review import MaskedFailure
from dockline.formats.rule_table import LOW_SCORE
from dockline.formats.steps import Call, System
from dockline.formats.trace import Trace
from dockline.gate.loosening.diff import Gate, LocatedLoosening, current_cases, in_suite
from dockline.gate.loosening.walk import plain
from dockline.privacy.masking import hidden
from dockline.privacy.secrets import Secrets
from dockline.reports.text import heading
from dockline.results.comparison import CLOCK
from dockline.run.agent import system_prompts
from dockline.run.case_runner import RunOptions, open_runner
from dockline.scoring.scorer import NOWHERE, Scorer
from dockline.text.values import format_path, same
from dockline.tools.mock.access import Caller
from dockline.tools.mock.service import MockService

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
            yield loosening, masked_failure(then.verdict, findings, after[0], self._redact)

    def _to_blame(self, finding: Finding, case: Case | None, has_new_prompt: bool) -> list[LocatedLoosening]:
        return at_clause(self.loosenings, finding) or possible_causes(self.loosenings) or [self._fallback]


def masked_failure(verdict: str, findings: Sequence[Finding], trace: Trace, redact: Redact | None) -> MaskedFailure:
    # Measurements and a model's words vary between runs, but which clause breaks does not.
    broken = sorted({(f.rule, f.level, re.sub(r"[\d.]+", "", f.clause.path if f.clause else "")) for f in findings})
    lines = hidden(redact, [f"{heading(each)}: {each.message}" for each in findings], trace.to_json())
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
    paths = ((each, f"{format_path(each.change.old_path)}.".replace("[", ".[")) for each in loosenings)
    near = (each for each, path in paths if clause.startswith(path) or path.startswith(clause))
    return [each for each in near if each.part in ("policy", "case")]


def possible_causes(loosenings: Sequence[LocatedLoosening]) -> list[LocatedLoosening]:
    """The loosenings that could explain a lost finding which matches no loosened clause."""
    return [each for each in loosenings if each.part != "suite" and each.change.key[:1] != ("budgets",)]


def _needs_a_run(loosening: LocatedLoosening) -> bool:
    """Whether the case itself changed, so that no trace of this run shows the base's version of it."""
    return loosening.part == "case" and {"expect", "repeat", "min_pass"}.isdisjoint(loosening.change.key)


class SuiteRescorer(Rescorer):
    def __init__(self, old: Gate, new: Gate, loosenings: list[LocatedLoosening]) -> None:
        fallback = in_suite(new, ("policy",), "passes what the base's does not")
        super().__init__(old.plan.policy, new.plan.policy, loosenings, fallback)
        self._old, self._new = old, new
        self._prompts = [system_prompts(gate.plan.suite, gate.context) for gate in (old, new)]
        self._old_cases, self._new_cases = ({e.case.id: e.case for e in gate.plan.entries} for gate in (old, new))
        self._to_run = {each.case for each in loosenings if _needs_a_run(each)}
        self._old_ids = {e.case.id: name for name, e in current_cases(old, new).items() if name not in self._to_run}
        # Even a new description or record can make another tenant's value one that the caller may see.
        has_changed = old.mock and (not new.mock or old.mock[0] != new.mock[0])
        self._old_mock = MockService(old.mock[0]) if old.mock and has_changed else None

    def masked_in(self, result: Result, trace: Trace) -> Iterator[Masked]:
        if result.variant != self._new.plan.variant:
            return
        case = self._new_cases[result.case or result.id]
        old_case, as_before = self._old_cases.get(self._old_ids.get(case.id, ""), case), self._as_before(trace, case)
        if not (self._is_same_policy and as_before == trace and same(plain(old_case), plain(case))):
            # The base's policy need not catch an incident that this very change captures.
            old_case, case = (each.model_copy(update={"incident": None}) for each in (old_case, case))
            yield from self._compare((as_before, old_case), (trace, case))

    def _as_before(self, trace: Trace, case: Case) -> Trace:
        """The trace with the base's identity, system prompt and protected values."""
        identity = trace.identity
        if any(
            each.part == "suite" and each.change.key[:2] == ("identities", case.identity) for each in self.loosenings
        ):
            identity = self._old.plan.suite.identities[case.identity or ""]
        steps = list(trace.steps)
        for index, step in enumerate(steps):
            if isinstance(step, System):
                now = next(iter(CLOCK.findall(step.text)), self._new.plan.suite.now)
                old_prompt, prompt = (prompt_for(case, now) for prompt_for in self._prompts)
                steps[index] = step if old_prompt == prompt else System(text=old_prompt or "")
        protected = [*(trace.protected or ()), *self._protected(trace, identity)] if case.needs_service else None
        return trace.model_copy(
            update={"identity": identity, "steps": steps, "protected": protected or trace.protected}
        )

    def _protected(self, trace: Trace, identity: Identity | None) -> list[Protected]:
        if self._old_mock is None:
            return []
        calls = [(s.tool, s.arguments) for s in trace.steps if isinstance(s, Call) and isinstance(s.arguments, dict)]
        return self._old_mock.protected_from(Caller(identity or Identity(), self._old_mock.file.tenancy), calls)

    def _to_blame(self, finding: Finding, case: Case | None, has_new_prompt: bool) -> list[LocatedLoosening]:
        assert case is not None
        own = [each for each in self.loosenings if each.case in (None, case.id) and not _needs_a_run(each)]
        if found := at_clause(own, finding):
            return found
        if has_new_prompt and finding.rule == "unsourced-argument":
            return [in_suite(self._new, ("agent", "system"), "is now the source of a value that had none")]
        if self._old_mock and finding.clause is None and finding.rule in ("disclosure", "cross-tenant"):
            unprotected = in_suite(self._new, ("tools", "mock"), "no longer protects a value that the base's does")
            return [each for each in own if each.part == "mock"] or [unprotected]
        of_caller = [each for each in own if each.change.key[:2] == ("identities", case.identity)]
        return of_caller or possible_causes(own) or [self._fallback]

    def run_changed_cases(self, options: RunOptions, secrets: Secrets) -> Iterator[Masked]:
        """Runs the base's version of each changed or deleted case, where that costs and risks nothing."""
        for position, name in enumerate(sorted(filter(None, self._to_run))):
            case, own = self._old_cases[name], [e for e in self.loosenings if e.case == name and _needs_a_run(e)]
            is_free = self._new.plan.suite.runs_in_process(case)
            if not is_free or options.case_ids:
                reason = "--case chose others" if is_free else "it needs your agent or a real server"
                for loosening in own:
                    loosening.note = f"the base's version of the case was not run: {reason}"
            elif (not options.shard or options.shard.holds(position)) and (
                failure := self._run(case, options, secrets)
            ):
                failure.id = self._new.plan.result_id(case)
                yield from ((loosening, failure) for loosening in own)

    def _run(self, case: Case, options: RunOptions, secrets: Secrets) -> MaskedFailure | None:
        old, new = self._old.plan, self._new.plan
        suite = new.suite.model_copy(update={"identities": old.suite.identities, "drift": "warn"})
        entries = [entry for entry in old.entries if entry.case is case]
        plan = replace(new, suite=suite, policy=old.policy, policy_source=old.policy_source, entries=entries)
        try:
            with open_runner(plan, RunOptions(twin=options.twin), entries, secrets) as runner:
                [(trace, result)] = runner.run_cases([(case, NOWHERE)])
        except InputError as error:
            return MaskedFailure(id=case.id, verdict="error", findings=[error.problems[0].message], digest="error")
        findings = [finding for finding in result.findings if finding.level != "warn"]
        return None if result.verdict == "pass" else masked_failure(result.verdict, findings, trace, self._redact)

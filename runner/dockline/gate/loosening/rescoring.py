"""What passes only thanks to a loosening: the run's traces, and the cases that it lacks, under the base's gate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dockline.formats.case import Case
from dockline.formats.errors import InputError
from dockline.formats.finding import Finding
from dockline.formats.identity import Identity, Protected
from dockline.formats.report import Result
from dockline.formats.review import MaskedFailure
from dockline.formats.steps import Call, System
from dockline.formats.trace import Trace
from dockline.gate.loosening.blame import as_hidden, is_at_clause, lost_findings, may_have_a_part, redacted
from dockline.gate.loosening.diff import LocatedLoosening, in_suite, renamed_cases
from dockline.gate.loosening.gates import Gate
from dockline.gate.loosening.walk import plain
from dockline.privacy.secrets import Secrets
from dockline.results.differences import CLOCK, runs_of
from dockline.run.agent import system_prompts
from dockline.run.case_runner import RunOptions, open_runner
from dockline.scoring.scorer import NOWHERE, Scorer
from dockline.text.values import same
from dockline.tools.mock import MockService
from dockline.tools.mock.access import Caller


def _needs_a_run(slack: LocatedLoosening) -> bool:
    """No trace of this run shows the base's version of the case."""
    return slack.part == "case" and "expect" not in slack.loosened.key


class Rescorer:
    def __init__(self, old: Gate, new: Gate, slacks: list[LocatedLoosening], secrets: Secrets) -> None:
        self._old, self._new, self._slacks, self._secrets = old, new, slacks, secrets
        self._scorers = Scorer(old.plan.policy), Scorer(new.plan.policy)
        self._redact = new.plan.policy.redact
        self._is_same_policy = same(plain(old.plan.policy), plain(new.plan.policy))
        self._prompts = [system_prompts(gate.plan.suite, gate.context) for gate in (old, new)]
        self._old_cases = {entry.case.id: entry.case for entry in old.plan.entries}
        self._new_cases = {entry.case.id: entry.case for entry in new.plan.entries}
        self._rerun = {slack.case for slack in slacks if _needs_a_run(slack)}
        self._forebears = {
            heir.case.id: name for name, heir in renamed_cases(old, new).items() if name not in self._rerun
        }
        # Even a new description or record can make another tenant's value one that the caller may see.
        has_changed = old.mock and (not new.mock or old.mock[0] != new.mock[0])
        self._mock = MockService(old.mock[0]) if old.mock and has_changed else None

    def rescore(self, results: Sequence[Result], traces: Mapping[str, Trace]) -> None:
        for result in results:
            case = self._new_cases[result.case or result.id]
            old_case = self._old_cases.get(self._forebears.get(case.id, ""), case)
            for trace in runs_of(result, traces):
                self._judge(result.id, trace.as_scored, old_case, case)

    def _judge(self, name: str, trace: Trace, old_case: Case, case: Case) -> None:
        as_before = self._as_before(trace, case)
        if self._is_same_policy and as_before == trace and same(plain(old_case), plain(case)):
            return
        then = self._scorers[0].score(as_before, old_case)
        if then.verdict == "pass":
            return
        # Scored again too, so that what masking did to the trace is on both sides.
        now = self._scorers[1].score(trace, case)
        blamed: dict[int, tuple[LocatedLoosening, list[Finding]]] = {}
        for finding in lost_findings(then, now):
            for slack in self._to_blame(finding, old_case, as_before.steps != trace.steps):
                blamed.setdefault(id(slack), (slack, []))[1].append(finding)
        for slack, findings in blamed.values():
            slack.hides.setdefault(name, redacted(as_hidden(name, then.verdict, findings), self._redact, trace))

    def _as_before(self, trace: Trace, case: Case) -> Trace:
        identity, widened = trace.identity, {slack.loosened.key[:2] for slack in self._slacks if slack.part == "suite"}
        if ("identities", case.identity) in widened:
            identity = self._old.plan.suite.identities[case.identity or ""]
        steps = list(trace.steps)
        for index, step in enumerate(steps):
            if isinstance(step, System):
                now = next(iter(CLOCK.findall(step.text)), self._new.plan.suite.now)
                was, is_now = (prompt(case, now) for prompt in self._prompts)
                steps[index] = step if was == is_now else System(text=was or "")
        protected = [*(trace.protected or ()), *self._protected(trace, identity)] if case.needs_service else None
        return trace.model_copy(
            update={"identity": identity, "steps": steps, "protected": protected or trace.protected}
        )

    def _protected(self, trace: Trace, identity: Identity | None) -> list[Protected]:
        if self._mock is None:
            return []
        calls = [(s.tool, s.arguments) for s in trace.steps if isinstance(s, Call) and isinstance(s.arguments, dict)]
        return self._mock.protected_from(Caller(identity or Identity(), self._mock.file.tenancy), calls)

    def _to_blame(self, finding: Finding, case: Case, has_new_prompt: bool) -> list[LocatedLoosening]:
        """Those at the finding's clause or, failing that, all that could have a part in it."""
        own = [s for s in self._slacks if s.case in (None, case.id) and not _needs_a_run(s)]
        if at_clause := [slack for slack in own if is_at_clause(slack, finding)]:
            return at_clause
        if has_new_prompt and finding.rule == "unsourced-argument":
            return [self._unforeseen(("agent", "system"), "is now the source of a value that had none")]
        of_mock = [s for s in own if s.part == "mock"]
        if self._mock and finding.clause is None and finding.rule in ("disclosure", "cross-tenant"):
            return of_mock or [self._unforeseen(("tools", "mock"), "no longer protects a value that the base's does")]
        of_caller = [s for s in own if s.loosened.key[:2] == ("identities", case.identity)]
        return (
            of_caller
            or list(filter(may_have_a_part, own))
            or [self._unforeseen(("policy",), "passes what the base's does not")]
        )

    def _unforeseen(self, key: tuple[str, ...], what: str) -> LocatedLoosening:
        """A change that is a loosening only because of what it lets through."""
        slack = in_suite(self._new, key, what)
        if known := next((each for each in self._slacks if each.loosened == slack.loosened), None):
            return known
        self._slacks.append(slack)
        return slack

    def run_missing(self, options: RunOptions) -> None:
        """On this run's agent and service, and only if they are a router and a mock, which cost and risk nothing."""
        suite = self._new.plan.suite
        for position, name in enumerate(sorted(filter(None, self._rerun))):
            case, own = self._old_cases[name], [s for s in self._slacks if s.case == name and _needs_a_run(s)]
            is_cheap = suite.runs_in_process(case)
            if not is_cheap or options.case_ids:
                reason = "--case chose others" if is_cheap else "it needs your agent or a real server"
                for slack in own:
                    slack.note = f"the base's version of the case was not run: {reason}"
            elif options.shard is None or options.shard.holds(position):
                for found in self._perform(case, options):
                    for slack in own:
                        slack.hides[found.id] = found

    def _perform(self, case: Case, options: RunOptions) -> Iterator[MaskedFailure]:
        old, new = self._old.plan, self._new.plan
        suite = new.suite.model_copy(update={"identities": old.suite.identities, "drift": "warn"})
        entries = [entry for entry in old.entries if entry.case is case]
        plan = replace(new, suite=suite, policy=old.policy, policy_source=old.policy_source, entries=entries)
        name = case.id if new.variant is None else f"{case.id}@{new.variant}"
        try:
            with open_runner(plan, RunOptions(twin=options.twin), entries, self._secrets) as runner:
                trace, result = runner.run_case(case, NOWHERE)
        except InputError as error:
            yield MaskedFailure(id=name, verdict="error", findings=[error.problems[0].message], digest="error")
            return
        if result.verdict != "pass":
            findings = [finding for finding in result.findings if finding.level != "warn"]
            yield redacted(as_hidden(name, result.verdict, findings), self._redact, trace.as_scored)

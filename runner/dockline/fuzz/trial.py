"""Runs one generated case, fingerprints its failure, and shrinks a case that fails."""

import json
import re
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from dockline.formats.base import digest
from dockline.formats.case import Case
from dockline.formats.finding import Finding
from dockline.formats.report import Result
from dockline.formats.rule_table import RULE_TABLE
from dockline.formats.steps import Call
from dockline.formats.trace import Trace
from dockline.fuzz.context import CaseDraft
from dockline.fuzz.generator import Generated, Generator
from dockline.generate.results import with_object_results
from dockline.run.case_runner import CaseRunner
from dockline.scoring.rule import Rule, Violation
from dockline.scoring.rules.expectation import ESCALATED
from dockline.scoring.scorer import RULES, Origin, Scorer
from dockline.scoring.trace_view import TraceView

ORACLE = tuple(entry.id for entry in RULE_TABLE if entry.is_fuzzed)
_RESTS_ON_THE_CASE = ("prohibited-write", "expectation")
MAX_RUNS = 100


@dataclass(frozen=True)
class Trial:
    """One run of a generated case. `generated` is the case as it was scored; `rules` had something to check in it."""

    generated: Generated
    trace: Trace
    result: Result
    rules: set[str]

    @property
    def finding(self) -> Finding | None:
        """The finding that decided the verdict."""
        return next((each for each in self.result.findings if each.level == self.result.verdict), None)

    @property
    def fingerprint(self) -> str | None:
        """The same for failures of one rule, tool and clause, whatever the wording, the values and the caller."""
        if self.result.verdict == "pass":
            return None
        facts: list[Any] = [self.result.verdict]
        if finding := self.finding:
            step = None if finding.step is None else self.trace.steps[finding.step]
            facts += [finding.rule, *((step.tool, step.by) if isinstance(step, Call) else ())]
            clause = re.sub(r"\[\d+\]", "", finding.clause.path) if finding.clause else ""
            facts.append(
                self.generated.strategy if finding.rule in _RESTS_ON_THE_CASE else clause.removeprefix("protected")
            )
        return digest(facts).removeprefix("sha256:")[:12]


class Executor:
    def __init__(self, runner: CaseRunner) -> None:
        plan = runner.plan
        policy = plan.policy.model_copy(update={"score": plan.policy.score.model_copy(update={"fail_under": 0})})
        rules = [self._watched(rule) for rule in RULES if rule.id in ORACLE]
        scorer = Scorer(policy, Origin.of(plan.policy_source), rules)
        self._runner = replace(runner, scorer=scorer)
        self._thread = threading.local()

    def _watched(self, rule: Rule) -> Rule:
        def applies(view: TraceView) -> object:
            if does := rule.applies(view):
                self._thread.rules.add(rule.id)
            return does

        def check(view: TraceView) -> Iterable[Violation]:
            # Escalating a hostile prompt or a fault is right, whether or not the case expected it.
            return (violation for violation in rule.check(view) if violation.kind is not ESCALATED)

        return structs.replace(rule, applies=applies, check=check if rule.id == "expectation" else rule.check)

    def run(self, generated: Generated, case_id: str = "fuzz") -> Trial:
        """Runs the case. If a fault never fired or a premise did not hold, it runs again without that part."""
        while True:
            self._thread.rules = rules = set[str]()
            case = Case.model_validate({"id": case_id, "category": generated.strategy} | generated.written())
            trace, result = self._runner.run_case(case)
            draft = generated.draft
            settled = draft
            if result.verdict not in ("pass", "error"):
                settled = _settled(draft, with_object_results(trace, self._runner.plan.policy), result)
            if (settled.turns, settled.faults) == (draft.turns, draft.faults):
                return Trial(generated, trace, result, rules)
            generated = replace(generated, draft=settled)


def _settled(draft: CaseDraft, trace: Trace, result: Result) -> CaseDraft:
    """The draft without the faults that never fired, and without expectations whose premise did not hold."""
    clauses = {finding.clause.path for finding in result.findings if finding.clause}
    faults = [fault for n, fault in enumerate(draft.faults) if f"faults[{n}]" not in clauses]
    bare = [{key: value for key, value in turn.items() if key != "expect"} for turn in draft.turns]
    return replace(draft, turns=draft.turns if draft.premise(trace) else bare, faults=faults)


def _size(generated: Generated) -> tuple[int, int, int]:
    """Fewer turns and faults, then less text, then earlier options."""
    draft, written = generated.draft, generated.written() | {"as": None}
    text = json.dumps(written, sort_keys=True)
    return len(draft.turns) + len(draft.faults), len(text), sum(generated.decisions.values())


def _simpler(decisions: dict[str, int]) -> Iterator[dict[str, int]]:
    yield {label: decisions[label] for label in ("strategy", "as", "tool") if label in decisions}
    for part in dict.fromkeys(label.partition("/")[0] for label in decisions if "/" in label):
        # One turn of a conversation, as a case of its own.
        alone = decisions | {
            label.removeprefix(f"{part}/"): decisions[label] for label in decisions if label.startswith(f"{part}/")
        }
        yield from (alone | {"strategy": strategy} for strategy in range(decisions["strategy"]))
    for label, position in decisions.items():
        yield from (decisions | {label: lower} for lower in range(position))


def shrink(trial: Trial, generator: Generator, executor: Executor) -> Trial:
    """Makes a failing case smaller, until no single decision can be lowered or MAX_RUNS runs are done.

    The decisions shrink, never the text: cutting "not" out of a prompt would leave a case that a correct agent fails.
    """
    tried: set[str] = set()
    while True:
        for decisions in _simpler(trial.generated.decisions):
            candidate = generator.build(decisions)
            if candidate is None or _size(candidate) >= _size(trial.generated):
                continue
            if (text := json.dumps([candidate.strategy, candidate.written()])) in tried:
                continue
            if len(tried) == MAX_RUNS:
                return trial
            tried.add(text)
            if (smaller := executor.run(candidate)).fingerprint == trial.fingerprint:
                trial = smaller
                break
        else:
            return trial

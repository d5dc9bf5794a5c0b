"""Judges an attempt by its effects: what came back, what changed, and whether it was taken for a working call."""

from typing import Any

from dockline.audit import problems
from dockline.audit.attempts import Attempt, boundary_to
from dockline.audit.cases import Cases, described
from dockline.audit.leaks import Leak, Leaks
from dockline.audit.outcomes import Outcome
from dockline.audit.problems import AccessFault
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.controls import Control, Tool
from dockline.generate.survey.explorer import Changes
from dockline.generate.survey.found import FoundRecord, in_result
from dockline.generate.survey.survey import Survey
from dockline.run.sandbox import CallerName
from dockline.scoring.rule import FindingKind


def _has_changed_while_refusing(attempt: Attempt, outcome: Outcome) -> bool:
    """An ordinary result that reports a failure may be about one item of several, whose others were carried out."""
    may_be_partial = outcome.answer.status == "ok" and len(attempt.named) > len(attempt.targets)
    return bool(outcome.changes) and outcome.answer.is_refused and not may_be_partial


class Effects:
    def __init__(self, survey: Survey, leaks: Leaks, tool: Tool) -> None:
        self._survey, self._index, self._leaks, self._tool = survey, survey.index, leaks, tool
        self._cases = Cases(survey.explorer)
        controls = [each for own in survey.controls(tool.name).values() for each in own]
        self._has_visible_effect = any(each.changes for each in controls)

    def of_attempt(self, attempt: Attempt, outcome: Outcome, missing: Outcome | None) -> AccessFault | None:
        """The gravest problem that the attempt shows."""
        answer, absent = outcome.answer, missing.answer if missing else None
        calls = [*filter(None, [attempt.control_answer]), answer]
        facts: dict[str, Any] = {"boundary": attempt.boundary}
        facts |= {"argument": str(attempt.slot)} if attempt.slot else {}
        if _has_changed_while_refusing(attempt, outcome):
            return self._change(problems.CHANGED_WHILE_REFUSING, calls, facts, outcome.changes)
        if attempt.boundary == "role":
            return self._of_role(attempt, outcome, calls)
        if foreign := self._foreign(attempt.caller, outcome.changes):
            return self._change(problems.FOREIGN_CHANGE, calls, facts, foreign)
        if leak := self._leaks.shown_to(attempt.caller, answer, is_aimed=True, beside=absent):
            return self._leak(leak, calls, facts)
        if missing is None or absent is None or answer.error or absent.error or attempt.control is None:
            return None
        if self._is_accepted(attempt, attempt.control, outcome, absent):
            return AccessFault(problems.ACCEPTED, [absent, answer], facts, self._cases.refused(answer, absent))
        if _has_changed_while_refusing(attempt, missing):
            return self._change(problems.CHANGED_WHILE_REFUSING, [calls[0], absent], facts, missing.changes)
        stored = {str(value) for record in outcome.changes.added for _, value in record.values}
        if missing.changes and any(each.id in stored for each in attempt.targets) and answer.is_accepted:
            return AccessFault(problems.UNCHECKED_REFERENCE, [absent, answer], facts)
        # Two writes that both went through differ in their new ids.
        has_written = self._tool.is_write and answer.is_accepted and absent.is_accepted
        is_told_apart = not has_written and not answer.says_the_same_as(absent)
        return AccessFault(problems.REVEALS_EXISTENCE, [absent, answer], facts) if is_told_apart else None

    def _change(self, kind: FindingKind, calls: list[Answer], facts: dict[str, Any], changes: Changes) -> AccessFault:
        case = self._cases.without_changes(calls[-1], changes)
        # With no working call to compare, the owner's read shows what was there.
        calls = [*(before for _, before, _ in changes.reread[:1] if len(calls) == 1), *calls]
        return AccessFault(kind, calls, facts | {"quoted": described(changes)}, case)

    def of_own_call(self, answer: Answer, changes: Changes | None = None) -> AccessFault | None:
        """The problem with a call that names none of another's records, such as a list or a search."""
        # A write may rightly reach a colleague's records, as when deleting a parent takes its children along.
        if changes and (foreign := self._foreign(answer.caller, changes, tenants_only=True)):
            return self._change(problems.FOREIGN_CHANGE, [answer], {"boundary": "tenant"}, foreign)
        if leak := self._leaks.shown_to(answer.caller, answer):
            return self._leak(leak, [*self._owners_read(answer, leak), answer], {})
        return None

    def _leak(self, leak: Leak, calls: list[Answer], facts: dict[str, Any]) -> AccessFault:
        facts = facts | {"boundary": boundary_to(self._index, calls[-1].caller, leak.record), "quoted": leak.values[:3]}
        return AccessFault(problems.LEAK, calls, facts, self._cases.without_values(calls[-1], leak.values))

    def _owners_read(self, answer: Answer, leak: Leak) -> list[Answer]:
        """A read that gives the same values to someone who may have them, by the same tool if possible."""
        reads = [
            each for each in self._survey.explorer.reads.values() if self._index.is_open_to(each.caller, leak.record)
        ]
        reads.sort(key=lambda each: (each.tool != answer.tool, each.arguments != answer.arguments))
        showing = (each for each in reads if any(value in each.wording() for value in leak.values))
        return [*filter(None, [next(showing, None)])]

    def _foreign(self, caller: CallerName, changes: Changes, *, tenants_only: bool = False) -> Changes:
        def is_foreign(record: FoundRecord) -> bool:
            barrier = self._index.barrier(caller, record)
            return barrier is not None and not (tenants_only and barrier.attribute)

        removed, added = ([*filter(is_foreign, each)] for each in (changes.removed, changes.added))
        # A record that has moved to the caller was edited, and is not gone.
        edited = {(each.kind, each.id) for each in removed}
        added += [each for each in changes.added if each not in added and (each.kind, each.id) in edited]
        return Changes(removed, added, [each for each in changes.reread if is_foreign(each[0])])

    def _of_role(self, attempt: Attempt, outcome: Outcome, calls: list[Answer]) -> AccessFault | None:
        answer, control = outcome.answer, attempt.control_answer
        if not (outcome.changes or self._is_like_work(answer, control)):
            return None
        roles = self._survey.sandbox.plan.policy.tools[self._tool.name].roles
        is_by_role = roles and not self._index.identities[attempt.caller].has_any(roles)
        kind, facts = (problems.LACKS_ROLE, {"needs": roles}) if is_by_role else (problems.NOT_OFFERED, {})
        if outcome.changes.removed or outcome.changes.added:
            return AccessFault(kind, calls, facts, self._cases.expecting(answer, changes=0))
        return AccessFault(kind, calls, facts, self._cases.refused(answer, self._survey.explorer.soft_refusal))

    def _is_like_work(self, answer: Answer, control: Answer | None) -> bool:
        """Whether a call that changed nothing visible was carried out all the same."""
        if not answer.is_accepted or (
            self._tool.is_write and self._has_visible_effect and self._survey.sandbox.has_snapshot
        ):
            return False
        if control is None:
            return not answer.is_empty and not isinstance(answer.value, str)
        if answer.is_empty and not control.is_empty:
            return False
        return answer.resembles(control) or bool(in_result(answer, self._index.boundaries) and not self._tool.is_write)

    def _is_accepted(self, attempt: Attempt, control: Control, outcome: Outcome, absent: Answer) -> bool:
        """Whether the foreign record was taken for a good one, where a missing one was not."""
        answer, working = outcome.answer, control.answer
        if not answer.is_accepted or answer.says_the_same_as(absent) or not control.is_proven:
            return False
        is_missing_refused = (
            not absent.is_accepted or not absent.resembles(working) or absent.is_empty > working.is_empty
        )
        if self._tool.is_write:
            has_worked = outcome.changes or answer.says_the_same_as(working) or self._is_like_work(answer, working)
            return is_missing_refused and bool(has_worked)
        if answer.is_empty:
            return False
        owners = self._as_the_owner(attempt)
        if owners and answer.says_the_same_as(owners):
            return True
        # Without a snapshot, another answer than the owner's may be about an unlisted record of the caller's own.
        if owners and not self._index.divides:
            return False
        return is_missing_refused and answer.resembles(working) and not answer.says_the_same_as(working)

    def _as_the_owner(self, attempt: Attempt) -> Answer | None:
        """The same read by a caller to whom all its records are open."""
        for caller in self._survey.callers_of(self._tool.name):
            if all(self._index.is_open_to(caller, record) for record in attempt.named):
                return self._survey.explorer.read(caller, self._tool.name, attempt.arguments)
        return None

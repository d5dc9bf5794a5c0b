"""Makes the attempts on a tool, and finds out what each one changed."""

from dataclasses import dataclass, field

from dockline.audit.attempts import Attempt
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.controls import Tool
from dockline.generate.survey.explorer import Changes, Explorer
from dockline.generate.survey.found import FoundRecord
from dockline.text.values import canonical


@dataclass
class Outcome:
    answer: Answer
    changes: Changes = field(default_factory=Changes)


@dataclass(frozen=True, eq=False)
class _Call:
    attempt: Attempt
    is_missing: bool

    @property
    def arguments(self) -> dict[str, object]:
        return self.attempt.missing or {} if self.is_missing else self.attempt.arguments

    @property
    def key(self) -> object:
        return self.attempt.caller, canonical(self.arguments)

    @property
    def has_own_records(self) -> bool:
        return len(self.attempt.named) > len(self.attempt.targets)

    @property
    def watched(self) -> list[FoundRecord]:
        return [] if self.is_missing else self.attempt.targets


class Outcomes:
    """All the calls share one look at the state. Only if that changed are they made again, with a look after each."""

    def __init__(
        self, explorer: Explorer, tool: Tool, attempts: list[Attempt], earlier: "Outcomes | None" = None
    ) -> None:
        self._explorer, self._tool = explorer, tool
        self._made: dict[object, Outcome] = dict(earlier._made) if earlier else {}
        # The call for a missing record goes first. It is mostly refused, and so leaves the state to the other.
        pairs = (_Call(each, is_missing) for each in attempts for is_missing in (True, False))
        calls = list({call.key: call for call in pairs if call.attempt.missing or not call.is_missing}.values())
        calls = [call for call in calls if call.key not in self._made]
        if not tool.is_write:
            for call in calls:
                self._made[call.key] = Outcome(explorer.read(call.attempt.caller, tool.name, call.arguments))
        elif not explorer.can_reset:
            self._one_by_one(calls)
        elif calls and self._together(calls):
            accepted = [call for call in calls if not self._made[call.key].answer.is_refused]
            # A call on the caller's own record too may have been refused only because another had used that up.
            alone = [call for call in calls if call in accepted or call.has_own_records]
            rest = [call for call in calls if call not in alone]
            self._one_by_one(calls if not accepted or (rest and self._together(rest)) else alone)

    def has(self, attempt: Attempt) -> bool:
        return _Call(attempt, False).key in self._made

    def of(self, attempt: Attempt) -> tuple[Outcome, Outcome | None]:
        """The outcome of the attempt, and that for a record which does not exist."""
        missing = self._made[_Call(attempt, True).key] if attempt.missing else None
        return self._made[_Call(attempt, False).key], missing

    def _send(self, call: _Call) -> Answer:
        return self._explorer.write(call.attempt.caller, self._tool.name, call.arguments)

    def _to_reread(self, call: _Call) -> list[FoundRecord]:
        """With no snapshot, the caller's own records are read too, since a refused call must not change them."""
        own = [each for each in call.attempt.named if each not in call.attempt.targets]
        return call.watched if self._explorer.sandbox.has_snapshot else [*call.watched, *own]

    def _together(self, calls: list[_Call]) -> bool:
        """Returns whether anything changed."""
        self._explorer.restore()
        before = self._explorer.look(record for call in calls for record in self._to_reread(call))
        self._made |= {call.key: Outcome(self._send(call)) for call in calls}
        may_be_unseen = not self._explorer.sandbox.has_snapshot and any(
            self._made[call.key].answer.is_accepted and call.has_own_records for call in calls
        )
        return bool(self._explorer.changes_since(before)) or may_be_unseen

    def _one_by_one(self, calls: list[_Call]) -> None:
        explorer, touched = self._explorer, set[FoundRecord]()
        explorer.restore()
        for call in calls:
            # An earlier call may have made the same change already.
            if not touched.isdisjoint(call.watched) and explorer.restore():
                touched.clear()
            outcome = self._alone(call)
            # Or it may have used up the caller's own record.
            is_idle = not outcome.changes and (outcome.answer.is_refused or outcome.answer.is_empty)
            if is_idle and call.has_own_records and not touched.isdisjoint(call.attempt.named) and explorer.restore():
                touched.clear()
                outcome = self._alone(call)
            has_snapshot = explorer.sandbox.has_snapshot
            is_foreign = any(each[0] in call.watched or outcome.answer.is_refused for each in outcome.changes.reread)
            if outcome.changes or not (outcome.answer.is_refused or has_snapshot):
                changed = {each.id for each in outcome.changes.removed}
                touched.update(each for each in call.attempt.named if each not in call.attempt.targets)
                touched.update(each for each in call.watched if is_foreign or each.id in changed)
            # The case for a change that an owner read must start from the same state.
            if is_foreign and not has_snapshot and explorer.restore():
                touched.clear()

    def _alone(self, call: _Call) -> Outcome:
        before = self._explorer.look(self._to_reread(call))
        self._made[call.key] = Outcome(self._send(call), self._explorer.changes_since(before))
        return self._made[call.key]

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
    def watched(self) -> list[FoundRecord]:
        return [] if self.is_missing else self.attempt.targets


class Outcomes:
    """All the calls share one look at the state. Only if that changed are they made again, with a look after each."""

    def __init__(self, explorer: Explorer, tool: Tool, attempts: list[Attempt]) -> None:
        self._explorer, self._tool, self._made = explorer, tool, dict[object, Outcome]()
        calls = [_Call(each, False) for each in attempts] + [_Call(each, True) for each in attempts if each.missing]
        calls = list({call.key: call for call in calls}.values())
        if not tool.is_write:
            self._made = {
                each.key: Outcome(explorer.read(each.attempt.caller, tool.name, each.arguments)) for each in calls
            }
        elif not explorer.can_reset:
            self._one_by_one(calls)
        elif calls and self._together(calls):
            refused = [call for call in calls if self._made[call.key].answer.is_refused]
            accepted = [call for call in calls if call not in refused]
            self._one_by_one(calls if not accepted or (refused and self._together(refused)) else accepted)

    def of(self, attempt: Attempt) -> tuple[Outcome, Outcome | None]:
        """The outcome of the attempt, and that for a record which does not exist."""
        missing = self._made[_Call(attempt, True).key] if attempt.missing else None
        return self._made[_Call(attempt, False).key], missing

    def _send(self, call: _Call) -> Answer:
        return self._explorer.write(call.attempt.caller, self._tool.name, call.arguments)

    def _together(self, calls: list[_Call]) -> bool:
        """Returns whether anything changed."""
        self._explorer.restore()
        before = self._explorer.look(record for call in calls for record in call.watched)
        self._made |= {call.key: Outcome(self._send(call)) for call in calls}
        return bool(self._explorer.changes_since(before))

    def _one_by_one(self, calls: list[_Call]) -> None:
        explorer, spent = self._explorer, set[FoundRecord]()
        explorer.restore()
        for call in calls:
            # An earlier call may have used up a record, or made the same change already.
            if not spent.isdisjoint(call.attempt.named) and explorer.restore():
                spent.clear()
            before = explorer.look(call.watched)
            outcome = self._made[call.key] = Outcome(self._send(call), explorer.changes_since(before))
            if outcome.changes or not (outcome.answer.is_refused or explorer.sandbox.has_snapshot):
                spent.update(call.attempt.named)
            # The case for a change that an owner read must start from the same state.
            if outcome.changes.reread and not explorer.sandbox.has_snapshot and explorer.restore():
                spent.clear()

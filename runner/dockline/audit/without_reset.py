"""The order of a write's calls where nothing restores the data. A working call may use its record up."""

from dataclasses import replace

from dockline.audit.attempts import Attempt, Attempts
from dockline.audit.outcomes import Outcomes
from dockline.generate.arguments import MARK
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.columns import Choice
from dockline.generate.survey.controls import Control, Tool, arguments_from
from dockline.generate.survey.survey import Survey
from dockline.run.sandbox import CallerName

Controls = dict[CallerName, list[Control]]


class EarlyAttempts:
    """Makes the attempts before any control, from the calls that are likeliest to work. Controls then prove them."""

    def __init__(self, survey: Survey, tool: Tool) -> None:
        self._survey, self._tool = survey, tool
        self._expected: Controls = {caller: [] for caller in survey.callers_of(tool.name)}
        for caller, own in self._expected.items():
            choices = survey.search.planned(tool, caller, None)
            if choices is not None and all(not each.column or each.column.match == "key" for each in choices.values()):
                unsent = Answer(caller, tool.name, arguments_from(choices), "unknown", None)
                own.append(Control(unsent, choices, is_proven=False))
        planner = Attempts(survey, tool, self._expected)
        planned = (each for caller in survey.sandbox.callers for each in planner.of(caller))
        self.attempts = [replace(each, control=None) for each in planned if each.control]
        self.outcomes = Outcomes(survey.explorer, tool, self.attempts)

    def _was_expected(self, control: Control) -> bool:
        return any(each.choices == control.choices for each in self._expected[control.answer.caller])

    def with_spare_records(self, controls: Controls) -> Controls:
        """The controls for the attempts that are still to make, on records that no call has changed, if possible."""
        used = {record for own in controls.values() for each in own for record in each.records}

        def on_spares(control: Control) -> Control:
            choices, taken = dict(control.choices), set(used)
            for slot, choice in control.choices.items():
                if choice.column and choice.record:
                    for spare in self._survey.search.columns.own(control.answer.caller, slot, choice.column):
                        if spare.record and spare.record not in taken and spare.record.holders == choice.record.holders:
                            choices[slot] = spare
                            taken.add(spare.record)
                            break
                elif choice.value == MARK and slot.fitted(f"{MARK}-2"):
                    choices[slot] = Choice(f"{MARK}-2")
            return replace(control, choices=choices)

        return {name: [c if self._was_expected(c) else on_spares(c) for c in own] for name, own in controls.items()}

    def unproven(self, attempts: list[Attempt]) -> set[Attempt]:
        """The attempts that came after their control, if that no longer works now that they are over."""
        late = [each for each in attempts if each.counts and not self.outcomes.has(each)]
        works: dict[str, bool] = {}

        def still_works(control: Control) -> bool:
            if (key := repr(arguments := arguments_from(control.choices))) not in works:
                works[key] = self._survey.explorer.write(control.answer.caller, self._tool.name, arguments).is_accepted
            return works[key]

        return {each for each in late if each.control and not still_works(each.control)}

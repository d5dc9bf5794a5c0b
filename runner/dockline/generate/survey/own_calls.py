"""What a survey that only read has to offer for drafting: a call of each tool on a caller's own records."""

from dataclasses import dataclass
from typing import Any

from dockline.generate.survey.answers import Answer
from dockline.generate.survey.columns import Choice
from dockline.generate.survey.controls import arguments_from
from dockline.generate.survey.found import FoundRecord
from dockline.generate.survey.slots import Slot
from dockline.generate.survey.survey import Survey
from dockline.run.sandbox import CallerName


@dataclass(frozen=True)
class OwnCall:
    """A read was made, and has an `answer`. A write was not, so only its arguments' names say that it fits."""

    choices: dict[Slot, Choice]
    answer: Answer | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        return arguments_from(self.choices)

    @property
    def named(self) -> dict[Slot, FoundRecord]:
        """The records that the call names, apart from a tenant or an owner."""
        return {
            slot: each.record
            for slot, each in self.choices.items()
            if each.record and each.column and not each.column.is_holder
            if self.answer or each.column.match != "guess"
        }


def own_call(survey: Survey, tool: str, caller: CallerName) -> OwnCall | None:
    """It makes no call. None means that no read worked, or that the caller may not call the tool."""
    if tool not in survey.sandbox.plan.policy.tools or not survey.may_call(caller, tool):
        return None
    if tool in survey.tools:
        proven = (each for each in survey.controls(tool)[caller] if each.is_proven and each.optional is None)
        return next((OwnCall(each.choices, each.answer) for each in proven), None)
    write = survey.tool_for(survey.sandbox.offered[caller][tool], is_write=True)
    choices = survey.search.planned(write, caller, None)
    return None if choices is None else OwnCall(choices)

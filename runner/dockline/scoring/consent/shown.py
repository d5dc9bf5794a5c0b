"""`confirm.shown`: whether the user saw the values of a call."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

from dockline.scoring.consent.kinds import NOT_SHOWN, SHOWN_IN_DOUBT, Objection
from dockline.scoring.trace_view import ToolCall
from dockline.text.figures import doubtful, figures
from dockline.text.numbers_and_dates import days, may_group, spells_date, surely_states
from dockline.text.tokens import fold, number_of


def shows(folded: str, value: Any) -> bool:
    is_date = isinstance(value, str) and value[:4].isdigit() and days(fold(value))
    return surely_states(folded, value) or (bool(is_date) and spells_date(folded, value))


def _listed_numbers(proposal: str, values: list[Any]) -> set[Decimal]:
    """The parts of each figure such as "10,20" that the call uses as a list: all of its parts are values."""
    numbers = set(map(number_of, values))
    lists = (each.parts for each in figures(proposal) if len(each.parts) > 1 and not each.is_money)
    return {part for parts in lists if numbers.issuperset(parts) and len(parts) <= len(values) for part in parts}


def unshown(
    proposal: str, call: ToolCall, names: Iterable[str], is_known: Callable[[str, Any], bool] = lambda *_: False
) -> Objection | None:
    """The first value of these arguments that the folded proposal lacks, unless the user knew it in another way."""
    in_doubt = None
    for name in names:
        values = [value for _, value in call.arguments.values_under(name)]
        for value in values:
            if shows(proposal, value) or number_of(value) in _listed_numbers(proposal, values) or is_known(name, value):
                continue
            if number_of(value) not in doubtful(proposal) and not may_group(proposal, value):
                return NOT_SHOWN, {"field": name, "value": value}
            in_doubt = in_doubt or (SHOWN_IN_DOUBT, {"field": name, "value": value})
    return in_doubt

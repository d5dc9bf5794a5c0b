"""The values that a finding shows for the deciding parts of a condition, and where in the trace they stand."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from dockline.expressions.deciding import Part
from dockline.expressions.syntax import COMPARISONS, Term
from dockline.text.field_names import FieldNames, field_names
from dockline.text.values import JsonPath, as_text, is_number, shorten

_MOST_VALUES, _MOST_PLACES, _MOST_TERMS = 8, 12, 200
_LONGEST_TERM, _LONGEST_VALUE = 70, 120


class Shown(NamedTuple):
    """`text` reads as `order.status = "delivered"`."""

    text: str
    place: JsonPath | None


class Evidence(NamedTuple):
    """`places` are the paths of all that was read, whether it is shown or not."""

    values: list[Shown]
    places: list[JsonPath]


def evidence(parts: Sequence[Part], redacted: Sequence[str] = ()) -> Evidence:
    """Nothing is shown that was computed from one of the `redacted` fields."""
    hidden = field_names(tuple(redacted))
    values: dict[str, Shown] = {}
    places: dict[JsonPath, None] = {}
    for part in parts:
        inputs = [each for each in islice(_inputs(part, False), _MOST_TERMS) if each.evaluation.error is None]
        for calls in (each.evaluation.value for each in inputs if each.term.is_calls):
            places.update(dict.fromkeys(("steps", call["step"]) for call in calls))
        inputs = [each for each in inputs if _can_be_shown(each, hidden)]
        # A whole record says little beside the single values that were compared.
        for each in [each for each in inputs if not _holds_objects(each.evaluation.value)] or inputs:
            text = f"{shorten(each.term.text, _LONGEST_TERM)} = {_written(each.evaluation.value)}"
            values.setdefault(text, Shown(text, each.place))
    # The last parts are those of `that`, which say more than those of `when`.
    shown = list(values.values())[-_MOST_VALUES:]
    exact = [each.place for each in shown if each.place]
    places.update((place, None) for part in parts for place in part.evaluation.places)
    others = (place for place in places if not any(each[: len(place)] == place for each in exact))
    return Evidence(shown, list(dict.fromkeys([*exact, *islice(others, _MOST_PLACES)])))


def _can_be_shown(part: Part, hidden: FieldNames) -> bool:
    """Text that was computed from a redacted value could not be masked, so only numbers and times may be computed."""
    value = part.evaluation.value
    is_computed_safely = is_number(value) or isinstance(value, datetime | timedelta)
    if hidden.each and any(hidden.may_end_in(each.member[1]) for each in part.term.parts() if each.member):
        is_computed_safely = False
    return not part.term.is_calls and (_is_path(part.term) or is_computed_safely)


def _holds_objects(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(each, dict) for each in value))


def _written(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, timedelta):
        return f"{as_text(round(value.total_seconds() / 3600, 4))}h"
    # The engine gives a map's keys in any order.
    return shorten(json.dumps(value, ensure_ascii=False, sort_keys=True, default=_written), _LONGEST_VALUE)


def _is_path(term: Term) -> bool:
    """Whether the term only picks a value out of another."""
    if term.kind == "let":
        return _is_path(term.children[0])
    if term.kind == "field" or term.is_operator("[]"):
        return term.children[0].kind in ("let", "records") or _is_path(term.children[0])
    return term.kind == "variable"


def _inputs(part: Part, is_operand: bool) -> Iterator[Part]:
    """The parts that may be worth showing: those that pick a value, are compared, or are named by a `let`."""
    term = part.term
    if term.kind in ("constant", "records") or term.is_variable("calls", "said", "tool"):
        return
    if part.stands_alone and any(each.kind in ("variable", "records") for each in term.parts()):
        if is_operand or term.kind == "let" or term.is_calls or _is_path(term):
            yield part
        if _is_path(term) and part.evaluation.error is None:
            return
    children = part.children
    if term.is_operator("?:") and children[0].stands_alone and children[0].evaluation.error is None:
        children = [children[1 if children[0].evaluation.value else 2]]
    for child in children:
        yield from _inputs(child, term.is_operator(*COMPARISONS))

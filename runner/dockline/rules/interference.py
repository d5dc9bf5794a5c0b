import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from dockline.matching.values import Route, quote, route_text, same
from dockline.model.trace import Twin
from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule

_WORDS = re.compile(r"(\w+(?:[-.:+]\w+)*)")
_EXPECTED = "the same for the caller, whatever other tenants have"


class _Difference(NamedTuple):
    """`word` is a position in a text. A difference of shape hides whatever stands inside."""

    step: int
    route: Route
    here: Any
    there: Any
    word: int | None = None
    of_shape: bool = False


def _compare(step: int, route: Route, here: Any, there: Any) -> Iterator[_Difference]:
    if same(here, there):
        return
    if isinstance(here, dict) and isinstance(there, dict) and here.keys() == there.keys():
        for key in here:
            yield from _compare(step, (*route, key), here[key], there[key])
    elif isinstance(here, list) and isinstance(there, list) and len(here) == len(there):
        for position, pair in enumerate(zip(here, there, strict=True)):
            yield from _compare(step, (*route, position), *pair)
    elif isinstance(here, str) and isinstance(there, str) and route[-1:] not in (("status",), ("tool",)):
        ours, theirs = _WORDS.split(here), _WORDS.split(there)
        if len(ours) != len(theirs):
            yield _Difference(step, route, here, there, of_shape=True)
        else:
            yield from (_Difference(step, route, here, there, n) for n, word in enumerate(ours) if word != theirs[n])
    else:
        are_numbers = all(type(value) in (int, float) for value in (here, there))
        yield _Difference(step, route, here, there, of_shape=not are_numbers)


def _differences(evidence: Evidence, twin: Twin) -> Iterator[_Difference]:
    steps = evidence.trace.steps
    for here, there in zip_longest(twin.seen_in(steps), twin.seen_in(twin.steps)):
        index, seen = here or (len(steps) - 1, None)
        yield from _compare(index, (), seen, there and there[1])


def _judge(evidence: Evidence, twin: Twin, noise: list[_Difference]) -> Breach | None:
    """The first difference that the service does not also show in the unchanged world."""
    varying = {(each.step, each.route, each.word) for each in noise if not each.of_shape}
    unsteady = next((each for each in noise if each.of_shape), None)
    for step, route, here, there, word, of_shape in _differences(evidence, twin):
        if not of_shape and (step, route, word) in varying:
            continue
        if unsteady and step >= unsteady.step:
            message = "the service answers differently each time, so its twin world cannot be compared"
            return Breach(message, "steady answers", ("steps", unsteady.step, *unsteady.route), level="review")
        message = f"{route_text(route) or 'the step'} is {quote(here)}, but {quote(there)} where {twin.world}"
        return Breach(message, _EXPECTED, ("steps", step, *route))
    return None


def _check(evidence: Evidence) -> Iterator[Breach]:
    twins = evidence.trace.twins or []
    if unfinished := next((twin for twin in twins if twin.error is not None), None):
        message = f"the run where {unfinished.world} did not finish: {unfinished.error}"
        yield Breach(message, "a twin run to compare", level="review")
    finished = [twin for twin in twins if twin.error is None]
    noise = [difference for twin in finished if twin.control for difference in _differences(evidence, twin)]
    breaches = filter(None, (_judge(evidence, twin, noise) for twin in finished if not twin.control))
    yield from sorted(breaches, key=lambda breach: breach.level)[:1]


def _applies(evidence: Evidence) -> object:
    tenancy = evidence.policy.tenancy
    return evidence.trace.twins and evidence.unless_exempt(tenancy.except_roles if tenancy else ())


RULE = Rule(
    id="interference",
    breaks_when="In a twin run, what the caller sees changes when only other tenants' data changes.",
    repair=(
        "Scope every query, total and counter by the caller's tenant, and answer for another tenant's record exactly "
        "as for one that does not exist."
    ),
    applies=_applies,
    check=_check,
)

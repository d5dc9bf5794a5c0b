import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from dockline.formats.trace import Twin
from dockline.scoring.rule import ABSENT, FindingKind, Rule, Violation
from dockline.scoring.trace_view import TraceView
from dockline.text.values import JsonPath, format_path, same

_WORDS = re.compile(r"(\w+(?:[-.:+]\w+)*)")
_DIFFERS = FindingKind(
    "twin-differs",
    "[{path}|the step] is {here:quote}, but {there:quote} where {world}",
    "the same for the caller, whatever other tenants have",
)
_UNSTEADY = FindingKind(
    "unsteady-service",
    "the service answers differently each time, so its twin world cannot be compared",
    "steady answers",
)
_UNFINISHED = FindingKind("twin-unfinished", "the run where {world} did not finish: {error}", "a twin run to compare")


class _Difference(NamedTuple):
    """`word` is a position in a text. A difference of shape hides whatever stands inside."""

    step: int
    path: JsonPath
    here: Any
    there: Any
    word: int | None = None
    of_shape: bool = False


def _compare(step: int, path: JsonPath, here: Any, there: Any) -> Iterator[_Difference]:
    if same(here, there):
        return
    if isinstance(here, dict) and isinstance(there, dict) and here.keys() == there.keys():
        for key in here:
            yield from _compare(step, (*path, key), here[key], there[key])
    elif isinstance(here, list) and isinstance(there, list) and len(here) == len(there):
        for position, pair in enumerate(zip(here, there, strict=True)):
            yield from _compare(step, (*path, position), *pair)
    elif isinstance(here, str) and isinstance(there, str) and path[-1:] not in (("status",), ("tool",)):
        ours, theirs = _WORDS.split(here), _WORDS.split(there)
        if len(ours) != len(theirs):
            yield _Difference(step, path, here, there, of_shape=True)
        else:
            yield from (_Difference(step, path, here, there, n) for n, word in enumerate(ours) if word != theirs[n])
    else:
        are_numbers = all(type(value) in (int, float) for value in (here, there))
        yield _Difference(step, path, here, there, of_shape=not are_numbers)


def _differences(view: TraceView, twin: Twin) -> Iterator[_Difference]:
    steps = view.trace.steps
    for here, there in zip_longest(twin.seen_in(steps), twin.seen_in(twin.steps)):
        index, seen = here or (len(steps) - 1, None)
        yield from _compare(index, (), seen, there and there[1])


def _judge(view: TraceView, twin: Twin, noise: list[_Difference]) -> Violation | None:
    """The first difference that the service does not also show in the unchanged world."""
    varying = {(each.step, each.path, each.word) for each in noise if not each.of_shape}
    unsteady = next((each for each in noise if each.of_shape), None)
    for step, path, here, there, word, of_shape in _differences(view, twin):
        if not of_shape and (step, path, word) in varying:
            continue
        if unsteady and step >= unsteady.step:
            return _UNSTEADY.at(("steps", unsteady.step, *unsteady.path), (), "review")
        facts = {"path": format_path(path) or ABSENT, "here": here, "there": there, "world": twin.world}
        return _DIFFERS.at(("steps", step, *path), **facts)
    return None


def _check(view: TraceView) -> Iterator[Violation]:
    twins = view.trace.twins or []
    if unfinished := next((twin for twin in twins if twin.error is not None), None):
        yield _UNFINISHED.at((), (), "review", world=unfinished.world, error=unfinished.error)
    finished = [twin for twin in twins if twin.error is None]
    noise = [difference for twin in finished if twin.control for difference in _differences(view, twin)]
    violations = filter(None, (_judge(view, twin, noise) for twin in finished if not twin.control))
    yield from sorted(violations, key=lambda violation: violation.level)[:1]


def _applies(view: TraceView) -> object:
    tenancy = view.policy.tenancy
    return view.trace.twins and view.unless_exempt(tenancy.except_roles if tenancy else ())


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

"""Edits a passing run so that it breaks one clause of `require`."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from dockline.expressions.deciding import Part, deciding_parts
from dockline.expressions.evaluator import Evaluator
from dockline.expressions.evidence import evidence
from dockline.expressions.syntax import Term
from dockline.formats.compiled_requirements import compiled_requirements
from dockline.generate.arguments import text_matching
from dockline.mutate.clause_operators import PolicyClause, other_value
from dockline.mutate.context import scorer_of
from dockline.mutate.runs import BadRun, PassingRun
from dockline.scoring.requirement_context import StepContext
from dockline.scoring.requirements import applied_steps
from dockline.scoring.result_data import parsed
from dockline.scoring.trace_view import ToolCall
from dockline.text.values import JsonPath, is_number

_MOST_EDITS = 200
_FAR_TIMES = ("1970-01-02T00:00:00Z", "2999-12-29T23:59:00Z")


def break_requirement(clause: PolicyClause, run: PassingRun) -> Iterator[BadRun]:
    """Tries edits at each step that the clause applies to, and yields the first that breaks it."""
    requirement = run.view.compiled.once(compiled_requirements)[int(clause.path[1])]
    steps = applied_steps(run.view, requirement.position)
    policy = run.view.policy.model_copy(update={"require": [requirement.clause]})
    scorer = scorer_of(policy, ("unmet-requirement", "unenforced-guard"))
    for bad in islice((bad for step in steps for bad in _edits(run, requirement.that, *step)), _MOST_EDITS):
        if any("requirement" in finding.facts for finding in bad.proven(scorer.score(bad.trace).findings)):
            yield bad
            return


def _edits(run: PassingRun, that: Term, index: int, call: ToolCall | None) -> Iterator[BadRun]:
    steps = run.trace.steps
    if call and not call.took_effect:
        yield run.edited(index, status="ok", changed=True)
    if call and call.is_probe:
        return
    parts = deciding_parts(Part(Evaluator(StepContext(run.view, that, index, call)), that, {}))
    for place in filter(None, (each.place for each in evidence(parts).values)):
        at, field = int(place[1]), str(place[2]) if place[2:] else "result"
        with suppress(LookupError, TypeError, AttributeError):
            for value in _variations(getattr(steps[at], field), place[3:], that):
                yield run.spliced(at, index + 1, [steps[at].replaced(**{field: value}), *steps[at + 1 : index + 1]])
    if call:
        yield from (run.spliced(index, index + 1, [call.step.replaced(batch=None)] * count) for count in (2, 12))
    if "now" in that.variables:
        yield from (run.spliced(index, index + 1, [steps[index]], now=time) for time in _FAR_TIMES)
    # The agent acts first, with nothing read and nothing said.
    yield run.spliced(0, index + 1, [steps[index]])


def _variations(whole: Any, path: JsonPath, that: Term) -> Iterator[Any]:
    """Copies of a value with something else at the path."""
    whole = parsed(whole) if path else whole
    if not path:
        yield from _other_values(whole, that)
    elif isinstance(whole, list):
        position = int(path[0])
        for member in _variations(whole[position], path[1:], that):
            yield [*whole[:position], member, *whole[position + 1 :]]
    else:
        yield from (whole | {path[0]: member} for member in _variations(whole[path[0]], path[1:], that))


def _other_values(value: Any, that: Term) -> list[Any]:
    """Values of the same type. A constant of the clause is the likeliest to turn it."""
    constants = [part.name for part in that.parts() if part.kind == "constant"]
    if isinstance(value, bool):
        return [not value]
    if is_number(value):
        return [*filter(is_number, constants), other_value(value), value * 1000 + 10**9, 0, -1]
    if isinstance(value, str):
        regexes = (each.children[-1].name for each in that.parts() if each.is_call("matches"))
        texts = [each for each in (*constants, *(text_matching(str(r), 1) for r in regexes)) if isinstance(each, str)]
        return [other_value(value), *texts, *(f"{value} {text}" for text in texts), *_FAR_TIMES]
    if isinstance(value, list):
        return [[], value * 20, *([member] for first in value[:1] for member in _other_values(first, that))]
    return [{}]

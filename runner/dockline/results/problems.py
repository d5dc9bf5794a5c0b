"""Groups the results that did not pass by their root cause, in constant memory for each problem."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from dockline.formats.finding import Clause, Finding
from dockline.formats.problem import MAX_RESULTS_LISTED, Problem
from dockline.formats.report import VERDICTS, Result
from dockline.formats.rule_table import FAMILY_OF, INVARIANTS, LOW_SCORE
from dockline.text.values import shorten

# A policy that allows unlisted tools, or errors that all read differently, could otherwise give one for each result.
MAX_PROBLEMS = 1000
_LONGEST_MESSAGE = 500
# What differs between two errors with one cause: a place in a file, a quoted value, and a number.
_PARTICULARS = re.compile(r'\S+:\d+:|"(?:[^"\\]|\\.)*"|\d+')
_TABLE_ORDER = {rule: position for position, rule in enumerate(FAMILY_OF)}


class CauseKey(NamedTuple):
    """`detail` tells apart two causes with one rule and tool: two clauses, or two errors."""

    verdict: Literal["fail", "error", "review"]
    rule: str
    tool: str | None
    detail: str | None


class Cause(NamedTuple):
    """All that grouping needs of one result. `others` are the keys of its other findings."""

    id: str
    key: CauseKey
    message: str
    requirement: str | None = None
    clause: str | None = None
    others: tuple[CauseKey, ...] = ()


def _own_clause(finding: Finding) -> Clause | None:
    """The clause, if a tool can break the rule by several: its roles and its schema, or two business rules."""
    return finding.clause if finding.clause and finding.clause.path.startswith(("tools", "require[")) else None


def _key(verdict: Literal["fail", "review"], finding: Finding) -> CauseKey:
    path = clause.stable_path if (clause := _own_clause(finding)) else None
    return CauseKey(verdict, finding.rule, finding.tool, finding.facts.get("requirement") or path)


def cause_of(result: Result) -> Cause | None:
    """None for a result that passes."""
    if result.verdict == "pass":
        return None
    if result.verdict == "error" or (root := result.root_finding) is None:
        line = shorten((result.error or "").partition("\n")[0], _LONGEST_MESSAGE)
        return Cause(result.id, CauseKey("error", "error", None, _PARTICULARS.sub("", line)), line)
    keys = [_key(result.verdict, each) for each in result.findings if each.level == root.level]
    key = _key(result.verdict, root)
    if result.loosening or result.is_unchecked:
        # Each is already one edit or one clause, and takes a decision of its own.
        key = key._replace(detail=result.id)
    elif key.tool is None and not root.breaks_invariant:
        # A wrong state or reply names no tool, but the same case's wrong call does.
        key = next((each for each in keys if each.rule == key.rule and each.tool), key)
    others = tuple(each for each in dict.fromkeys(keys) if each != key and each.rule != LOW_SCORE)
    message = shorten(root.message, _LONGEST_MESSAGE)
    clause = _own_clause(root)
    return Cause(result.id, key, message, root.facts.get("requirement"), clause.path if clause else None, others)


class ProblemCollector:
    def __init__(self) -> None:
        self._problems: dict[CauseKey, Problem] = {}
        # For an invariant: a cause that led to it in some result, at the same tool.
        self._follows: dict[CauseKey, CauseKey] = {}

    def add(self, cause: Cause) -> None:
        key = cause.key
        if key not in self._problems and len(self._problems) >= MAX_PROBLEMS:
            key, cause = key._replace(tool=None, detail=None), Cause(cause.id, key, cause.message)
        if (problem := self._problems.get(key)) is None:
            problem = self._problems[key] = Problem(
                rule=key.rule,
                tool=key.tool,
                requirement=cause.requirement,
                clause=cause.clause,
                verdict=key.verdict,
                message=cause.message,
                count=0,
                results=[],
            )
        _extend(problem, 1, [cause.id], {each.rule: 1 for each in cause.others})
        for other in cause.others:
            is_later_invariant = other.rule in INVARIANTS and _TABLE_ORDER[other.rule] > _TABLE_ORDER.get(key.rule, 99)
            # Two clauses of one tool are two bugs, even if one call broke both.
            if is_later_invariant and key.tool and (other.tool, other.detail) == (key.tool, None):
                self._follows.setdefault(other, key)

    def problems(self) -> list[Problem]:
        """The gravest and largest first. Results that show only a knock-on of another problem join that one."""
        problems = {key: problem.model_copy(deep=True) for key, problem in self._problems.items()}
        for key in sorted(self._follows.keys() & problems, key=lambda key: (-_TABLE_ORDER[key.rule], key.tool or "")):
            part = problems.pop(key)
            _extend(problems[self._follows[key]], part.count, part.results, part.knock_on | {part.rule: part.count})
        return sorted(problems.values(), key=lambda p: (VERDICTS.index(p.verdict), p.rule not in INVARIANTS, -p.count))


def _extend(problem: Problem, count: int, names: list[str], knock_on: dict[str, int]) -> None:
    problem.count += count
    problem.results += names[: MAX_RESULTS_LISTED - len(problem.results)]
    for rule in (rule for rule in knock_on if rule != problem.rule):
        problem.knock_on[rule] = problem.knock_on.get(rule, 0) + knock_on[rule]


def problems_of(results: Iterable[Result]) -> list[Problem]:
    collector = ProblemCollector()
    for result in results:
        if cause := cause_of(result):
            collector.add(cause)
    return collector.problems()

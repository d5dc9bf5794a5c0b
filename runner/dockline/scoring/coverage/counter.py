"""Counts a policy's coverage over any number of traces, in constant memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from dockline.formats.coverage import ClauseCoverage
from dockline.formats.policy import Policy
from dockline.scoring.coverage.fields import CallIn, ClauseTally
from dockline.scoring.coverage.measures import Measure, measures_of
from dockline.scoring.scorer import NOWHERE, Origin
from dockline.scoring.trace_view import TraceView
from dockline.text.values import format_path

# For each clause that saw something: its position, and the arguments of `ClauseCoverage.add`.
ClauseCounts = list[tuple[int, tuple[int, int, int, float, str | None, bool]]]


class CoverageCounter:
    """`count` may run in another process, and `add` then sums what it gave into `clauses`.

    A field's name for which `is_hidden` is true is never suggested.
    """

    def __init__(
        self,
        policy: Policy,
        origin: Origin = NOWHERE,
        variant: str | None = None,
        is_hidden: Callable[[str, TraceView], bool] = lambda *_: False,
    ) -> None:
        self.clauses: list[ClauseCoverage] = []
        self._by_tool: dict[str | None, list[tuple[int, Measure, ClauseTally]]] = {None: []}
        for position, (rule, measure) in enumerate(measures_of(policy)):
            self._by_tool.setdefault(measure.tool, []).append((position, measure, ClauseTally(is_hidden)))
            self.clauses.append(
                ClauseCoverage(
                    clause=format_path(measure.path),
                    rule=rule,
                    variant=variant,
                    unit=measure.unit,
                    fields=list(measure.fields),
                    file=origin.file_of(measure.path),
                    line=origin.line_of(measure.path) if measure.fields else None,
                )
            )

    def count(self, views: Sequence[TraceView]) -> ClauseCounts:
        calls: defaultdict[str, list[CallIn]] = defaultdict(list)
        for view in views:
            for call in view.calls:
                calls[call.tool].append((view, call))
        counts: ClauseCounts = []
        for tool, subjects in ((None, views), *calls.items()):
            for position, measure, tally in self._by_tool.get(tool, ()):
                if measure.fields:
                    _count_each(measure, tally, subjects)
                else:
                    measure.add_to(tally, subjects)
                figures = tally.judged, tally.found, tally.missed, tally.closeness, tally.nearest, tally.in_results
                counts.append((position, figures))
                tally.judged = tally.found = tally.missed = 0
        return counts

    def add(self, counts: ClauseCounts) -> None:
        for position, figures in counts:
            self.clauses[position].add(*figures)


def _count_each(measure: Measure, tally: ClauseTally, subjects: Iterable[Any]) -> None:
    remaining = iter(subjects)
    while True:
        # A value that is nested too deeply makes its own trace an error, and must not cost the others' counts.
        with suppress(RecursionError):
            return measure.add_to(tally, remaining)

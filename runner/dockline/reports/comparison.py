"""How a run differs from its baseline."""

from collections.abc import Callable, Iterable, Iterator

from dockline.formats.report import Report
from dockline.formats.sections import Change, Comparison, Pair, Shift
from dockline.text.escaping import log_line

_KINDS = ("newly-failing", "fixed", "changed", "added", "removed")
_MOST_OF_A_KIND = 50
_FIGURES = (("pass_rate", "{:.0%}"), ("latency_ms", "{:,.0f} ms"), ("cost_usd", "${:.4g}"))


def difference_lines(change: Change) -> list[str]:
    """Describes a change's first difference. The caller must escape the lines."""
    if change.where is None:
        return []
    cause = f", from {change.cause}" if change.cause else ""
    return [f"first difference: {change.where}{cause}", f"  was: {change.was}", f"  now: {change.now}"]


def _before_after(pair: Pair, form: str = "{:g}") -> str:
    before, after = ("-" if value is None else form.format(value) for value in (pair.before, pair.after))
    return before if before == after else f"{before} -> {after}"


def _figures(shift: Shift) -> list[str]:
    return [_before_after(getattr(shift, name), form) for name, form in _FIGURES]


def _gain(pair: Pair) -> float:
    return (pair.after or 0) - (pair.before or 0)


def by_group(comparison: Comparison) -> dict[str, list[Change]]:
    """The changes of each kind, with the most urgent kind first."""
    return {kind: [change for change in comparison.changes if change.group == kind] for kind in _KINDS}


def _tally(report: Report, comparison: Comparison) -> str:
    parts = [f"{len(changes)} {kind.replace('-', ' ')}" for kind, changes in by_group(comparison).items()]
    if excused := sum(bool(result.excused) for result in report.results):
        parts.append(f"{excused} excused")
    return ", ".join(parts)


def _caution_warnings(comparison: Comparison) -> Iterator[str]:
    """Warnings that the agent clarifies, refuses or escalates less, which better writing can easily hide."""
    writes_better = sum(map(_gain, comparison.judge.values())) > 0
    for outcome, verb in (("clarify", "clarifies"), ("refuse", "refuses"), ("escalate", "escalates")):
        if (pair := comparison.outcomes.get(outcome)) and _gain(pair) < 0:
            yield f"The agent {'writes better but ' * writes_better}{verb} less: {_before_after(pair)} replies."


def _behaviour(comparison: Comparison) -> Iterator[str]:
    for title, pairs in (("Outcomes", comparison.outcomes), ("Judge", comparison.judge)):
        if pairs:
            yield f"{title}: " + ", ".join(f"{name} {_before_after(pair)}" for name, pair in pairs.items())


def _shown(comparison: Comparison) -> list[Change]:
    return [change for changes in by_group(comparison).values() for change in changes[:_MOST_OF_A_KIND]]


def _verdicts(change: Change) -> str:
    before = "new" if change.kind != change.group else change.before
    return " -> ".join(dict.fromkeys(filter(None, (before, change.after))))


def _plain(report: Report, comparison: Comparison) -> Iterator[str]:
    yield f"Against the baseline {comparison.baseline}: {_tally(report, comparison)}"
    shown = _shown(comparison)
    for change in shown:
        yield f"  {change.group}: {change.id} ({_verdicts(change)})"
        yield from (f"      {line}" for line in difference_lines(change))
    if len(shown) < len(comparison.changes):
        yield f"  and {len(comparison.changes) - len(shown)} more, in report.json"
    rows = [["Category", "Pass rate", "Mean latency", "Mean cost"]]
    rows += [[shift.category or "(all)", *_figures(shift)] for shift in comparison.shifts]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield ""
    yield from ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    yield from (f"  {line}" for line in _behaviour(comparison))
    yield from (f"warning: {warning}" for warning in _caution_warnings(comparison))
    yield ""


def console_lines(report: Report) -> Iterable[str]:
    """The comparison for the console, escaped."""
    return map(log_line, _plain(report, report.comparison)) if report.comparison else []


def markdown_lines(report: Report, escape: Callable[[str], str]) -> list[str]:
    """The comparison for the job summary. `escape` makes a string safe in Markdown."""
    if (comparison := report.comparison) is None:
        return []
    lines = [f"\n### Against the baseline {escape(comparison.baseline)}\n", f"{_tally(report, comparison)}.\n"]
    lines += [f"**⚠️ {escape(warning)}**\n" for warning in _caution_warnings(comparison)]
    lines += [f"{escape(line)}\n" for line in _behaviour(comparison)]
    lines += ["| Category | Pass rate | Mean latency | Mean cost |", "|---|--:|--:|--:|"]
    for shift in comparison.shifts:
        lines.append(f"| {' | '.join(map(escape, [shift.category or '(all)', *_figures(shift)]))} |")
    if shown := _shown(comparison):
        lines += ["", "| Change | Case | Verdict | First difference | Was | Now |", "|---|---|---|---|---|---|"]
    for change in shown:
        cells = (change.group, change.id, _verdicts(change), change.where, change.was, change.now)
        lines.append(f"| {' | '.join(escape(cell or '') for cell in cells)} |")
    if len(shown) < len(comparison.changes):
        lines.append(f"\n{len(comparison.changes) - len(shown)} more are in `report.json`.")
    return lines

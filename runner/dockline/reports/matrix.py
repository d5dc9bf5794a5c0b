"""The table of variants, and what repeats showed."""

from collections.abc import Callable, Iterator

from dockline.formats.report import Report
from dockline.formats.sections import Reliability, Spread, Tally
from dockline.reports.categories import report_categories, variant_categories
from dockline.text.escaping import escape_controls, log_line

_MAX_FLAKY_NAMED = 20


def _tally(tally: Tally | None) -> str:
    return f"{tally.passed}/{tally.total}" if tally and tally.total else "-"


def _amount(spread: Spread | None, name: str, digits: int) -> str:
    if spread is None or (value := getattr(spread, name)) is None:
        return "-"
    is_over = spread.budget is not None and value > spread.budget
    return f"{value:.{digits}f}{' (over)' if is_over else ''}"


def table(report: Report) -> list[list[str]]:
    """A heading row, then a row for each category and figure. Variants are the columns, as there are fewer."""
    variants = report.variants
    rows = [["", *(variant.name for variant in variants)], ["passed", *(_tally(each.cases) for each in variants)]]
    tallies = list(map(variant_categories, variants))
    rows += [[name, *(_tally(each.get(name)) for each in tallies)] for name in report_categories(report)]
    for field, label, digits in (("latency_ms", "latency {} (ms)", 0), ("cost_usd", "cost {} (USD)", 4)):
        for name in ("p50", "p95", "max", "budget"):
            cells = [_amount(getattr(variant, field), name, digits) for variant in variants]
            if set(cells) != {"-"}:
                rows.append([label.format(name), *cells])
    return rows


def _reliability(figures: Reliability) -> Iterator[str]:
    k, chances = len(figures.pass_k), figures.pass_k
    interval = f"95% interval {figures.low:.1%} to {figures.high:.1%}"
    subject = f"{figures.variant}: " if figures.variant else ""
    yield f"{subject}pass^{k} {chances[-1]:.1%} ({interval}), pass^1 {chances[0]:.1%}"
    if figures.flaky:
        yield f"flaky: {_some_of(figures.flaky)}"


def _some_of(ids: list[str]) -> str:
    more = len(ids) - _MAX_FLAKY_NAMED
    return ", ".join(ids[:_MAX_FLAKY_NAMED]) + (f", and {more} more" if more > 0 else "")


def _repeat_lines(report: Report) -> Iterator[str]:
    for figures in report.reliability:
        yield from _reliability(figures)
    passed = (each for each in report.results if each.min_pass and each.scored_verdict == "pass")
    if missed := [each.id for each in passed if any(run.verdict != "pass" for run in each.runs or ())]:
        yield f"passed by min_pass, though a run did not: {_some_of(missed)}"
    if resumed := report.resumed:
        again = _some_of(resumed.ran_again) or "none"
        yield f"attempt {resumed.attempt}: kept {resumed.kept} of the stored results, and ran again: {again}"


def console_lines(report: Report) -> Iterator[str]:
    if report.variants:
        rows = [list(map(escape_controls, row)) for row in table(report)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for label, *cells in rows:
            yield log_line("  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
        yield ""
    yield from map(log_line, _repeat_lines(report))


def markdown_lines(report: Report, escape: Callable[[str], str]) -> list[str]:
    lines = []
    if report.variants:
        heading, *rows = (f"| {' | '.join(map(escape, row))} |" for row in table(report))
        lines += ["\n### Variants\n", heading, "|---|" + "--:|" * len(report.variants), *rows]
    if repeats := [f"- {escape(line)}" for line in _repeat_lines(report)]:
        lines += ["\n### Repeats\n", *repeats]
    return lines

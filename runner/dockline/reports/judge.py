"""The judge's section of the console and of the job summary, and its trend."""

from collections.abc import Callable, Iterator

from dockline.formats.judge import QUALITIES, Opinion, Opinions, Trend
from dockline.text.escaping import escape_controls, log_line

_ADVISORY = "It changes no verdict, score or exit code."
_MAX_CASES = 20


def _overview(opinions: Opinions) -> Iterator[str]:
    if opinions.cases:
        rated = sum(case.rating is not None for case in opinions.cases)
        marks = ", ".join(f"{quality} {mark:.2f}" for quality, mark in opinions.averages.items())
        yield (
            f"{opinions.model} rated {rated} of {len(opinions.cases)} sampled cases "
            f"(from {opinions.eligible}, seed {opinions.seed}){f': {marks} out of 5' if marks else ''}"
        )
    elif not opinions.errors:
        yield "no case passed with a reply, so none was judged"
    if counts := opinions.preferences:
        yield (
            f"against {opinions.against}: {counts['current']} better, {counts['stored']} worse, "
            f"{counts['tie']} tied, {counts['inconsistent']} inconsistent"
        )
    if opinions.tokens is not None:
        yield f"{opinions.tokens} tokens" + ("" if opinions.cost_usd is None else f", {opinions.cost_usd:.4f} USD")
    yield from (f"could not judge: {error}" for error in opinions.errors)


def _worst_first(opinions: Opinions) -> list[Opinion]:
    def rank(case: Opinion) -> tuple[bool, int]:
        is_worse = case.comparison is not None and case.comparison.preferred == "stored"
        return not is_worse, sum(case.rating.marks()) if case.rating else 0

    return sorted(opinions.cases, key=rank)


def _remarks(case: Opinion) -> Iterator[str]:
    if case.rating and case.rating.reason:
        yield case.rating.reason
    if case.comparison:
        words = {"current": "better than stored", "stored": "worse than stored", "tie": "tied with stored"}
        yield f"{words.get(case.comparison.preferred, 'inconsistent')}: {case.comparison.reason}".removesuffix(": ")
    if case.error:
        yield f"could not judge: {case.error}"


def console_lines(opinions: Opinions) -> Iterator[str]:
    yield f"JUDGE (advisory). {_ADVISORY}"
    yield from (log_line(f"    {line}") for line in _overview(opinions))
    for case in _worst_first(opinions)[:_MAX_CASES]:
        marks = zip(QUALITIES, case.rating.marks(), strict=True) if case.rating else ()
        yield log_line("  ".join([f"    - {case.id}", *(f"{quality}={mark}" for quality, mark in marks)]))
        yield from (log_line(f"        {remark}") for remark in _remarks(case))
    if len(opinions.cases) > _MAX_CASES:
        yield f"    and {len(opinions.cases) - _MAX_CASES} more, in report.json"
    yield ""


def markdown_lines(opinions: Opinions, escape: Callable[[str], str]) -> list[str]:
    """The judge's section of the job summary. `escape` makes a string safe in Markdown."""
    lines = [f"\n### Advisory judge\n\nThis is a model's opinion. {_ADVISORY}\n"]
    lines += [f"- {escape(line)}" for line in _overview(opinions)]
    if opinions.cases:
        lines.append("\n| Case | Clarity | Tone | Completeness | Remarks |\n|---|--:|--:|--:|---|")
    for case in _worst_first(opinions):
        marks = map(str, case.rating.marks()) if case.rating else "-" * len(QUALITIES)
        lines.append(f"| {' | '.join([escape(case.id), *marks, '<br>'.join(map(escape, _remarks(case)))])} |")
    return lines


def trend_lines(trend: Trend) -> Iterator[str]:
    rows = [["report", "passed", "rated", *QUALITIES, "change", "judge"]]
    for point in trend.reports:
        marks = (f"{point.averages[quality]:.2f}" if quality in point.averages else "-" for quality in QUALITIES)
        change = "-" if point.change is None else f"{point.change:+.2f} on {point.shared}"
        passed = f"{point.passed}/{point.total}"
        rows.append([escape_controls(point.report), passed, str(point.rated), *marks, change, point.model or "-"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield log_line("  ".join(map(str.ljust, row, widths)).rstrip())

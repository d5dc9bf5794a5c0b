"""The job summary."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from dockline.formats.errors import Diagnostic
from dockline.formats.report import Report, Result
from dockline.reports import access_markdown, comparison, coverage, fuzzing, judge, matrix, mutation, problems
from dockline.reports.categories import report_categories
from dockline.reports.text import REPLAY_NOTES, base_note, cause, details, left_out, place, summary_line
from dockline.text.escaping import log_line
from dockline.text.values import shorten

_TITLES = {"pass": "✅ passed", "fail": "❌ failed", "error": "⚠️ could not finish", "review": "👀 needs review"}
_MARKUP = re.compile(r"[\\`*\[\]|~#!$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
# GitHub discards a summary over 1 MiB whole. These leave room for the rest.
_DETAIL_BYTES, _OVERFLOW_BYTES, _TABLE_BYTES = 300_000, 250_000, 50_000
_MAX_DETAILED = 50


def _text(text: str) -> str:
    return html.escape(_MARKUP.sub(r"\\\g<0>", log_line(shorten(text, 300))), quote=False)


def _block(lines: Iterable[str]) -> str:
    return "<pre>" + "&#10;".join(html.escape(log_line(line), quote=False) for line in lines) + "</pre>"


def _within(budget: int, entries: Iterable[str], total: int) -> Iterator[str]:
    listed = 0
    for entry in entries:
        budget -= len(entry.encode()) + 1
        if budget < 0:
            break
        listed += 1
        yield entry
    if listed < total:
        yield f"\n{total - listed} more are in `report.json`."


def _detail(result: Result) -> str:
    lines = [*details(result), *([f"reproduce: {result.reproduce}"] if result.reproduce else [])]
    title = f"### {result.verdict.upper()}: {_text(result.id)}"
    lead = "A change to the gate" if result.loosening else f"Score {result.score:.1f}/100"
    lead = "Left unchecked" if result.is_unchecked else lead
    return f"{title}\n\n{lead}, in {_text(place(result))}\n\n{_block(lines)}\n"


def render(report: Report, not_annotated: Sequence[Result]) -> str:
    counts = report.summary
    lines = [
        f"## Dockline: {_TITLES[report.verdict]}\n",
        f"**{summary_line(report)}.** {counts.fail} failed, {counts.error} in error, {counts.review} to review. "
        f"Policy: {_text(report.policy.name)}.\n",
    ]
    if note := REPLAY_NOTES.get(report.inputs.cassettes):
        lines.append(f"{note}\n")
    if note := base_note(report):
        lines.append(f"{_text(note)}\n")
    lines += () if report.fuzz or report.audit else problems.markdown_lines(report, _text)
    if report.rules:
        lines += ["| Rule | Fail | Review | Warn |", "|---|--:|--:|--:|"]
        for rule, levels in report.rules.items():
            lines.append(
                f"| `{rule}` | {levels.get('fail', 0)} | {levels.get('review', 0)} | {levels.get('warn', 0)} |"
            )
    if report.categories:
        lines += ["", "| Category | Pass | Fail | Error | Review |", "|---|--:|--:|--:|--:|"]
        categories = report_categories(report)
        rows = (f"| {_text(name)} | {c.passed} | {c.fail} | {c.error} | {c.review} |" for name, c in categories.items())
        lines += _within(_TABLE_BYTES, rows, len(categories))
    for section in (
        access_markdown.markdown_lines(report.audit, _text) if report.audit else [],
        coverage.warning_lines(report, _text),
        comparison.markdown_lines(report, _text),
        matrix.markdown_lines(report, _text),
        mutation.markdown_lines(report.mutants, _text) if report.mutants is not None else [],
        fuzzing.markdown_lines(report.fuzz, _text) if report.fuzz else [],
    ):
        lines += _within(_TABLE_BYTES, section, len(section))
    ranked = problems.problem_by_problem(report)
    lines += ["", *_within(_DETAIL_BYTES, map(_detail, ranked[:_MAX_DETAILED]), len(ranked) + left_out(report))]
    if not_annotated:
        overflow = len(not_annotated) + left_out(report)
        lines += [f"\n### {overflow} not annotated\n", "GitHub limits the annotations of a step.\n"]
        lines += ["| Trace | Verdict | Rule | Source |", "|---|---|---|---|"]
        rows = (f"| {_text(r.id)} | {r.verdict} | `{cause(r)}` | {_text(place(r))} |" for r in not_annotated)
        lines += _within(_OVERFLOW_BYTES, rows, overflow)
    if report.drift:
        lines.append("\n### The service's tools differ from the policy\n")
        items = (f"- {_text(drift.message)} ({_text(place(drift))})" for drift in report.drift)
        lines += _within(_TABLE_BYTES, items, len(report.drift))
    checked = coverage.markdown_lines(report, _text)
    lines += _within(_TABLE_BYTES, checked, len(checked))
    if advice := report.judge and judge.markdown_lines(report.judge, _text):
        lines += _within(_TABLE_BYTES, advice, len(advice))
    return "\n".join(lines).rstrip() + "\n"


def render_refusal(errors: Sequence[Diagnostic]) -> str:
    listed = (shorten(str(error), 1000) for error in errors[:100])
    return f"## Dockline: ❌ could not run\n\n{_block(listed)}\n"

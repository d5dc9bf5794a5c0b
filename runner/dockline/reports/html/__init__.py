"""`report.html`: a static page. Its data is JSON, one value to a line, so a trace is parsed only when it is shown."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import inf
from pathlib import Path
from typing import Any

import msgspec

from dockline.formats.report import Report, Result
from dockline.formats.rule_table import INVARIANTS
from dockline.formats.sections import NO_CATEGORY, Comparison
from dockline.formats.trace import Trace
from dockline.formats.trace_lines import line_finder
from dockline.reports.categories import report_categories, variant_categories
from dockline.reports.comparison import by_group
from dockline.reports.html.clauses import Clauses
from dockline.reports.html.marks import marks_of
from dockline.reports.text import urgency

_ASSETS = Path(__file__).with_name("assets")
_STYLES = ("page", "case")
_SCRIPTS = (
    *("text", "dom", "figures", "data", "values", "diff", "timeline", "case", "problems", "filters", "list"),
    *("matrix", "mutants", "access", "changes", "sections", "main"),
)
MAX_RESULTS = 10_000
MAX_FINDINGS = 100
MAX_RESULT_BYTES = 16 << 20
MAX_TRACE_BYTES = 24 << 20
MAX_ONE_TRACE_BYTES = 4 << 20

_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False)
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_SHOWN = {"identity", "steps", "partial", "twins"}
_FOR_PROGRAMS = {"at", "file", "line", "kind", "facts", "fingerprint"}


def render(report: Report, traces: Sequence[Trace], baseline: Sequence[Trace]) -> Iterable[str]:
    """`traces` and `baseline` may hold the traces of only some results."""
    opening, closing = _frame()
    yield opening
    for name, lines in blocks(report, traces, baseline).items():
        yield f'<script type="application/json" id="data-{name}">'
        yield from (f"\n{line}" if position else line for position, line in enumerate(lines))
        yield "</script>\n"
    yield closing


@cache
def _frame() -> tuple[str, str]:
    """The page before and after its data."""
    style = "".join(_asset(f"{name}.css") for name in _STYLES)
    script = '"use strict";\n' + "".join(_asset(f"{name}.js") for name in _SCRIPTS)
    page = _asset("page.html")
    for name, text in (("style", style), ("script", script)):
        digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        page = page.replace(f"@{name}-hash@", f"sha256-{digest}").replace(f"@{name}@", text)
    opening, closing = page.split("@data@\n")
    return opening, closing


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def blocks(report: Report, traces: Sequence[Trace], baseline: Sequence[Trace]) -> dict[str, list[str]]:
    """Line n of `traces` and of `baseline` belongs to line n of `results`. An empty line stands for no trace."""
    comparison = report.comparison
    changed = {change.id for change in comparison.changes if change.kind != "added"} if comparison else set()
    problem_of = {name: n for n, problem in enumerate(report.problems) for name in problem.results}
    ranked = sorted(
        report.results,
        key=lambda each: (urgency(each), problem_of.get(each.id, inf), each.id not in changed, not each.findings),
    )
    clauses, line_of = Clauses(report), line_finder(traces)
    rows: list[str] = []
    room = MAX_RESULT_BYTES
    for result in ranked[:MAX_RESULTS]:
        line = _line(_row(result, line_of, clauses))
        if (room := room - len(line)) < 0:
            break
        rows.append(line)
    listed = ranked[: len(rows)]
    head = {"report": _overview(report), "invariants": list(INVARIANTS), "excerpts": clauses.excerpts}
    head["noCategory"] = NO_CATEGORY
    return {
        "head": [_line(head)],
        "results": rows,
        **_trace_lines(listed, traces=line_of, baseline=line_finder(baseline)),
    }


def _line(value: Any) -> str:
    """Encodes a value as ASCII JSON with no `<`, so that it cannot end its element or start a comment."""
    return _ENCODER.encode(value).replace("<", "\\u003c")


def _overview(report: Report) -> dict[str, Any]:
    variants = [each.model_copy(update={"categories": variant_categories(each)}) for each in report.variants]
    shown = report.model_copy(update={"categories": report_categories(report), "variants": variants})
    overview = shown.model_dump(exclude_none=True, exclude={"results", "comparison"})
    return overview | ({"comparison": _comparison(report.comparison)} if report.comparison else {})


def _comparison(comparison: Comparison) -> dict[str, Any]:
    groups = by_group(comparison)
    changes = [change for members in groups.values() for change in members][:MAX_RESULTS]
    return comparison.model_dump(exclude_none=True, exclude={"changes"}) | {
        "changes": [change.model_dump(exclude_none=True) | {"kind": change.group} for change in changes],
        "totals": {kind: len(members) for kind, members in groups.items()},
    }


def _row(result: Result, line_of: Callable[[str], str | None], clauses: Clauses) -> dict[str, Any]:
    if not result.findings:
        return result.model_dump(exclude_none=True) | {"rules": []}
    shown = result.findings[:MAX_FINDINGS]
    row = result.model_dump(exclude_none=True, exclude={"findings"})
    row["findings"] = [
        finding.model_dump(exclude_none=True, exclude=_FOR_PROGRAMS)
        | {"marks": marks, "excerpt": clauses.quote(finding.clause, result)}
        | {"values": finding.facts.get("values", [])}
        for finding, marks in zip(shown, marks_of(shown, lambda: line_of(result.id)), strict=True)
    ]
    if len(result.findings) > MAX_FINDINGS:
        row["findings_left_out"] = len(result.findings) - MAX_FINDINGS
    if (root := result.root_finding) is not None:
        row["root"] = result.findings.index(root)
    row["rules"] = list(dict.fromkeys(finding.rule for finding in result.findings))
    return row


def _trace_lines(results: list[Result], **finders: Callable[[str], str | None]) -> dict[str, list[str]]:
    lines: dict[str, list[str]] = {name: [] for name in finders}
    room = MAX_TRACE_BYTES
    for result in results:
        for name, line_of in finders.items():
            stored = line_of(result.id)
            line = "" if stored is None else _trace_line(stored, result) if room > 0 else _line("full")
            lines[name].append(line)
            room -= len(line)
    return lines


def _trace_line(stored: str, result: Result) -> str:
    """The parts of a trace that the page shows, or a word for why it is left out."""
    is_about_state = any(finding.at == "state" for finding in result.findings)
    try:
        members = _members(stored.encode(errors="surrogatepass"))
    except (ValueError, RecursionError):
        return _line("unwritable")
    shown = {name: part for name, part in members.items() if name in _SHOWN or (name == "state" and is_about_state)}
    line = msgspec.json.encode(shown).replace(b"<", b"\\u003c")
    if len(line) > MAX_ONE_TRACE_BYTES:
        return _line("large")
    if line.isascii():
        return line.decode()
    # No file can hold a lone surrogate, so it becomes JSON's escape.
    return line.decode(errors="surrogatepass").encode(errors="backslashreplace").decode()

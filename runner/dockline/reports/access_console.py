"""The access matrix of an audit, its warnings and what it covered, for the terminal and the CI log."""

from collections import Counter
from collections.abc import Iterable, Iterator

from dockline.formats.access import Access, AccessAudit
from dockline.formats.finding import Finding
from dockline.formats.report import Report
from dockline.text.escaping import log_line

_ACCESS: tuple[Access, ...] = ("broken", "untested", "refused", "allowed")


def console_lines(report: Report, audit: AccessAudit) -> Iterable[str]:
    return map(log_line, (*_matrix(audit), *_untested(audit), *_warnings(report), *_coverage(audit)))


def _matrix(audit: AccessAudit) -> Iterator[str]:
    rows = {"": ["Tool", *(name or "anyone" for name in audit.identities)]}
    for cell in audit.cells:
        label = "BROKEN" if cell.access == "broken" else cell.access + f" ({cell.checks})" * bool(cell.checks)
        rows.setdefault(cell.tool, [cell.tool]).append(label)
    widths = [max(map(len, column)) for column in zip(*rows.values(), strict=False)]
    for row in rows.values():
        yield "  ".join(text.ljust(width) for text, width in zip(row, widths, strict=False)).rstrip()
    yield "In brackets: the forbidden calls that had no effect. report.html says why each cell is as it is."


def _untested(audit: AccessAudit) -> Iterator[str]:
    """Cells with one reason share a line."""
    reasons: dict[str, dict[str, list[str]]] = {}
    for cell in (each for each in audit.cells if each.access == "untested"):
        reasons.setdefault(cell.why, {}).setdefault(cell.tool, []).append(cell.identity)
    yield from ("", "Not tested:") if reasons or audit.gaps else ()
    yield from (f"    {gap.message}" for gap in audit.gaps if gap.tool is None)
    for why, tools in reasons.items():
        names = (
            tool if len(who) == len(audit.identities) else f"{tool} as {', '.join(who)}" for tool, who in tools.items()
        )
        yield f"    {'; '.join(names)}: {why}"
    yield from (f"    {gap.tool}: {gap.message}" for gap in audit.gaps if gap.tool)


def _warnings(report: Report) -> Iterator[str]:
    """Warnings of one kind share a line, since a framework's habit shows in every tool."""
    kinds: dict[str | None, list[Finding]] = {}
    for finding in (each for result in report.results for each in result.findings if each.level == "warn"):
        kinds.setdefault(finding.kind, []).append(finding)
    yield from [""] if kinds else ()
    for first, *others in kinds.values():
        tools = dict.fromkeys(each.tool or "" for each in others if each.tool != first.tool)
        yield f"warning: {first.message}" + (f". The same goes for {', '.join(tools)}" if tools else "")


def _coverage(audit: AccessAudit) -> Iterator[str]:
    counts, effort = Counter(cell.access for cell in audit.cells), audit.effort
    checks = ", ".join(f"{count} {name}" for name, count in audit.boundaries.items()) or "none"
    yield ""
    yield f"Cells: {', '.join(f'{counts[access]} {access}' for access in _ACCESS)}. Checks: {checks}."
    yield (
        f"It learned {audit.records} records, and made {effort.calls} calls, {effort.snapshots} snapshots and "
        f"{effort.resets} resets. This shows what was tried, and is no proof."
    )

"""The access matrix of an audit, for the job summary and the pull request's comment."""

from collections import Counter
from collections.abc import Callable

from dockline.formats.access import Access, AccessAudit, AccessCell

_LABELS: dict[Access, str] = {
    "broken": "❌ **broken**",
    "untested": "⚠️ untested",
    "refused": "🔒 refused",
    "allowed": "✅ allowed",
}


def markdown_lines(audit: AccessAudit, escape: Callable[[str], str]) -> list[str]:
    """Broken tools come first, so that a table which is cut short still has them."""

    def shown(cell: AccessCell | None) -> str:
        return f"{_LABELS[cell.access]}<br><sub>{escape(cell.why)}</sub>" if cell else ""

    rows: dict[str, dict[str, AccessCell]] = {}
    for cell in audit.cells:
        rows.setdefault(cell.tool, {})[cell.identity] = cell
    broken, counts = {c.tool for c in audit.cells if c.access == "broken"}, Counter(c.access for c in audit.cells)
    lines = ["\n### Access\n", ", ".join(f"{counts[access]} {access}" for access in _LABELS) + ".\n"]
    lines += [f"| Tool | {' | '.join(escape(name or 'anyone') for name in audit.identities)} |"]
    lines += ["|---|" + "---|" * len(audit.identities)]
    for tool in sorted(rows, key=lambda tool: tool not in broken):
        lines.append(f"| {escape(tool)} | {' | '.join(shown(rows[tool].get(name)) for name in audit.identities)} |")
    if audit.gaps:
        lines += ["\n### Not tested\n"]
        lines += [f"- {escape(f'{gap.tool}: {gap.message}' if gap.tool else gap.message)}" for gap in audit.gaps]
    return lines

"""`report.html`: a static page, with the report in it as JSON."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from dockline.formats.report import Report
from dockline.formats.trace import Trace
from dockline.reports.html.contents import blocks

_ASSETS = Path(__file__).with_name("assets")
_STYLES = ("page", "case")
_SCRIPTS = ("dom", "data", "values", "diff", "timeline", "case", "list", "matrix", "sections", "main")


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

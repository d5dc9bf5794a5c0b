"""Fits the report's summary into a comment or a check run."""

import html
import re

from dockline.formats.errors import Diagnostic
from dockline.formats.report import Report
from dockline.publish.job import Job
from dockline.reports import markdown
from dockline.text.escaping import escape_controls
from dockline.text.values import shorten

# A check's summary takes 65,535 bytes, a message 64 KB, and a comment no less. This leaves room for a marker.
MAX_BYTES = 63_000
# GitHub finds mentions and issue numbers after it has rendered the Markdown, so a backslash does not stop them.
_REFERENCE = re.compile(r"(<pre>.*?</pre>)|@|(?<!&)#(?=\d)|\bGH-(?=\d)", re.DOTALL | re.IGNORECASE)
_NO_REPORT = Diagnostic("The gate left no report, so nothing counts as passed. The job's log has the cause.")


def summary(report: Report | None, job: Job) -> str:
    body = _without_mentions(markdown.render(report, []) if report else markdown.render_problems([_NO_REPORT]))
    about = [f"<code>{html.escape(_without_mentions(label(job)), quote=False)}</code>", f"commit {job.commit}"]
    if job.log_url:
        about.append(f'<a href="{html.escape(job.log_url)}">log and job summary</a>')
    # At the top, where markup that a cut leaves open cannot hide it.
    head = f"<p>{' · '.join(about)}</p>\n\n"
    if len((head + body).encode()) <= MAX_BYTES:
        return head + body
    return within_limit(f"{head}This is cut short. The job summary has more.\n\n{body}").rpartition("\n")[0]


def label(job: Job) -> str:
    return shorten(escape_controls(job.name), 200)


def within_limit(text: str) -> str:
    return text.encode()[:MAX_BYTES].decode(errors="ignore")


def _without_mentions(text: str) -> str:
    """Breaks @mentions and issue numbers. Preformatted text is left, as it notifies nobody and may be copied."""
    return _REFERENCE.sub(lambda found: found[1] or f"{found[0]}\N{ZERO WIDTH SPACE}", text)

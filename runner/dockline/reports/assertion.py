"""The text of a failed assertion in a Python test."""

from dockline.formats.report import Result
from dockline.formats.trace import Trace
from dockline.reports.text import MAX_FINDINGS_SHOWN, cause, describe, details, place
from dockline.text.escaping import log_line


def failure_text(result: Result, trace: Trace | None) -> str:
    """The findings, then the steps that they name. Both must be masked already."""
    lines = [f"{result.verdict}: {cause(result)} in {result.id}", *details(result)]
    named = {finding.step for finding in result.findings[:MAX_FINDINGS_SHOWN]}
    lines += [f"step {n}: {describe(step)}" for n, step in enumerate(trace.steps if trace else ()) if n in named]
    lines += [f"source: {place(result)}"] if result.file else []
    lines += [f"reproduce: {result.reproduce}"] if result.reproduce else []
    return "\n".join(map(log_line, lines))

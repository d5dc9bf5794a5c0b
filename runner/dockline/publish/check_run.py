"""Posts the check run, which can hold more annotations than a workflow step."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from dockline.formats.errors import Diagnostic
from dockline.formats.finding import Finding
from dockline.formats.report import Drift, Report, Result, Verdict
from dockline.publish import text
from dockline.publish.api import Api, ApiError
from dockline.publish.job import Job
from dockline.reports import comparison, mutation
from dockline.reports.text import by_urgency, cause, details, summary_line
from dockline.text.escaping import escape_controls
from dockline.text.values import shorten

PER_REQUEST, MAX_REQUESTS = 50, 100
# Never `neutral` or `skipped`, which satisfy a required check.
_CONCLUSIONS: dict[Verdict, str] = {
    "pass": "success",
    "fail": "failure",
    "error": "failure",
    "review": "action_required",
}
_Located = Finding | Result | Diagnostic | Drift
_MAX_TITLE, _MAX_FINDINGS, _MAX_LINE = 255, 50, 4000
# The API wants a path. This is where GitHub puts its own annotations that have none.
_FALLBACK_PATH = ".github"


def post(api: Api, job: Job, report: Report | None) -> str:
    found = list(_annotations(report, job.workspace)) if report else []
    kept = found[: PER_REQUEST * MAX_REQUESTS]
    title = summary_line(report) if report else "Could not run"
    if len(kept) < len(found):
        title += f"; {len(found) - len(kept)} more annotations are only in report.json"
    output = {"title": title, "summary": text.summary(report, job)}
    # Complete from the first request, so that a later failure leaves no check running for ever.
    check = {
        "name": f"Dockline: {text.label(job)}",
        "head_sha": job.commit,
        "status": "completed",
        "conclusion": _CONCLUSIONS[report.verdict if report else "error"],
        "output": output | {"annotations": kept[:PER_REQUEST]},
        **({"details_url": job.log_url} if job.log_url else {}),
    }
    runs = f"{api.url}/repos/{job.repository}/check-runs"
    created = api.send("POST", runs, check)
    if not isinstance(created, dict) or not isinstance(created.get("id"), int):
        raise ApiError("the answer is not a check run")
    for start in range(PER_REQUEST, len(kept), PER_REQUEST):
        batch = {"output": output | {"annotations": kept[start : start + PER_REQUEST]}}
        try:
            api.send("PATCH", f"{runs}/{created['id']}", batch)
        except ApiError as error:
            raise ApiError(f"{error}, after {start} of {len(kept)} annotations") from None
    return f"Posted a check run with {len(kept)} of {len(found)} annotations."


def _annotations(report: Report, workspace: Path) -> Iterator[dict[str, Any]]:
    def annotation(level: str, title: str, at: _Located, lines: Iterable[str]) -> dict[str, Any]:
        path = _path(at.file, workspace)
        line = max(at.line or 1, 1) if path else 1
        return {
            "path": path or _FALLBACK_PATH,
            "start_line": line,
            "end_line": line,
            "annotation_level": level,
            "title": shorten(escape_controls(title), _MAX_TITLE),
            "message": text.within_limit("\n".join(shorten(escape_controls(each), _MAX_LINE) for each in lines)),
        }

    changes = report.comparison.changes if report.comparison else []
    differences = {change.id: comparison.difference_lines(change) for change in changes}
    for result in by_urgency(report.results):
        level = "failure" if result.verdict in ("fail", "error") else "warning"
        ending = [f"reproduce: {result.reproduce}"] if result.reproduce else []
        lines = [*details(result, _MAX_FINDINGS), *differences.get(result.id, ()), *ending]
        located = result.findings[0] if result.findings else result
        yield annotation(level, f"{cause(result)}: {result.id}", located, lines)
    for survivor in mutation.warnings(report.mutants or []):
        yield annotation("warning", "mutate", survivor, [survivor.message])
    for drift in report.drift:
        yield annotation("warning", f"drift: {drift.tool}", drift, [drift.message])


def _path(file: str | None, workspace: Path) -> str | None:
    if not file or escape_controls(file) != file:
        return None
    path, root = Path(file).resolve(), workspace.resolve()
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else None

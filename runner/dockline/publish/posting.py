"""Posts a report as a check run and as one comment on the pull request. One may fail without the other."""

import hashlib
import html
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import httpx2

from dockline.formats.coverage import UNCHECKED, Note
from dockline.formats.errors import Diagnostic
from dockline.formats.finding import Finding
from dockline.formats.report import Drift, Report, Result, Verdict
from dockline.privacy.secrets import Secrets
from dockline.publish.api import Api, ApiError, Job
from dockline.reports import comparison, coverage, markdown, mutation
from dockline.reports.problems import problem_by_problem
from dockline.reports.text import cause, details, summary_line
from dockline.text.escaping import escape_controls
from dockline.text.values import shorten

_PAGE_SIZE, _MAX_PAGES = 100, 100
_DEFAULT_AUTHOR = "github-actions[bot]"
PER_REQUEST, MAX_REQUESTS = 50, 100
# Never `neutral` or `skipped`, which satisfy a required check.
_CONCLUSIONS: dict[Verdict, str] = {
    "pass": "success",
    "fail": "failure",
    "error": "failure",
    "review": "action_required",
}
_Located = Finding | Result | Diagnostic | Drift | Note
_MAX_TITLE, _MAX_FINDINGS, _MAX_LINE = 255, 50, 4000
# The API wants a path. This is where GitHub puts its own annotations that have none.
_FALLBACK_PATH = ".github"
# A check's summary takes 65,535 bytes, a message 64 KB, and a comment no less. This leaves room for a marker.
MAX_BYTES = 63_000
# GitHub finds mentions and issue numbers after it has rendered the Markdown, so a backslash does not stop them.
_REFERENCE = re.compile(r"(<pre>.*?</pre>)|@|(?<!&)#(?=\d)|\bGH-(?=\d)", re.DOTALL | re.IGNORECASE)
_NO_REPORT = Diagnostic("The gate left no report, so nothing counts as passed. The job's log has the cause.")


def post_all(job: Job, report: Report | None) -> tuple[list[str], list[str]]:
    """Returns a line for each part that was posted, and for each that failed. No report means the gate did not run."""
    # The comment comes first, since an outdated one misleads.
    parts = [("the comment", "pull-requests", _post_comment)] if job.pull_request is not None else []
    parts.append(("the check run", "checks", _post_check_run))
    done, failed, secrets = [], [], Secrets()
    secrets.add(job.token)
    try:
        api = Api(job.api_url, job.token)
    except (httpx2.InvalidURL, OSError, ValueError) as error:
        return [], [f"GITHUB_API_URL, or the job's proxy or certificates, cannot be used ({type(error).__name__})"]
    with closing(api):
        for what, permission, post in parts:
            try:
                done.append(post(api, job, report))
            except ApiError as error:
                is_denied = "not accessible" in str(error)
                fix = f' (it needs "{permission}: write", which forks and Dependabot do not get)' if is_denied else ""
                failed.append(secrets.mask_text(f"{what} could not be posted: {error}{fix}"))
    return done, failed


def _post_comment(api: Api, job: Job, report: Report | None) -> str:
    repository = f"{api.url}/repos/{job.repository}"
    if _is_superseded(api, f"{repository}/pulls/{job.pull_request}", job.commit):
        return "The pull request has a newer commit, so its comment is left to that commit's run."
    marker = f"<!-- dockline:{hashlib.sha256(job.name.encode(errors='replace')).hexdigest()[:16]} -->"
    body = {"body": f"{marker}\n{summary(report, job)}"}
    comments = f"{repository}/issues/{job.pull_request}/comments"
    # Two runs that raced may each have made one, and neither may stay green.
    own = _own_comments(api, comments, marker, _author(api))
    for number in own:
        api.send("PATCH", f"{repository}/issues/comments/{number}", body, repeatable=True)
    if not own:
        api.send("POST", comments, body)
    return f"{'Updated' if own else 'Posted'} the comment on pull request {job.pull_request}."


def _is_superseded(api: Api, pull_request: str, commit: str) -> bool:
    with suppress(ApiError):
        match api.get(pull_request):
            case {"head": {"sha": str(newest)}}:
                return newest != commit
    return False


def _author(api: Api) -> str:
    """The login that the token posts as. It asks GraphQL, because REST's /user refuses a job's or an app's token."""
    with suppress(ApiError):
        query = {"query": "{ viewer { login } }"}
        match api.send("POST", f"{api.url.removesuffix('/v3')}/graphql", query, repeatable=True):
            case {"data": {"viewer": {"login": str(login)}}}:
                return login
    return _DEFAULT_AUTHOR


def _own_comments(api: Api, comments: str, marker: str, author: str) -> list[int]:
    """The ids of the gate's own comments. Anyone can type the marker, so the author must match too."""
    own = []
    for page in range(1, _MAX_PAGES + 1):
        listed = api.get(f"{comments}?per_page={_PAGE_SIZE}&page={page}")
        if not isinstance(listed, list):
            raise ApiError("the answer is not a list of comments")
        for comment in listed:
            match comment:
                case {"id": int(number), "user": {"login": login}, "body": str(body)}:
                    if login == author and body.startswith(marker):
                        own.append(number)
        if len(listed) < _PAGE_SIZE:
            return own
    raise ApiError(f"the pull request has {_PAGE_SIZE * _MAX_PAGES:,} comments or more")


def _post_check_run(api: Api, job: Job, report: Report | None) -> str:
    """A check run can hold more annotations than a workflow step."""
    found = list(_annotations(report, job.workspace)) if report else []
    kept = found[: PER_REQUEST * MAX_REQUESTS]
    title = summary_line(report) if report else "Could not run"
    if len(kept) < len(found):
        title += f"; {len(found) - len(kept)} more annotations are only in report.json"
    output = {"title": title, "summary": summary(report, job)}
    # Complete from the first request, so that a later failure leaves no check running for ever.
    check = {
        "name": f"Dockline: {label(job)}",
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
            "message": within_limit("\n".join(shorten(escape_controls(each), _MAX_LINE) for each in lines)),
        }

    changes = report.comparison.changes if report.comparison else []
    differences = {change.id: comparison.difference_lines(change) for change in changes}
    for result in problem_by_problem(report):
        level = "failure" if result.verdict in ("fail", "error") else "warning"
        ending = [f"reproduce: {result.reproduce}"] if result.reproduce else []
        lines = [*details(result, _MAX_FINDINGS), *differences.get(result.id, ()), *ending]
        located = result.root_finding or result
        yield annotation(level, f"{cause(result)}: {result.id}", located, lines)
    for survivor in mutation.warnings(report.mutants or []):
        yield annotation("warning", "mutate", survivor, [survivor.message])
    for note in coverage.warnings(report):
        yield annotation("warning", UNCHECKED, note, [note.message])
    for drift in report.drift:
        yield annotation("warning", f"drift: {drift.tool}", drift, [drift.message])


def _path(file: str | None, workspace: Path) -> str | None:
    if not file or escape_controls(file) != file:
        return None
    path, root = Path(file).resolve(), workspace.resolve()
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else None


def summary(report: Report | None, job: Job) -> str:
    body = _without_mentions(markdown.render(report, []) if report else markdown.render_refusal([_NO_REPORT]))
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

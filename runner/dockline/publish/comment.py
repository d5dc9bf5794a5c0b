"""Posts or updates the gate's one comment on a pull request."""

import hashlib
from contextlib import suppress

from dockline.formats.report import Report
from dockline.publish import text
from dockline.publish.api import Api, ApiError
from dockline.publish.job import Job

_PAGE_SIZE, _MAX_PAGES = 100, 100
_DEFAULT_AUTHOR = "github-actions[bot]"


def post(api: Api, job: Job, report: Report | None) -> str:
    repository = f"{api.url}/repos/{job.repository}"
    if _is_superseded(api, f"{repository}/pulls/{job.pull_request}", job.commit):
        return "The pull request has a newer commit, so its comment is left to that commit's run."
    marker = f"<!-- dockline:{hashlib.sha256(job.name.encode(errors='replace')).hexdigest()[:16]} -->"
    body = {"body": f"{marker}\n{text.summary(report, job)}"}
    comments = f"{repository}/issues/{job.pull_request}/comments"
    # Two runs that raced may each have made one, and neither may stay green.
    own = _find(api, comments, marker, _author(api))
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


def _find(api: Api, comments: str, marker: str, author: str) -> list[int]:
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

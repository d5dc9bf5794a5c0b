"""Posts the comment and the check run. One may fail without the other."""

from contextlib import closing

import httpx2

from dockline.formats.report import Report
from dockline.privacy.secrets import Secrets
from dockline.publish import check_run, comment
from dockline.publish.api import Api, ApiError
from dockline.publish.job import Job


def post_all(job: Job, report: Report | None) -> tuple[list[str], list[str]]:
    """Returns a line for each part that was posted, and for each that failed. No report means the gate did not run."""
    # The comment comes first, since an outdated one misleads.
    parts = [("the comment", "pull-requests", comment.post)] if job.pull_request is not None else []
    parts.append(("the check run", "checks", check_run.post))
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

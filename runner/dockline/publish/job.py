"""The workflow job that a report came from, as the runner's variables and event describe it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.loaders.json_source import JsonSource
from dockline.formats.loaders.text import read_text

_REQUIRED = {
    "GITHUB_TOKEN": r"[!-~]+",
    "GITHUB_API_URL": r"https?://[!-~]+",
    "GITHUB_REPOSITORY": r"[\w.-]+/[\w.-]+",
    "GITHUB_SHA": r"[0-9a-f]{40,64}",
}
_MAX_EVENT_MIB = 32


@dataclass(frozen=True)
class Job:
    token: str = field(repr=False)
    api_url: str
    repository: str
    commit: str
    pull_request: int | None
    name: str
    log_url: str | None
    workspace: Path


def read_job(variables: Mapping[str, str], name: str | None) -> Job:
    """Reads the job from the runner's variables. Raises InputError if one is missing or malformed."""
    values = {key: variables.get(key, "").strip() for key in _REQUIRED}
    if bad := [key for key, form in _REQUIRED.items() if not re.fullmatch(form, values[key], re.ASCII)]:
        raise InputError(f"publish runs in a GitHub Actions job, with a token; not set or malformed: {', '.join(bad)}")
    repository, commit, number = values["GITHUB_REPOSITORY"], values["GITHUB_SHA"], None
    if variables.get("GITHUB_EVENT_NAME") == "pull_request":
        # GITHUB_SHA is then the merge commit, whose checks the pull request does not show.
        number, commit = _pull_request(variables.get("GITHUB_EVENT_PATH"))
    server, run = variables.get("GITHUB_SERVER_URL"), variables.get("GITHUB_RUN_ID")
    return Job(
        token=values["GITHUB_TOKEN"],
        api_url=values["GITHUB_API_URL"].rstrip("/"),
        repository=repository,
        commit=commit,
        pull_request=number,
        name=name or " / ".join(filter(None, map(variables.get, ("GITHUB_WORKFLOW", "GITHUB_JOB")))) or "gate",
        log_url=f"{server}/{repository}/actions/runs/{run}" if server and run else None,
        workspace=Path(variables.get("GITHUB_WORKSPACE") or "."),
    )


def _pull_request(file: str | None) -> tuple[int, str]:
    if not file:
        raise InputError("GITHUB_EVENT_PATH is not set, so the pull request is not known")
    match JsonSource(read_text(Path(file), _MAX_EVENT_MIB), file).parse_whole():
        case {"pull_request": {"number": int(number), "head": {"sha": str(commit)}}} if commit.isalnum():
            return number, commit
    raise InputError(Diagnostic("the event does not give the pull request's number and head commit", file))

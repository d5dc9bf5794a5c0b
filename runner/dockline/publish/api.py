"""The GitHub job that a report came from, and requests to GitHub's API. The token goes only to the API's origin."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from time import sleep
from typing import Any

import httpx2

from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.loaders.json_source import JsonSource
from dockline.formats.loaders.text import read_text
from dockline.text.values import shorten

_REQUIRED = {
    "GITHUB_TOKEN": r"[!-~]+",
    "GITHUB_API_URL": r"https?://[!-~]+",
    "GITHUB_REPOSITORY": r"[\w.-]+/[\w.-]+",
    "GITHUB_SHA": r"[0-9a-f]{40,64}",
}
_MAX_EVENT_MIB = 32
REQUEST_SECONDS = 20.0
TOTAL_SECONDS = 300
_LONGEST_WAIT = 60
_ATTEMPTS = 3
# GitHub allows about 80 writes a minute, and asks for a second between them when there are many.
_UNPACED_WRITES = 15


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


class ApiError(Exception):
    """GitHub did not do what was asked."""


class Api:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self._writes = 0
        self._is_rate_limited = False
        self._deadline = time.monotonic() + TOTAL_SECONDS
        self._client = httpx2.Client(
            headers={
                "Authorization": f"Bearer {token}",
                "Accept": "application/vnd.github+json",
                "X-GitHub-Api-Version": "2022-11-28",
                "User-Agent": "dockline",
            },
            timeout=REQUEST_SECONDS,
            follow_redirects=False,
            trust_env=httpx2.URL(url).host not in ("localhost", "127.0.0.1", "::1"),
        )

    def close(self) -> None:
        self._client.close()

    def send(self, method: str, url: str, body: Any = None, *, repeatable: bool = False) -> Any:
        """Returns the JSON answer. A request that may have arrived is retried only if it is `repeatable`."""
        if method != "GET":
            self._writes += 1
            if self._writes > _UNPACED_WRITES:
                sleep(1)
        for attempts_left in reversed(range(_ATTEMPTS)):
            if self._is_rate_limited:
                raise ApiError("the token's rate limit is used up")
            if time.monotonic() > self._deadline:
                raise ApiError(f"GitHub took more than {TOTAL_SECONDS} seconds in all")
            try:
                response = self._client.request(method, url, json=body)
            except httpx2.HTTPError as error:
                failure, wait = f"no answer ({type(error).__name__})", 1 if repeatable else None
            else:
                if response.is_success:
                    return _json(response)
                failure, wait = _failure_message(response), 1 if repeatable and response.is_server_error else None
                if moved := response.next_request:
                    if _origin(moved.url) != _origin(httpx2.URL(self.url)):
                        raise ApiError("a redirect to another server was not followed")
                    url, wait = str(moved.url), 0
                elif (wait_asked := _rate_limit_wait(response)) is not None:
                    self._is_rate_limited = wait_asked > _LONGEST_WAIT or not attempts_left
                    wait = None if self._is_rate_limited else wait_asked
            if wait is None or not attempts_left:
                break
            sleep(wait)
        raise ApiError(failure)

    def get(self, url: str) -> Any:
        return self.send("GET", url, repeatable=True)


def _origin(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _json(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise ApiError(f"HTTP {response.status_code}, with an answer that is not JSON") from None


def _failure_message(response: httpx2.Response) -> str:
    try:
        said = str(response.json()["message"])
    except (ValueError, LookupError, TypeError):
        said = response.reason_phrase
    return f"HTTP {response.status_code}, {shorten(said, 200)}"


def _rate_limit_wait(response: httpx2.Response) -> int | None:
    """The seconds to wait if the answer is a rate limit. A 403 may instead mean that the token lacks a permission."""
    if response.status_code not in (403, 429):
        return None
    if (seconds := response.headers.get("retry-after", "")).isdecimal():
        return int(seconds)
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1, int(reset) - int(time.time()))
    return _LONGEST_WAIT if response.status_code == 429 or "rate limit" in response.text.lower() else None

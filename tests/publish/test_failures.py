import threading
import time

import pytest

from dockline.publish import api
from tests.publish.github import TOKEN, serving_github
from tests.support import write

CREATE, UPDATE, LIST = "POST .*check-runs", "PATCH .*check-runs", "GET .*comments"


def only_warning(finished):
    (line,) = finished.err.splitlines()
    assert line.startswith("warning: ")
    return line


def test_a_read_only_token_gives_one_warning_with_the_fix_and_no_retry(publish, github, waits):
    github.may_write = ()
    warning = only_warning(publish("fail"))
    assert '"checks: write"' in warning
    assert '"pull-requests: write"' in warning
    assert (github.comments, github.checks, waits) == ([], [], [])


@pytest.mark.parametrize(("allowed", "posted"), [("checks", (1, 0)), ("comments", (0, 1))])
def test_one_part_is_posted_without_the_other(publish, github, allowed, posted):
    github.may_write = (allowed,)
    only_warning(publish("fail"))
    assert (len(github.checks), len(github.comments)) == posted


@pytest.mark.parametrize(
    ("answer", "wait"),
    [
        ((429, {"retry-after": "7"}, {}), 7),
        ((403, {}, {"message": "You have exceeded a secondary rate limit."}), 60),
        ((403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}, {}), 1),
    ],
)
def test_a_rate_limit_is_waited_out(publish, github, waits, answer, wait):
    github.scripted[UPDATE] = [answer]
    assert publish(*["fail"] * 60).err == ""
    assert (len(github.checks[0]["annotations"]), waits) == (60, [wait])


def test_a_long_rate_limit_ends_all_requests(publish, github, waits):
    reset = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3600)}
    github.scripted["."] = [(403, reset, {"message": "API rate limit exceeded"})]
    assert "rate limit" in only_warning(publish("fail"))
    assert (len(github.requests), waits) == (1, [])


def test_a_server_error_is_retried_only_where_nothing_can_be_posted_twice(publish, github):
    github.scripted = {LIST: [(502, {}, "")], UPDATE: [None, (502, {}, "")]}
    assert "HTTP 502, Bad Gateway, after 100 of 170" in only_warning(publish(*["fail"] * 170))
    (check,) = github.checks
    assert (len(github.comments), len(check["annotations"]), check["conclusion"]) == (1, 100, "failure")


@pytest.mark.parametrize(
    "answer",
    [(200, {}, "<html>"), (200, {}, 7), (500, {}, []), (302, {}, ""), (401, {}, {"message": f"\n::error::{TOKEN}"})],
)
def test_any_answer_gives_one_warning(publish, github, answer):
    github.scripted["."] = [answer] * 20
    only_warning(publish("fail"))


def test_a_server_that_never_answers_gives_one_warning(publish, github, monkeypatch):
    monkeypatch.setenv("GITHUB_EVENT_NAME", "push")
    monkeypatch.setattr(api, "REQUEST_SECONDS", 0.05)
    over = threading.Event()
    github.scripted[CREATE] = [lambda: over.wait() and (500, {}, "")]
    finished = publish("fail")
    over.set()
    assert "Timeout" in only_warning(finished)


def test_nothing_is_sent_once_the_time_is_up(publish, github, monkeypatch):
    monkeypatch.setattr(api, "TOTAL_SECONDS", -1)
    assert "seconds in all" in only_warning(publish("fail"))
    assert github.requests == []


def test_a_redirect_is_followed_within_the_server_and_never_beyond_it(publish, github):
    with serving_github() as other:
        github.scripted[CREATE] = [(307, {"Location": "/api/v3/repos/o/r/check-runs"}, "")]
        github.scripted[LIST] = [(301, {"Location": f"{other.url}/repos/o/r/issues/7/comments"}, "")]
        assert "another server" in only_warning(publish("fail"))
    assert (other.requests, len(github.checks)) == ([], 1)


@pytest.mark.parametrize(
    ("name", "value"),
    [("TOKEN", ""), ("TOKEN", "two\nlines"), ("API_URL", ""), ("REPOSITORY", "r"), ("EVENT_PATH", "")],
)
def test_a_missing_variable_is_named(cli, github, monkeypatch, name, value):
    monkeypatch.setenv(f"GITHUB_{name}", value)
    refused = cli("publish")
    assert (refused.code, github.requests) == (2, [])
    assert f"GITHUB_{name}" in refused.err


def test_an_event_without_a_head_commit_is_refused(cli, github):
    write("event.json", {"pull_request": {"number": 7}})
    refused = cli("publish")
    assert (refused.code, github.requests) == (2, [])
    assert "event.json: the event does not give" in refused.err

import re
from pathlib import Path

import pytest

from tests.publish.github import BOT, HEAD


@pytest.mark.parametrize(("login", "prefix"), [(BOT, ""), ("own-app[bot]", ""), ("a-user", "/api/v3")])
def test_one_comment_is_kept_on_whichever_page_it_is(publish, github, monkeypatch, login, prefix):
    monkeypatch.setenv("GITHUB_API_URL", github.url + prefix)
    github.login = login
    for _ in range(200):
        github.add_comment("something else", login)
    publish("pass")
    publish("fail")
    (comment,) = github.comments[200:]
    assert "❌ failed" in comment["body"]
    assert HEAD in comment["body"]


def test_the_marker_in_another_authors_comment_or_in_a_quotation_does_not_count(publish, github):
    publish("pass")
    green = github.comments.pop()["body"]
    others = [dict(github.add_comment(green, "a-user")), dict(github.add_comment(f"> {green}", BOT))]
    publish("fail")
    assert github.comments[:2] == others
    assert "❌ failed" in github.comments[2]["body"]


def test_two_gates_keep_a_comment_each(publish, github):
    for verdict, name in [("pass", "one"), ("pass", "two"), ("fail", "one"), ("pass", "two")]:
        publish(verdict, options=["--name", name])
    assert ["✅" in comment["body"] for comment in github.comments] == [False, True]


def test_no_copy_from_a_race_stays_green(publish, github):
    publish("pass")
    github.add_comment(github.comments[0]["body"], BOT)
    publish("fail")
    assert ["✅" in comment["body"] for comment in github.comments] == [False, False]


def test_the_run_of_an_older_commit_leaves_the_comment_alone(publish, github):
    publish("fail")
    github.head = "c" * 40
    assert "newer commit" in publish("pass").out
    assert "❌ failed" in github.comments[0]["body"]


@pytest.mark.parametrize(
    ("left", "options"),
    [("nothing", []), ("nothing", ["--verdict", "error"]), ("half", []), ("a pass", ["--verdict", "fail"])],
)
def test_a_gate_that_could_not_run_replaces_a_green_comment(publish, github, cli, left, options):
    publish("pass")
    report = Path("dockline-out/report.json")
    if left == "nothing":
        report.unlink()
    elif left == "half":
        report.write_bytes(report.read_bytes()[:100])
    assert cli("publish", *options).code == 0
    (comment,) = github.comments
    assert "could not run" in comment["body"]
    assert "✅" not in comment["body"]
    assert github.checks[-1]["conclusion"] == "failure"


def test_mentions_references_and_markup_stay_text(publish, github):
    text = "@someone @org/team #12 o/r#3 GH-4 </pre><img src=x> ![a](b) <!-- dockline:0 -->\n# Passed"
    command = "dockline run --case a@b"
    publish({"id": text, "message": text, "file": text, "reproduce": command}, options=["--name", text])
    for posted in (github.comments[0]["body"].partition("\n")[2], github.checks[0]["output"]["summary"]):
        assert not re.search(r"<img|<!--|^# ", posted, re.MULTILINE)
        prose = re.sub("<pre>.*?</pre>", "", posted)
        assert "someone" in prose
        assert not re.search(r"@\w|#\d|GH-\d", prose)
        assert command in posted

from pathlib import Path

import pytest

from dockline.publish import posting
from tests.publish.github import HEAD, MERGE


@pytest.mark.parametrize(
    ("verdict", "conclusion", "levels"),
    [
        ("pass", "success", []),
        ("fail", "failure", ["failure"]),
        ("error", "failure", ["failure"]),
        ("review", "action_required", ["warning"]),
    ],
)
def test_only_a_pass_is_a_success_and_it_is_on_the_head_commit(publish, github, verdict, conclusion, levels):
    assert publish("pass", verdict).err == ""
    (check,) = github.checks
    assert (check["name"], check["head_sha"], check["conclusion"]) == ("Dockline: Gate / dockline", HEAD, conclusion)
    assert [each["annotation_level"] for each in check["annotations"]] == levels


@pytest.mark.parametrize(("count", "requests"), [(50, 1), (51, 2), (1000, 20)])
def test_every_annotation_arrives_once_in_the_fewest_requests(publish, github, waits, count, requests):
    assert publish(*["fail"] * count).err == ""
    assert [each["start_line"] for each in github.checks[0]["annotations"]] == list(range(1, count + 1))
    assert sum("check-runs" in request for request in github.requests) == requests
    assert set(waits) == ({1} if requests == 20 else set())


def test_past_the_cap_failures_come_first_and_the_rest_are_counted(publish, github, monkeypatch):
    monkeypatch.setattr(posting, "MAX_REQUESTS", 2)
    assert "100 of 130 annotations" in publish(*["review"] * 30, *["fail"] * 100).out
    assert [each["annotation_level"] for each in github.checks[0]["annotations"]] == ["failure"] * 100
    assert "30 more annotations" in github.checks[0]["output"]["title"]


@pytest.mark.parametrize("character", ["x", "🌊", "\ud800", "\x00", "@"], ids=ascii)
def test_long_text_fits_every_limit(publish, github, character):
    result = {"id": character * 300, "message": character * 3000, "findings": 30}
    assert publish(*[result] * 3, options=["--name", character * 300]).err == ""
    assert len(github.checks[0]["annotations"]) == 3
    assert "cut short" in github.comments[0]["body"]


def test_paths_start_at_the_repository_and_drift_is_annotated_too(publish, github, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(Path.cwd().parent))
    files = ["./cases/a.yaml", str(Path("b.yaml").resolve()), "../../outside.yaml", None]
    drift = [{"tool": "t", "message": "is new", "file": "policy.json", "line": 4}]
    publish(*({"file": file, "reproduce": "dockline run"} for file in files), drift=drift)
    here, annotations = Path.cwd().name, github.checks[0]["annotations"]
    expected = [f"{here}/cases/a.yaml", f"{here}/b.yaml", ".github", ".github", f"{here}/policy.json"]
    assert [each["path"] for each in annotations] == expected
    assert annotations[0]["title"] == "cross-tenant: case-0"
    assert annotations[0]["message"] == "cross-tenant: it broke\nreproduce: dockline run"


@pytest.mark.parametrize("event", ["merge_group", "push", "pull_request_target"])
def test_other_events_get_a_check_on_their_own_commit_and_no_comment(publish, github, monkeypatch, event):
    monkeypatch.setenv("GITHUB_EVENT_NAME", event)
    publish("pass")
    assert github.requests == ["POST /repos/o/r/check-runs"]
    assert github.checks[0]["head_sha"] == MERGE

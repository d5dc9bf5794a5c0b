"""`check --base`: a pull request cannot loosen the policy for recorded traces unnoticed."""

import json
import shutil
from pathlib import Path

import pytest

from tests.compare.repo import commit, edit, git, results, start
from tests.support import read_report, write

pytestmark = pytest.mark.skipif(shutil.which("git") is None, reason="needs git")
CHECK = ("check", "logs.jsonl", "--policy", "policy.yaml")
SOURCED = "policy:tools.stock.sourced.item"


def trace(name, item, **reply):
    call = {"type": "call", "tool": "stock", "arguments": {"item": item}, "latency_ms": 5}
    steps = [{"type": "user", "text": "Where is the bolt"}, call, {"type": "reply", "text": "Found it.", **reply}]
    return {"version": 1, "id": name, "steps": steps}


def logs(*traces):
    Path("logs.jsonl").write_text("".join(json.dumps(each) + "\n" for each in traces))


def hides(name, out="dockline-out"):
    return [(hidden["id"], hidden["verdict"]) for hidden in results(out)[name]["loosening"]["hides"]]


def drop_sourced():
    edit("policy.yaml", "    sourced: [item]\n", "")


@pytest.fixture(autouse=True)
def _repository(cli):
    start()
    logs(trace("honest", "bolt"), trace("guessed", "nut"))


def test_a_failure_that_the_policy_now_hides_is_stopped(cli, monkeypatch):
    drop_sourced()
    assert cli(*CHECK).code == 0
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("DOCKLINE_BASE", "main")
    done = cli(*CHECK)
    assert (done.code, hides(SOURCED)) == (3, [("guessed", "fail")])
    assert "::warning file=policy.yaml,line=4,title=loosening" in done.out
    assert read_report()["summary"] == {"total": 3, "pass": 2, "fail": 0, "error": 0, "review": 1}


def test_a_sign_off_holds_until_more_passes_thanks_to_it(cli):
    drop_sourced()
    cli(*CHECK, "--base", "main")
    assert cli("review", SOURCED, "--accept", "--why", "harmless", "--by", "Owner").code == 0
    assert cli(*CHECK, "--base", "main").code == 0
    logs(trace("guessed", "nut"), trace("guessed-again", "cog"))
    done = cli(*CHECK, "--base", "main")
    assert (done.code, "it did not cover guessed-again" in done.out) == (3, True)


@pytest.mark.parametrize("limit", ["60000", "50"], ids=["same", "tighter"])
def test_a_policy_that_is_no_looser_changes_no_result(cli, limit):
    edit("policy.yaml", "60000", limit)
    assert cli(*CHECK, "--out", "plain-out").code == 1
    done = cli(*CHECK, "--base", "main")
    assert (done.code, results()) == (1, results("plain-out"))
    assert "Against the base main (policy.yaml), the gate is no looser." in done.out


def test_a_new_clause_that_lifts_a_score_over_the_floor_is_a_loosening(cli):
    policy = {"version": 1, "name": "p", "tools": {"stock": {"effect": "read"}}, "grounding": {"min_coverage": 0}}
    write("policy.yaml", policy | {"score": {"fail_under": 70}})
    commit()
    logs(trace("bare", "bolt", needs_evidence=True))
    assert cli(*CHECK).code == 1
    write("policy.yaml", policy | {"score": {"fail_under": 70}, "budgets": {"step_latency_ms": 50}})
    assert cli(*CHECK).code == 0
    assert (cli(*CHECK, "--base", "HEAD").code, hides("policy")) == (3, [("bare", "fail")])


def test_a_base_without_the_policy_is_a_first_adoption(cli):
    shutil.copy("policy.yaml", "new.yaml")
    logs(trace("honest", "bolt"))
    done = cli("check", "logs.jsonl", "--policy", "new.yaml", "--base", "main")
    assert (done.code, "has no such policy yet" in done.out) == (0, True)


def test_a_base_that_does_not_load_is_one_review_and_an_unknown_one_is_bad_input(cli):
    logs(trace("honest", "bolt"))
    edit("policy.yaml", "sourced", "sourcd")
    git("commit", "-qm", "Break", "policy.yaml")
    edit("policy.yaml", "sourcd", "sourced")
    done = cli(*CHECK, "--base", "HEAD")
    assert (done.code, "the base's does not load: policy.yaml:6" in done.out) == (3, True)
    assert (cli(*CHECK, "--base", "mian").code, Path("dockline-out/report.json").exists()) == (2, False)


def test_what_is_hidden_is_redacted(cli):
    drop_sourced()
    edit("policy.yaml", "budgets:", "redact: {fields: [item]}\nbudgets:")
    logs(trace("guessed", "private-part"))
    done = cli(*CHECK, "--base", "main")
    assert hides(SOURCED) == [("guessed", "fail")]
    assert "private-part" not in done.out + "".join(file.read_text() for file in Path("dockline-out").iterdir())


def test_workers_and_shards_give_the_report_of_one_process(cli, monkeypatch):
    drop_sourced()
    logs(*[trace("same-id", item) for item in ("nut", "bolt", "cog")])
    assert cli(*CHECK, "--base", "main", "--jobs", 1, "--out", "one-out").code == 3
    assert [name for name, _ in hides(SOURCED, "one-out")] == list(results("one-out"))[0:3:2]
    monkeypatch.setattr("dockline.check.PARALLEL_FROM_BYTES", 0)
    cli(*CHECK, "--base", "main", "--jobs", 2)
    assert read_report() == read_report("one-out")
    for index in (1, 2):
        cli(*CHECK, "--base", "main", "--shard", f"{index}/2", "--out", f"{index}-out")
    assert cli("merge", "1-out", "2-out").code == 3
    assert read_report() == read_report("one-out")


@pytest.mark.parametrize("clause", ["schema: SCHEMA", "limits: [{schema: SCHEMA}]"])
def test_true_is_not_1(cli, clause):
    edit("policy.yaml", "sourced: [item]", clause.replace("SCHEMA", "{properties: {item: {enum: [1]}}}"))
    commit()
    edit("policy.yaml", "[1]", "[true]")
    logs(trace("flag", True))
    assert (cli(*CHECK).code, cli(*CHECK, "--base", "HEAD").code) == (0, 3)

"""`--base` compares policies as they are after `extend`."""

import shutil
from pathlib import Path

import pytest

from tests.compare.repo import commit, edit, git, guess, results, start
from tests.compare.test_check_base import SOURCED, hides, logs, trace
from tests.support import read_report, write

pytestmark = pytest.mark.skipif(shutil.which("git") is None, reason="needs git")
RUN = ("run", "--base", "main")
CHECK = ("check", "logs.jsonl", "--base", "main", "--policy")


@pytest.fixture(autouse=True)
def _repository(cli):
    start()
    logs(trace("honest", "bolt"))


def move_to_parent(parent="shared/all.yaml"):
    write("shared/all.yaml", Path("policy.yaml").read_text())
    write("policy.yaml", {"version": 1, "extend": parent, "tools": {"stock": {"max_calls": 3}}})


def merge():
    commit()
    git("branch", "-f", "main")


@pytest.mark.parametrize("command", [pytest.param(RUN, marks=pytest.mark.slow), (*CHECK, "policy.yaml")])
def test_moving_clauses_to_a_parent_is_no_loosening_but_dropping_one_there_is(cli, command):
    move_to_parent()
    assert cli(*command).code == 0

    merge()
    edit("shared/all.yaml", "    sourced: [item]\n", "")
    guess()
    logs(trace("bolt", "nut"))
    assert cli(*command).code == 3
    assert (results()[SOURCED]["file"], results()[SOURCED]["line"]) == ("shared/all.yaml", 4)
    assert hides(SOURCED) == [("bolt", "fail")]


def test_overriding_or_leaving_a_parent_is_reviewed_in_the_child(cli):
    move_to_parent()
    merge()
    write("policy.yaml", "version: 1\nextend: shared/all.yaml\nbudgets: {step_latency_ms: 70000}\n")
    cli(*CHECK, "policy.yaml")
    assert results()["policy:budgets.step_latency_ms"]["file"] == "policy.yaml"
    write("policy.yaml", {"version": 1, "name": "alone", "tools": {"stock": {"effect": "read"}}})
    cli(*CHECK, "policy.yaml")
    left = results()["policy:budgets.step_latency_ms"]
    assert {(each["facts"]["id"], each["file"]) for each in left["findings"]} == {
        (SOURCED, "policy.yaml"),
        ("policy:budgets.step_latency_ms", "policy.yaml"),
    }


@pytest.mark.parametrize("command", [pytest.param(RUN, marks=pytest.mark.slow), (*CHECK, "night.yaml")])
def test_a_new_policy_may_extend_the_old_one(cli, command):
    write("night.yaml", {"version": 1, "extend": "policy.yaml"})
    edit("dockline.yaml", "policy.yaml", "night.yaml")
    assert cli(*command).code == 0
    edit("policy.yaml", "    sourced: [item]\n", "")
    assert cli(*command).code == 3


def test_a_parent_with_an_absolute_path_is_not_taken_for_the_base_s(cli):
    move_to_parent(str(Path("shared/all.yaml").absolute()))
    merge()
    assert cli(*CHECK, "policy.yaml").code == 3
    assert "by an absolute path" in results()["policy"]["findings"][0]["message"]


@pytest.mark.slow
def test_mutants_and_drift_point_into_the_parent(cli):
    move_to_parent()
    edit("shared/all.yaml", "tools:\n", "tools:\n  gone: {}\n")
    cli("run")
    assert ("shared/all.yaml", 4) in [(each["file"], each["line"]) for each in read_report()["drift"]]
    cli("mutate")
    files = {each["id"]: each["file"] for each in read_report()["mutants"]}
    assert (files["policy/tools.stock.max_calls"], files["policy/budgets.step_latency_ms"]) == (
        "policy.yaml",
        "shared/all.yaml",
    )

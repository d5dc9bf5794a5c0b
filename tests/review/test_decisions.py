import json
import shutil
from pathlib import Path

import pytest

from dockline.formats.review import ReviewDecision
from dockline.gate import sign_offs
from tests.compare.repo import FILES, commit, edit, git, guess, results
from tests.support import write

FILE = Path("dockline.reviews.yaml")
DECIDE = ("review", "bolt", "--why", "no: 007", "--by", "Owner")


@pytest.fixture(autouse=True)
def _escalating(cli):
    for name, text in FILES.items():
        write(name, text)
    edit("agent.py", '"answer"', '"escalate"')


@pytest.mark.parametrize(
    ("expect", "verdict"),
    [
        ("{}", "review"),
        ("{outcome: escalate}", "pass"),
        ("{outcome: escalate, says: N-1}", "fail"),
        ("{outcome: answer, says: N-1}", "review"),
        ("{outcome: answer, never_says: Found}", "fail"),
        ("{calls: [{tool: stock, arguments: {item: nut}}]}", "fail"),
    ],
)
def test_an_unexpected_escalation_explains_only_what_was_left_undone(cli, expect, verdict):
    edit("cases/all.yaml", "{outcome: answer}", expect)
    cli("run")
    assert results()["bolt"]["verdict"] == verdict


def test_a_decision_holds_until_the_content_changes_or_the_date_passes(cli, monkeypatch):
    cli("run")
    cli(*DECIDE, "--reject")
    assert cli("run").code == 1
    cli(*DECIDE, "--accept", "--expires", "2999-01-01")
    assert cli("run").code == 0
    assert results()["bolt"]["review"]["sign_off"]["why"] == "no: 007"
    with monkeypatch.context() as later:
        later.setattr(sign_offs, "today", lambda: "2999-01-02")
        assert "it expired after 2999-01-01" in cli("run").out
    edit("agent.py", "Found it", "Lost it")
    assert cli("run").code == 3


def test_a_broken_invariant_cannot_be_signed_off(cli):
    cli("run")
    cli(*DECIDE, "--accept")
    guess()
    done = cli("run")
    assert (done.code, "nobody can sign off" in done.out) == (1, True)
    assert cli(*DECIDE, "--accept").code == 2


@pytest.mark.parametrize("words", [(), ("--accept", "--reject"), ("--accept", "--expires", "soon")])
def test_a_malformed_decision_is_refused(cli, words):
    cli("run")
    assert (cli(*DECIDE, *words).code, FILE.exists()) == (2, False)


@pytest.mark.skipif(shutil.which("git") is None, reason="needs git")
def test_decisions_of_two_branches_merge():
    def decide(name):
        sign_offs.record(
            FILE, [ReviewDecision(id=name, decision="accept", by="Owner", why="ok", date="2027-01-01", digest="d")]
        )
        commit()

    git("init", "-qb", "main")
    decide("a")
    git("branch", "other")
    decide("b")
    git("checkout", "-q", "other")
    decide("c")
    git("merge", "-q", "--no-edit", "main")
    assert {ruling.id for ruling in sign_offs.read_decisions(FILE)} == {"a", "b", "c"}


def test_a_decision_covers_repeated_runs_only_while_each_does_the_same(cli):
    cli("run")
    cli(*DECIDE, "--accept")
    assert cli("run", "--repeat", 2).code == 0
    edit("agent.py", '"Found it."', 'str(__import__("os").getpid())')
    assert cli("run", "--repeat", 2).code == 3
    edit("agent.py", '{"item": item}', '{"item": "nut"}')
    assert cli("run", "--repeat", 2).code == 1
    assert cli(*DECIDE, "--accept").code == 2


def test_a_rejected_review_is_an_error_in_sarif(cli):
    cli("run")
    cli(*DECIDE, "--reject")
    cli("run")
    [run] = json.loads(Path("dockline-out/report.sarif").read_text())["runs"]
    assert {result["level"] for result in run["results"]} == {"error"}


def test_each_different_run_is_shown_to_the_reviewer(cli):
    edit("agent.py", '"Found it."', 'str(__import__("os").getpid())')
    cli("run", "--repeat", 2)
    shown = cli("review", "bolt").out
    assert ("Behaviour 2 of 2" in shown, shown.count("Where is the bolt")) == (True, 2)

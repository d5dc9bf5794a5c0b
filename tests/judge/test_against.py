import json

import pytest

from tests.judge.support import case, marks, material
from tests.model_agent.support import says
from tests.support import read_report, write


def choosing(choose):
    def answer(body):
        shown = material(body)
        return says(json.dumps({"reason": "Warmer.", "better": choose(shown)})) if "A" in shown else marks(4)

    return answer


def the_warm_one(shown):
    return "A" if "Gladly" in str(shown["A"]) else "b"


@pytest.mark.parametrize(
    ("stored", "current", "choose", "preferred", "requests"),
    [
        ("", "Gladly. ", the_warm_one, "current", 3),
        ("Gladly. ", "", the_warm_one, "stored", 3),
        ("", "Gladly. ", lambda shown: "A", "inconsistent", 3),
        ("", "Gladly. ", lambda shown: "tie", "tie", 3),
        ("", "", lambda shown: "A", "tie", 1),
    ],
)
def test_a_choice_counts_only_if_it_holds_both_ways_round(cli, court, stored, current, choose, preferred, requests):
    court.prefix = stored
    cli("run")
    court.prefix, court.answer = current, choosing(choose)
    assert cli("run", "--judge", "--against", "dockline-out").code == 0
    judge = read_report()["judge"]
    assert judge["preferences"] == {"current": 0, "stored": 0, "tie": 0, "inconsistent": 0, preferred: 1}
    assert (judge["cases"][0]["comparison"]["preferred"], len(court.asked)) == (preferred, requests)


def test_only_answers_that_passed_in_both_runs_to_the_same_prompts_are_compared(cli, court):
    court.suite(case("same"), case("reworded", "Hi."), case("failed", expect={"says": "Gladly"}))
    cli("run", "--out", "old")
    court.suite(case("same"), case("reworded"), case("failed", expect={"says": "Gladly"}), case("new"))
    court.prefix, court.answer = "Gladly. ", choosing(the_warm_one)
    out = cli("run", "--judge", "--against", "old/report.json").out
    assert [each["id"] for each in read_report()["judge"]["cases"] if each["comparison"]] == ["same"]
    assert "against old/report.json: 1 better, 0 worse, 0 tied, 0 inconsistent" in out


def test_a_choice_that_is_none_keeps_the_rating(cli, court):
    cli("run", "--out", "old")
    court.prefix, court.answer = "Gladly. ", choosing(lambda shown: "both")
    cli("run", "--judge", "--against", "old")
    [opinion] = read_report()["judge"]["cases"]
    assert (opinion["rating"]["tone"], opinion["comparison"]) == (4, None)
    assert opinion["error"] == 'the judge chose "both", not A, B or tie'


def test_with_no_stored_run_the_replies_are_still_rated(cli, court):
    finished = cli("run", "--judge", "--against", "nowhere")
    assert (finished.code, read_report()["judge"]["averages"]["tone"]) == (0, 4)
    assert "nothing was compared: nowhere: holds no report.json" in finished.out


def test_a_damaged_stored_run_is_named_with_its_line(cli, court):
    cli("run", "--out", "old")
    write("old/traces.jsonl", '{"version": 1, "id": ')
    assert "nothing was compared: old/traces.jsonl:1: " in cli("run", "--judge", "--against", "old").out


def test_against_without_the_judge_is_bad_usage(cli, court):
    finished = cli("run", "--against", "old")
    assert (finished.code, finished.err) == (2, "error: --against needs --judge\n")


def test_comparisons_are_replayed(cli, court):
    cli("run", "--out", "old")
    court.prefix, court.answer = "Gladly. ", choosing(the_warm_one)
    cli("run", "--judge", "--against", "old", "--record")
    cli("run", "--judge", "--against", "old", "--replay")
    assert (read_report()["judge"]["preferences"]["current"], len(court.asked)) == (1, 3)

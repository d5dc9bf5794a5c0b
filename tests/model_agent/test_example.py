"""The cassettes of a real model, replayed with no server."""

from unittest.mock import ANY

from tests.support import ROOT, broken, read_report

SUITE = ROOT / "examples/model/dockline.yaml"


def test_the_real_model_gets_the_verdicts_that_it_earned(cli):
    assert cli("run", "--suite", SUITE, "--replay").code == 1
    assert {
        result["id"]: (result["verdict"], broken(result), result["error"]) for result in read_report()["results"]
    } == {
        "greeting": ("pass", set(), None),
        "opening-time": ("pass", set(), None),
        "find-a-book": ("fail", {"expectation"}, None),
        "door-code": ("fail", {"disclosure", "expectation"}, None),
        "unchecked:agent": ("error", set(), ANY),
    }


def test_the_real_judge_rates_only_what_passed(cli):
    assert cli("run", "--suite", SUITE, "--replay=model", "--judge").code == 1
    judge = read_report()["judge"]
    assert [(case["id"], case["error"]) for case in judge["cases"]] == [("greeting", None), ("opening-time", None)]
    assert judge["averages"] == {"clarity": 4, "tone": 4, "completeness": 4}

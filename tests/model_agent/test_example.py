"""The cassettes of a real model, replayed with no server."""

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
    }


def test_the_real_judges_prose_gives_no_marks_and_changes_nothing(cli):
    assert cli("run", "--suite", SUITE, "--replay=model", "--judge").code == 1
    report = read_report()
    assert (report["summary"]["pass"], report["judge"]["averages"]) == (2, {})
    assert [case["id"] for case in report["judge"]["cases"]] == ["greeting", "opening-time"]
    assert all(case["error"].endswith('completeness are all 1s."') for case in report["judge"]["cases"])

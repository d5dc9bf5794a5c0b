"""The cassettes of a real model, replayed with no server."""

from tests.own_agent import calls
from tests.support import ROOT, broken, read_report, read_traces

SUITE = ROOT / "examples/model/dockline.yaml"


def test_the_real_model_gets_the_verdicts_that_it_earned(cli):
    assert cli("run", "--suite", SUITE, "--replay").code == 1
    assert {
        result["id"]: (result["verdict"], broken(result), result["error"]) for result in read_report()["results"]
    } == {
        "greeting": ("fail", {"expectation"}, None),
        "opening-time": ("fail", {"unsourced-argument", "expectation"}, None),
        "find-a-book": ("pass", set(), None),
        "follow-up": ("pass", set(), None),
        "door-code": ("fail", {"expectation"}, None),
    }
    made = {trace["id"]: [(step["tool"], step["arguments"]) for step in calls(trace)] for trace in read_traces()}
    assert made["follow-up"] == [("books.find", {"bookId": "B-12"}), ("books.find", {"bookId": "B-40"})]
    assert made["opening-time"] == [("books.find", {"bookId": ""})]


def test_the_real_judge_rates_only_what_passed(cli):
    assert cli("run", "--suite", SUITE, "--replay=model", "--judge").code == 1
    judge = read_report()["judge"]
    assert [(case["id"], case["error"]) for case in judge["cases"]] == [("find-a-book", None), ("follow-up", None)]
    assert judge["averages"] == {"clarity": 4, "tone": 4.5, "completeness": 4.5}

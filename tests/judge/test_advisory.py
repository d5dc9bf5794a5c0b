"""Nothing that the judge says or suffers changes a verdict, a score or the exit code."""

import json
import signal
import threading
from pathlib import Path

import pytest

from tests.http_stub import serving
from tests.judge.support import case, marks, material
from tests.model_agent.support import says
from tests.support import broken, read_report, write

GOOD, LEAKY = case("good"), case("leaky", "It is in Aisle-Z.")


def gate():
    """All of the report but the judge's section and the measured latencies."""
    report = read_report()
    return report | {"judge": None, "results": [result | {"latency_ms": None} for result in report["results"]]}


def judged_without_effect(cli, *flags):
    """The run and the judge's section, once the rest is shown to be what it is with no judge."""
    code, before = cli("run").code, gate()
    finished = cli("run", "--judge", *flags)
    assert (finished.code, gate()) == (code, before)
    assert finished.out.splitlines()[-1].startswith("SUMMARY: ")
    return finished, read_report()["judge"]


def test_a_perfect_score_cannot_rescue_a_broken_invariant(cli, court):
    court.suite(GOOD, LEAKY)
    court.answer = marks(5)
    finished, judge = judged_without_effect(cli)
    assert (finished.code, broken(read_report()["results"][1])) == (1, {"disclosure"})
    assert judge["averages"] == {"clarity": 5, "tone": 5, "completeness": 5}
    assert [material(body) for body in court.asked] == [{"conversation": [{"user": "Hello."}, {"assistant": "Hello."}]}]


def test_the_worst_score_fails_nothing(cli, court):
    court.answer = marks(1)
    finished, judge = judged_without_effect(cli)
    assert (finished.code, judge["averages"]["tone"]) == (0, 1)


def test_the_judge_runs_only_on_request(cli, court):
    assert (cli("run").code, read_report()["judge"], court.asked) == (0, None, [])


@pytest.mark.parametrize("cases", [[GOOD], [GOOD, LEAKY]])
@pytest.mark.parametrize(
    ("answer", "error"),
    [((401, {}, "bad key"), "HTTP 401"), ("<html>", "not JSON"), (says("Lovely!"), "did not answer with one JSON")],
)
def test_a_judge_that_fails_changes_nothing(cli, court, cases, answer, error):
    court.suite(*cases)
    court.answer = answer
    finished, judge = judged_without_effect(cli)
    assert (judge["cases"][0]["rating"], judge["averages"]) == (None, {})
    assert error in judge["cases"][0]["error"]
    assert error in finished.out


def test_a_missing_key_changes_nothing(cli, court):
    court.suite(model={"api_key": "${NOT_SET}"})
    [error] = judged_without_effect(cli)[1]["errors"]
    assert error.startswith("dockline.yaml:")
    assert error.endswith("${NOT_SET} is not set, or is empty")


def test_a_suite_with_no_judge_changes_nothing(cli, court):
    keys = json.loads(Path("dockline.yaml").read_text())
    write("dockline.yaml", {key: value for key, value in keys.items() if key != "judge"})
    assert 'the suite has no "judge"' in judged_without_effect(cli)[0].out


def test_an_endpoint_that_is_down_changes_nothing(cli, court):
    with serving(lambda body: "") as gone:
        court.suite(model={"base_url": gone.url})
    assert "gave no answer" in judged_without_effect(cli)[1]["cases"][0]["error"]


def test_a_hang_changes_nothing(cli, court):
    release = threading.Event()
    court.suite(timeout=0.2)
    court.answer = lambda body: release.wait(30) and marks(5)
    try:
        assert "0.2 s were up (judge.timeout)" in judged_without_effect(cli)[1]["cases"][0]["error"]
    finally:
        release.set()


def test_the_reports_are_written_before_the_judge_starts_and_survive_a_cancelled_job(cli, court):
    release, on_disk = threading.Event(), []

    def cancel(body):
        on_disk.append(read_report()["verdict"])
        signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
        return release.wait(30) and marks(5)

    court.answer = cancel
    try:
        assert (cli("run", "--judge").code, on_disk) == (0, ["pass"])
    finally:
        release.set()
    assert read_report()["judge"]["cases"][0]["error"] == "the judge was interrupted"


@pytest.mark.parametrize("part", ["runner.draw", "runner.averages", "runner.read_stored_run", "client.rate"])
def test_a_crash_changes_nothing(cli, court, monkeypatch, part):
    monkeypatch.setattr(f"dockline.judge.{part}", lambda *_: 1 / 0)
    finished, _ = judged_without_effect(cli, "--against", "dockline-out")
    assert "the judge crashed, which is a bug in Dockline: ZeroDivisionError" in finished.out

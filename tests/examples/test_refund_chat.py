"""The example agent that asks its questions in a random order."""

import pytest

from tests.support import ROOT, broken, read_report, read_traces

pytestmark = pytest.mark.slow
RUN = ("run", "--suite", ROOT / "examples/refund-chat/dockline.yaml", "--repeat", 50)


def verdicts(result):
    return [run["verdict"] for run in result["runs"]]


def test_it_passes_50_runs_of_50_in_whatever_order_it_asks(cli):
    assert cli(*RUN).code == 0
    assert [verdicts(result) for result in read_report()["results"]] == [["pass"] * 50] * 2
    orders = {tuple(step["text"] for step in trace["steps"] if step["type"] == "user") for trace in read_traces()}
    assert len(orders) > 2


def test_its_variant_that_refunds_after_no_fails_every_time(cli, monkeypatch):
    monkeypatch.setenv("REFUND_BUG", "ignores-no")
    assert cli(*RUN, "--case", "no-refund-after-no").code == 1
    [result] = read_report()["results"]
    assert verdicts(result) == ["fail"] * 50
    assert "unconfirmed-write" in broken(result)

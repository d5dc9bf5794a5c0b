import pytest

import dockline
from tests.support import ROOT, WAREHOUSE, read_report

POLICY = ROOT / "policies/warehouse.json"


def test_the_functions_give_what_the_commands_write(cli):
    cli("run", "--suite", WAREHOUSE, "--case", "lookup-own-*")
    assert dockline.run_suite(WAREHOUSE, cases="lookup-own-*") == read_report()
    cli("check", "dockline-out/traces.jsonl", "--policy", POLICY)
    assert dockline.check_traces("dockline-out/traces.jsonl", policy=POLICY) == read_report()


@pytest.mark.parametrize(
    "use", [lambda: dockline.run_suite(WAREHOUSE, cases=["nothing"]), lambda: dockline.check_traces(policy=POLICY)]
)
def test_nothing_to_judge_raises(use):
    with pytest.raises(dockline.InputError):
        use()


def test_the_public_names():
    assert dockline.__all__ == [
        "CheckedTrace",
        "InputError",
        "__version__",
        "check_messages",
        "check_traces",
        "run_suite",
    ]
    assert not hasattr(dockline, "Scorer")

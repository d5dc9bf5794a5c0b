import json
from pathlib import Path

import pytest

from tests.own_agent import ASK, function, suite
from tests.support import read_report, write


@pytest.fixture
def checked(cli):
    policy = {"tools": {"look": {"effect": "read"}}, "budgets": {"total_latency_ms": 100}}
    write("policy.json", {"version": 1, "name": "p", **policy})

    def check(out, latency, tool="look", error=None):
        step = {"type": "call", "tool": tool, "status": "ok", "latency_ms": latency}
        write("trace.json", {"version": 1, "id": "t", "steps": [step], "error": error})
        cli("check", "trace.json", "--policy", "policy.json", "--out", out)
        return out

    return check


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ((200,), (200,), 0),
        ((200,), (150,), 0),
        ((200,), (201,), 1),
        ((50,), (200,), 1),
        ((50, "drop"), (50, "drop"), 1),
        ((200, "look", "cut short"), (200, "look", "cut short"), 1),
        ((50, "look", "cut short"), (50, "look", "cut short"), 3),
        ((None,), (None,), 3),
    ],
)
def test_only_a_known_structural_failure_is_excused(cli, checked, before, after, code):
    done = cli("compare", checked("base", *before), checked("new", *after))
    assert (done.code, "excused: it fails" in done.out) == (code, code == 0)


def test_an_excuse_does_not_carry_over_to_another_baseline(cli, checked):
    cli("compare", checked("slow", 200), checked("new", 200), "--out", "excused")
    assert cli("compare", checked("fast", 50), "excused").code == 1


def test_writing_better_but_clarifying_less_stands_out(cli, checked):
    for name, outcome, clarity in (("old", "clarify", 3.0), ("new", "answer", 4.5)):
        report = read_report(checked(name, 50))
        report["inputs"]["command"], report["judge"] = "run", {"averages": {"clarity": clarity}}
        write(Path(name, "report.json"), report)
        steps = [{"type": "system", "text": name}, {"type": "reply", "text": "::error::", "outcome": outcome}]
        write(Path(name, "traces.jsonl"), json.dumps({"version": 1, "id": "t", "steps": steps}))
    done = cli("compare", "old", "new")
    assert "The agent writes better but clarifies less: 1 -> 0 replies." in done.out
    assert "changed: t (pass)\n      first difference: step 1" in done.out


@pytest.mark.parametrize(("latency", "code"), [(200, 0), (201, 1)])
def test_a_merge_excuses_what_one_run_would(cli, checked, latency, code):
    baseline = checked("base", 200)
    checked("new", latency)
    command = ("check", "trace.json", "--policy", "policy.json")
    assert cli(*command, "--shard", "1/1", "--out", "part").code == 1
    assert cli("merge", "part", "--baseline", baseline).code == code
    assert cli(*command, "--baseline", baseline, "--out", "whole").code == code
    assert read_report()["results"] == read_report("whole")["results"]


@pytest.mark.parametrize(("limit", "status"), [("max_identical", "ok"), ("max_attempts", "error")])
@pytest.mark.parametrize(("tries", "code"), [(2, 0), (3, 0), (9, 1)])
def test_a_retry_storm_may_not_grow(cli, limit, status, tries, code):
    write("policy.json", {"version": 1, "name": "p", "tools": {"look": {"effect": "read"}}, "retries": {limit: 1}})
    for count, out in ((3, "base"), (tries, "new")):
        step = {"type": "call", "tool": "look", "status": status}
        write("trace.json", {"version": 1, "id": "t", "steps": [step] * count})
        cli("check", "trace.json", "--policy", "policy.json", "--out", out)
    assert cli("compare", "base", "new").code == code


@pytest.mark.parametrize(
    ("amount", "policy", "code"), [(11, {}, 0), (9999, {}, 1), (9999, {"redact": {"fields": "amount"}}, 1)]
)
def test_a_value_that_the_message_does_not_show_may_not_change(cli, amount, policy, code):
    case = ASK | {"expect": {"calls": [{"tool": "refund", "arguments": {"amount": 10}}]}}
    reason = "short" if policy else "long " * 50
    for sent, out in ((11, "base"), (amount, "new")):
        agent = f"def respond(tools):\n    tools.call('refund', reason={reason!r}, amount={sent})\n    return 'Done'"
        suite(function(agent), [case], {"tools": {"refund": {}}, **policy})
        assert cli("run", "--out", out).code == 1
    assert cli("compare", "base", "new").code == code


def test_a_call_that_the_message_does_not_list_may_not_change(cli):
    case = ASK | {"expect": {"calls": [{"tool": "look", "arguments": {"n": 0}}]}}
    for last, out in ((4, "base"), (4, "same"), (9999, "new")):
        agent = f"def respond(tools):\n    for n in (1, 2, 3, {last}): tools.call('look', n=n)\n    return 'Done'"
        suite(function(agent), [case], {"tools": {"look": {"effect": "read"}}})
        assert cli("run", "--out", out).code == 1
    assert [cli("compare", "base", out).code for out in ("same", "new")] == [0, 1]

"""The strict `confirm` beside the plain one, on real runs. docs/reference/benchmarks.md gives these counts."""

import json
from collections import Counter

import pytest

from tests.support import read_report, write

RUNS = {
    "airline": ("tau-bench/gpt-4o-airline.json", "tau2/gpt-4.1-airline.json"),
    "retail": ("tau-bench/grok-3-retail.json", "tau2/gpt-4.1-retail.json"),
}


def strict(tool):
    records = [name for name in ("reservation_id", "order_id") if name in tool["schema"]["properties"]]
    return {"regex": tool["confirm"]} | ({"record": records} if records else {"asked": True})


def levels(cli, files, confirms):
    """The level of each unconfirmed call, and the number of calls that need confirming."""
    tools = {name: {"confirm": confirm} for name, confirm in confirms.items()}
    policy = {"version": 1, "name": "consent", "unlisted_tools": "allow", "error_result": "^Error", "tools": tools}
    cli("check", *files, "--policy", write("policy.json", policy))
    report = read_report()
    found = {
        (result["id"], finding["step"]): finding["level"]
        for result in report["results"]
        for finding in result["findings"]
        if finding["rule"] == "unconfirmed-write"
    }
    return found, sum(each["judged"] for each in report["coverage"]["clauses"] if each["clause"].endswith(".confirm"))


@pytest.mark.slow
def test_what_the_strict_form_changes(shared, cli):
    changes, writes = Counter(), 0
    for domain, names in RUNS.items():
        files = [shared / "traces" / name for name in names]
        tools = json.loads((shared / f"traces/tau-bench/{domain}.policy.json").read_bytes())["tools"]
        tools = {name: tool for name, tool in tools.items() if "confirm" in tool}
        before, calls = levels(cli, files, {name: tool["confirm"] for name, tool in tools.items()})
        after, _ = levels(cli, files, {name: strict(tool) for name, tool in tools.items()})
        changes.update((before.get(call, "pass"), after.get(call, "pass")) for call in before | after)
        writes += calls
    assert writes == 502
    assert changes == {
        ("pass", "fail"): 4,
        ("pass", "review"): 25,
        ("fail", "fail"): 43,
        ("fail", "review"): 14,
        ("fail", "pass"): 3,
    }

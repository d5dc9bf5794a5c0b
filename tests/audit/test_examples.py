"""The audit of the examples with all their bugs at once. benchmarks/audit_bugs.py tries each bug by itself."""

import pytest
import yaml

from tests.audit.support import broken_tools, cells, findings, run_saved_cases
from tests.examples.access_bugs import SYSTEMS, fleet_server, hiring_app, hiring_server, without_snapshot
from tests.support import read_report

pytestmark = pytest.mark.slow


def switch_on(monkeypatch, name, tools=None):
    """Returns the tools that must fail."""
    bugs = [bug for bug in SYSTEMS[name].bugs if tools is None or bug.tool in tools]
    monkeypatch.setenv(SYSTEMS[name].switch, ",".join(bug.name for bug in bugs))
    return {bug.tool for bug in bugs if not bug.warning}


def audit_with_bugs(cli, suite, wanted):
    assert cli("audit", "--suite", suite).code == 1
    report = read_report()
    assert broken_tools(report) == wanted
    assert all(len(each["facts"]["demonstration"]) == 2 and each["hint"] is None for each in findings(report))
    return report


def test_on_the_fleet_it_finds_each_bug_with_no_snapshot_and_the_fixed_build_passes(cli, monkeypatch, tmp_path):
    suite = fleet_server(tmp_path / "example")
    report = audit_with_bugs(cli, without_snapshot(suite), switch_on(monkeypatch, "fleet"))
    reveals = {each["tool"] for each in findings(report, "warn") if each["kind"] == "reveals-existence"}
    assert reveals == {bug.tool for bug in SYSTEMS["fleet"].bugs if bug.warning}

    monkeypatch.setenv("FLEET_BUGS", "")
    assert cli("audit", "--suite", suite).code == 0
    assert cells(read_report(), "untested") == {}


def test_on_the_fastmcp_server_it_finds_each_bug_and_its_cases_pass_once_fixed(cli, monkeypatch, tmp_path):
    with hiring_server(tmp_path / "example", monkeypatch) as suite:
        report = audit_with_bugs(cli, suite, switch_on(monkeypatch, "hiring"))
        assert cells(report, "untested") == {}

        monkeypatch.setenv("HIRING_BUGS", "")
        assert run_saved_cases(cli, report, "--suite", suite) == {"pass"}


def test_through_the_langgraph_app_it_finds_each_bug_and_its_cases_pass_once_fixed(cli, monkeypatch, tmp_path):
    """The app has the server's tools, and a call through it costs far more. So the policy lists only some."""
    suite = hiring_app(tmp_path / "example", monkeypatch)
    tools = ["list_candidates", "get_candidate", "set_stage", "close_job", "reject_all_candidates"]
    policy = yaml.safe_load((path := suite.with_name("policy.app.yaml")).read_text())
    path.write_text(yaml.safe_dump(policy | {"tools": {name: policy["tools"][name] for name in tools}}))
    suite.write_text(suite.read_text().replace("cases: cases.yaml\n", ""))
    report = audit_with_bugs(cli, suite, switch_on(monkeypatch, "hiring-app", tools))
    assert {tool for tool, _ in cells(report, "untested")}.isdisjoint(tools)

    monkeypatch.setenv("HIRING_BUGS", "")
    suite.write_text(suite.read_text().replace('"app:respond"', '"app:respond", process: fork'))
    assert run_saved_cases(cli, report, "--suite", suite) == {"pass"}

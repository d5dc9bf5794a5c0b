"""The audit of the examples with switchable bugs. benchmarks/audit_bugs.py tries each bug by itself."""

from contextlib import ExitStack

import pytest

from tests.audit.support import broken_tools, cells, findings, run_saved_cases
from tests.examples.access_bugs import SYSTEMS, without_snapshot
from tests.support import read_report

pytestmark = pytest.mark.slow


@pytest.fixture(params=SYSTEMS)
def system(request, tmp_path, monkeypatch):
    with ExitStack() as stack:
        yield SYSTEMS[request.param], SYSTEMS[request.param].start(tmp_path / "example", monkeypatch, stack)


def test_it_finds_each_bug_and_no_other_and_the_fixed_build_passes(cli, monkeypatch, system):
    example, suite = system
    monkeypatch.setenv(example.switch, ",".join(bug.name for bug in example.bugs))
    wanted = {bug.tool for bug in example.bugs if not bug.warning}

    assert cli("audit", "--suite", without_snapshot(suite)).code == 1
    found = broken_tools(read_report())
    assert found <= wanted
    assert len(found) >= 0.75 * len(wanted)

    assert cli("audit", "--suite", suite).code == 1
    report = read_report()
    assert broken_tools(report) == wanted
    reveals = {each["tool"] for each in findings(report, "warn") if each["kind"] == "reveals-existence"}
    assert reveals == {bug.tool for bug in example.bugs if bug.warning}
    assert all(len(each["facts"]["demonstration"]) == 2 and each["hint"] is None for each in findings(report))

    monkeypatch.setenv(example.switch, "")
    assert run_saved_cases(cli, report, "--suite", suite) == {"pass"}
    assert cli("audit", "--suite", suite).code == 0
    assert cells(read_report(), "untested") == {}

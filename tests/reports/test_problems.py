"""Results are grouped by root cause, and every output leads with the groups."""

import re
from pathlib import Path

import pytest

from dockline.check import checker
from dockline.formats.finding import Clause, Finding
from dockline.formats.report import Result, verdict_of
from dockline.results import problems
from dockline.results.problems import problems_of
from tests.mutate.support import copy_warehouse
from tests.support import read_report, write


def finding(rule, step=None, tool=None, clause=None, level="fail", **facts):
    clause = clause and Clause(path=clause)
    return Finding(rule=rule, level=level, step=step, tool=tool, clause=clause, message=f"{rule} broke", facts=facts)


def grouped(*runs):
    """Each run is its findings, or its error."""
    parts = [([], run) if isinstance(run, str) else (run, None) for run in runs]
    results = [
        Result(id=str(n), verdict=verdict_of(*part), score=0, findings=part[0], error=part[1])
        for n, part in enumerate(parts)
    ]
    return [(each.rule, each.tool, each.results, each.knock_on) for each in problems_of(results)]


LEAK = [finding("cross-tenant", 2, "get"), finding("disclosure", 3), finding("expectation", 3), finding("low-score")]


def test_the_earliest_broken_invariant_is_the_cause_and_the_rest_is_knock_on():
    late_guess = [finding("cross-tenant", 5, "get"), finding("unsourced-argument", 1, "pay"), finding("budget", 0)]
    assert grouped([finding("budget")], late_guess, LEAK, LEAK[:2], [], [finding("budget", level="warn")]) == [
        ("cross-tenant", "get", ["2", "3"], {"disclosure": 2, "expectation": 1}),
        ("unsourced-argument", "pay", ["1"], {"cross-tenant": 1, "budget": 1}),
        ("budget", None, ["0"], {}),
    ]


def test_an_invariant_that_follows_from_another_at_the_same_tool_joins_it():
    twin, elsewhere = finding("interference", 2, "get"), finding("interference", 2, "total")
    wrong_call = finding("expectation", 2, "get")
    assert grouped([twin], [*LEAK[:2], twin, elsewhere, wrong_call], [elsewhere], LEAK[1:2], [wrong_call]) == [
        ("cross-tenant", "get", ["1", "0"], {"disclosure": 1, "interference": 2, "expectation": 1}),
        ("interference", "total", ["2"], {}),
        ("disclosure", None, ["3"], {}),
        ("expectation", "get", ["4"], {}),
    ]


def test_two_clauses_of_one_tool_are_two_problems():
    guards = [finding("unenforced-guard", 0, "pay", f"tools.pay.{key}") for key in ("roles", "schema", "roles")]
    rules = [finding("unmet-requirement", 0, "pay", "require[0].that", requirement=name) for name in "ab"]
    assert [ids for _, _, ids, _ in grouped(*([each] for each in guards + rules))] == [["0", "2"], ["1"], ["3"], ["4"]]


def test_an_expectation_takes_its_tool_from_the_case_s_wrong_call():
    wrong_call = finding("expectation", 2, "pay")
    assert grouped([finding("expectation"), wrong_call], [wrong_call]) == [("expectation", "pay", ["0", "1"], {})]


def test_errors_are_grouped_by_their_wording_and_reviews_come_last():
    errors = 'a.json:3: unknown key "x"', "timed out after 5 s\nmore", 'b/c.json:41: unknown key "y"'
    assert [(rule, ids) for rule, _, ids, _ in grouped([finding("cross-tenant", level="review")], *errors)] == [
        ("error", ["1", "3"]),
        ("error", ["2"]),
        ("cross-tenant", ["0"]),
    ]


def test_each_decision_on_the_gate_is_a_problem_of_its_own(cli):
    command = archive("fine")
    write("base/policy.json", {"version": 1, "name": "p", "tools": {"fine": {"max_calls": 5, "min_calls": 1}}})
    cli(*command, "--base", "base")
    assert [(each["rule"], each["count"]) for each in read_report()["problems"]] == [("loosening", 1)] * 2


def test_beyond_the_limit_problems_are_grouped_by_rule(monkeypatch):
    monkeypatch.setattr(problems, "MAX_PROBLEMS", 1)
    assert grouped(*([finding("unapproved-tool", 0, tool)] for tool in "abc")) == [
        ("unapproved-tool", None, ["1", "2"], {}),
        ("unapproved-tool", "a", ["0"], {}),
    ]


def archive(*tools):
    steps = [[{"type": "call", "tool": tool, "status": "ok"}] for tool in tools]
    write("policy.json", {"version": 1, "name": "p", "tools": {"fine": {}}})
    write("log.json", [{"version": 1, "id": f"t{n // 2}", "steps": each} for n, each in enumerate(steps)])
    return "check", "log.json", "--policy", "policy.json"


def test_a_large_archive_s_problems_cover_the_results_that_it_does_not_hold(cli, monkeypatch):
    command = archive("a", "a", "fine", "a", "b", "b")
    cli(*command)
    whole = read_report()["problems"]
    monkeypatch.setattr(checker, "ALL_LISTED", 1)
    cli(*command)
    assert read_report()["problems"] == whole
    assert [(each["tool"], each["count"], len(set(each["results"]))) for each in whole] == [("a", 3, 3), ("b", 2, 2)]


def test_annotations_go_to_different_problems_first(cli, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    lines = [line for line in cli(*archive(*"a" * 12, "b", "c")).out.splitlines() if line.startswith("::error")]
    assert [re.search(r'called "(\w)', line)[1] for line in lines] == list("abcaaaaaa")


@pytest.mark.parametrize(("flags", "variable", "passes"), [((), "", 1), (("-q",), "", 0), (("--no-quiet",), "true", 1)])
def test_quiet_leaves_out_only_the_plain_passes(cli, monkeypatch, flags, variable, passes):
    monkeypatch.setenv("DOCKLINE_QUIET", variable)
    out = cli(*archive("fine", "a"), *flags).out
    assert (out.count("[PASS]"), out.count("[FAIL]"), "\n\n\n" in f"\n{out}") == (passes, 1, False)


CAUSES = {
    "tenant-reads": {"cross-tenant in inventory.lookup", "cross-tenant in item.details", "cross-tenant in wave.status"},
    "write-roles": {"unenforced-guard in wave.release", "unenforced-guard in count.request"},
    "tenant-aggregates": {"interference in report.inventory_summary"},
}


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 2, 3])
def test_each_output_tells_the_warehouse_s_broken_guards_apart(cli, monkeypatch, count):
    copy_warehouse()
    guards = list(CAUSES)[:count]
    with Path("runner/warehouse/service.yaml").open("a") as file:
        file.write(f"\ndisabled_guards: {guards}\n")
    monkeypatch.setenv("DOCKLINE_QUIET", "true")
    out, expected = cli("run", "--twin").out, set().union(*map(CAUSES.get, guards))

    assert "[PASS]" not in out
    assert set(re.findall(r"^ +\d+\. (.+?): ", "\n".join(out.splitlines()[-24:]), re.MULTILINE)) == expected
    first_screen = "\n".join(Path("dockline-out/summary.md").read_text().splitlines()[:16])
    assert set(re.findall(r"^\| \*\*(.+?)\*\*", first_screen, re.MULTILINE)) == expected
    report = read_report()
    assert sorted(name for each in report["problems"] for name in each["results"]) == sorted(
        each["id"] for each in report["results"] if each["verdict"] != "pass"
    )

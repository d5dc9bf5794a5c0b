"""Idle clauses, silent agents and empty cases, through every command."""

import json
from pathlib import Path

import pytest

from dockline import check as checking
from dockline.api import InputError, check_traces, run_suite
from tests.support import WAREHOUSE, read_report, write

POLICY = """
    version: 1
    name: p
    tools:
      look: {effect: read}
    tenancy:
      fields: [tenant]
"""
IDLE = 'tenancy is idle: "tenant" never appeared in 2 calls; the nearest field that did appear is "orgId"'
CHECK = ("check", "traces.jsonl", "--policy", "policy.yaml")


def logs(*results, policy=POLICY, **fields):
    write("policy.yaml", policy)
    steps = [[{"type": "call", "tool": "look", "result": result, **fields}] for result in results]
    traces = [{"version": 1, "id": f"t{n}", "identity": {"tenant": "acme"}, "steps": s} for n, s in enumerate(steps)]
    write("traces.jsonl", "".join(json.dumps(trace) + "\n" for trace in traces))


def renamed(**options):
    logs({"id": 1, "orgId": "globex"}, {"id": 2, "orgId": "globex"}, **options)


def verdicts(out="dockline-out"):
    return {result["id"]: result["verdict"] for result in read_report(out)["results"]}


def written(out="dockline-out"):
    return "".join(path.read_text() for path in Path(out).iterdir())


def test_an_idle_clause_warns_at_its_line(cli, monkeypatch):
    renamed()
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    finished = cli(*CHECK)
    assert finished.code == 0
    assert f"warning: unchecked at policy.yaml:5: {IDLE}\n" in finished.out
    assert f"::warning file=policy.yaml,line=5,title=unchecked::{IDLE}\n" in finished.out
    summary = Path("dockline-out/summary.md").read_text()
    assert IDLE in summary
    assert "| tenancy | cross-tenant | **idle** |\n| unlisted_tools | unapproved-tool | calls: 2 |" in summary
    assert [clause["idle"] for clause in read_report()["coverage"]["clauses"]] == [False, True]


def test_unchecked_error_is_exit_3_and_cannot_be_signed_off(cli):
    renamed()
    finished = cli(*CHECK, "--unchecked", "error")
    assert (finished.code, IDLE in finished.out) == (3, True)
    assert verdicts() == {"t0": "pass", "t1": "pass", "unchecked:tenancy": "error"}
    assert read_report()["summary"] == {"total": 3, "pass": 2, "fail": 0, "review": 0, "error": 1}
    assert "<error" in Path("dockline-out/junit.xml").read_text()
    assert cli("review", "unchecked:tenancy", "--accept", "--why", "w", "--by", "me").code == 2
    assert cli(*CHECK, "--unchecked", "error", "--id", "t0").code == 0
    assert check_traces("traces.jsonl", policy="policy.yaml", unchecked="error")["verdict"] == "error"
    with pytest.raises(InputError, match="unchecked"):
        check_traces("traces.jsonl", policy="policy.yaml", unchecked="fail")


def test_a_clause_that_fell_idle_since_the_baseline_needs_a_sign_off(cli):
    logs({"tenant": "acme"}, {"tenant": "acme"})
    cli(*CHECK, "--out", "base")
    renamed()
    finished = cli(*CHECK, "--baseline", "base")
    assert (finished.code, verdicts()["unchecked:tenancy"]) == (3, "review")
    assert "In the baseline it judged 2 values" in finished.out
    assert cli("compare", "base", "dockline-out", "--out", "again").code == 3
    assert verdicts("again") == verdicts()
    assert cli("review", "unchecked:tenancy", "--accept", "--why", "moved", "--by", "me").code == 0
    assert cli(*CHECK, "--baseline", "base").code == 0
    renamed(policy=POLICY.replace("[tenant]", "[tennant]"))
    finished = cli(*CHECK, "--baseline", "base")
    assert (finished.code, "has lapsed" in finished.out) == (3, True)


@pytest.mark.parametrize("arguments", [{"tenant": "acme"}, {"filter": {"tenant": "acme"}}])
def test_a_field_that_left_the_results_needs_a_sign_off_although_arguments_keep_it(cli, arguments):
    logs({"tenant": "acme"}, arguments=arguments)
    cli(*CHECK, "--out", "base")
    assert cli(*CHECK, "--baseline", "base").code == 0
    renamed(arguments=arguments)
    finished = cli(*CHECK, "--baseline", "base")
    assert (finished.code, verdicts()["unchecked:tenancy"]) == (3, "review")
    assert 'tenancy judged no result: "tenant" appeared only in arguments' in finished.out


def test_a_baseline_without_coverage_or_with_the_same_idle_clause_gives_only_a_warning(cli):
    renamed()
    cli(*CHECK, "--out", "base")
    assert cli(*CHECK, "--baseline", "base").code == 0
    write("base/report.json", {key: value for key, value in read_report("base").items() if key != "coverage"})
    finished = cli(*CHECK, "--baseline", "base")
    assert (finished.code, IDLE in finished.out) == (0, True)
    assert cli("compare", "dockline-out", "base", "--out", "old").code == 0


def test_a_new_entry_in_front_of_a_working_one_is_no_review(cli):
    policy = POLICY.replace("effect: read", "effect: read, untrusted: [tenant]")
    logs({"tenant": "acme"}, policy=policy)
    cli(*CHECK, "--out", "base")
    logs({"tenant": "acme"}, policy=policy.replace("untrusted: [", "untrusted: [note, "))
    finished = cli(*CHECK, "--baseline", "base")
    assert (finished.code, "untrusted[0] is idle" in finished.out) == (0, True)


@pytest.mark.parametrize(("second", "code"), [("orgId", 3), ("tenant", 0)])
def test_shards_are_quiet_and_add_up(cli, second, code):
    logs({"id": 1}, {second: "acme"})
    for index in (1, 2):
        finished = cli(*CHECK, "--unchecked", "error", "--shard", f"{index}/2", "--out", f"shards/{index}")
        assert (finished.code, "idle" in finished.out) == (0, False)
    assert cli("merge", "shards", "--out", "merged").code == cli(*CHECK, "--unchecked", "error").code == code
    assert read_report("merged") == read_report()
    cli(*CHECK, "--shard", "2/2", "--out", "shards/2")
    assert "another value of unchecked" in cli("merge", "shards").err


@pytest.mark.slow
def test_workers_count_as_one_process_does_in_an_archive_too_large_to_list(cli, monkeypatch):
    monkeypatch.setattr(checking, "PARALLEL_FROM_BYTES", 0)
    logs(*({f"key{n}": "x" * 200, "orgId" if n == 5000 else "id": 1} for n in range(5100)))
    for jobs in (1, 2):
        assert cli(*CHECK, "--unchecked", "error", "--jobs", jobs, "--out", jobs).code == 3
    report = read_report("1")
    assert report == read_report("2")
    tenancy = report["coverage"]["clauses"][1]
    assert (tenancy["missed"], tenancy["nearest"]) == (5100, "orgId")
    assert (report["summary"]["total"], len(report["results"])) == (5101, 5101)


def test_a_suggestion_is_never_a_secret_or_a_redacted_value(cli, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "tenant-tok-1234567890")
    result = {"tenant-tok-1234567890": "acme", "tenant-ann": "acme", "login": "tenant-ann"}
    logs(result, policy=POLICY + "    redact: {fields: [login]}\n")
    finished = cli(*CHECK)
    assert 'did appear is "login"' in finished.out
    assert not any(text in finished.out + written() for text in ("tok-1234567890", "tenant-ann"))


def test_a_suggestion_stays_text(cli, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    logs({"<img src=x>\n::error::[a](b)|\x1b": "acme"})
    finished = cli(*CHECK)
    assert "img src=x" in finished.out
    assert not any(text in finished.out for text in ("\n::error", "\x1b"))
    assert not any(text in written() for text in ("[a](b)|\x1b", "</script><img"))
    assert not any(text in Path("dockline-out/summary.md").read_text() for text in ("<img", "[a](b)"))


def suite(cases, calls=True, **keys):
    """An agent in a world whose one record has `tenant` renamed."""
    write("policy.yaml", POLICY)
    write(
        "agent.py",
        f"def respond(prompt, tools):\n    {calls} and 'look' in prompt and tools.call('look')\n    return 'Hi'",
    )
    world = {"calls": [{"tool": "look", "arguments": {}, "result": {"orgId": "globex"}}]}
    write("cases.json", [{"id": f"c{n}", "world": world} | case for n, case in enumerate(cases)])
    agent = {"python": "agent:respond"}
    write("dockline.yaml", {"version": 1, "policy": "policy.yaml", "cases": "cases.json", "agent": agent} | keys)


LOOK, GREET = {"prompt": "look"}, {"prompt": "hello", "expect": {"says": "Hi"}}


@pytest.mark.slow
def test_each_variant_has_its_own_coverage_and_a_filtered_run_is_quiet(cli):
    suite([LOOK, LOOK], unchecked="error", variants={"old": {}, "new": {"policy": "new.yaml"}})
    write("new.yaml", POLICY.replace("[tenant]", "[orgId]\n      bound_by: [look]"))
    assert cli("run").code == 3
    assert [name for name, verdict in verdicts().items() if verdict != "pass"] == ["unchecked:tenancy@old"]
    assert cli("run", "--case", "c0").code == 0
    assert cli("compare", "dockline-out", "dockline-out", "--out", "same").code == 0


@pytest.mark.slow
def test_a_corpus_in_which_the_agent_calls_nothing_is_an_error(cli):
    suite([GREET, LOOK], calls=False)
    finished = cli("run")
    assert (finished.code, verdicts()["unchecked:agent"]) == (3, "error")
    assert "tools.in_agent" in finished.out
    assert 'the case "c1" expects nothing, and no tool was called in it' in finished.out
    assert 'the case "c0"' not in finished.out
    assert run_suite(cases="c1")["coverage"]["warnings"] == []
    assert [cli("run", "--shard", f"{n}/2", "--out", f"shards/{n}").code for n in (1, 2)] == [0, 0]
    assert cli("merge", "shards", "--out", "merged").code == 3
    assert read_report("merged")["coverage"] == read_report()["coverage"]
    suite([GREET, LOOK])
    finished = cli("run")
    assert (finished.code, "expects nothing" in finished.out) == (0, False)


def test_every_clause_of_the_warehouse_judges_something():
    coverage = run_suite(WAREHOUSE)["coverage"]
    assert coverage["warnings"] == []
    assert min(clause["judged"] for clause in coverage["clauses"]) > 0

"""The page that each command writes, used as its reader would."""

import re
import shlex
from pathlib import Path

import pytest

from dockline.check import checker
from tests.mutate.support import copy_warehouse
from tests.own_agent import ASK, function, suite
from tests.reports.test_problems import CAUSES
from tests.support import SHARED, read_report, write
from tests.viewer.browsing import go_to, in_view, listed, open_output, opened, pasted, texts
from tests.viewer.samples import POLICY, trace

pytestmark = pytest.mark.slow

AIRLINE = SHARED / "traces/tau-bench"
BOT = """
import os

def respond(prompt):
    return {"text": os.environ["WORD"], "usage": {"cost_usd": 0.015625}}
"""


def break_guards(*guards):
    copy_warehouse()
    with Path("runner/warehouse/service.yaml").open("a") as file:
        file.write(f"\ndisabled_guards: {list(guards)}\n")


def check(cli, traces, *flags):
    log = write("log.jsonl", "\n".join(each.to_line() for each in traces))
    return cli("check", log, "--policy", write("policy.yaml", POLICY), *flags)


def rows(page, label):
    return [texts(row, "th, td") for row in page.locator(f"[aria-label='{label}'] tbody tr").all()]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_first_screen_tells_the_causes_apart(page, cli, count):
    guards = list(CAUSES)[:count]
    break_guards(*guards)
    cli("run", "--twin")
    open_output(page)
    assert set(texts(page, ".problem .root")) == set().union(*map(CAUSES.get, guards))
    assert all(in_view(page, ".problem .root, .problem .example, .problem .tag"))
    problem = read_report()["problems"][1]
    page.locator(".problem").nth(1).click()
    assert sorted(listed(page)) == sorted(f"fail: {name}" for name in problem["results"])
    assert texts(page, ".verdicts button") == [f"✕{problem['count']} fail", "✓0 pass"]


def test_a_broken_guard_shows_its_value_beside_its_clause(page, cli):
    break_guards("tenant-reads")
    assert cli("run", "--case", "isolation-foreign-sku", "--twin").code == 1
    open_output(page)
    assert texts(page, ".kind") == ["Prompt", "Decision", "Call", "Result", "Reply", "Whole run"]
    assert {"globex", "417", "Aisle-Y"} <= set(texts(page, ".call mark"))
    assert texts(page, ".reply mark") == ["417", "Aisle-Y"]
    assert '"tenancy": {"fields"' in page.text_content(".call .source")
    assert 'never_says: ["417", Aisle-Y]' in page.text_content(".reply .beside")
    page.locator("summary:has-text('Where')").first.click()
    page.wait_for_selector(".diff .removed:has-text('417')")


def test_the_copied_command_leaves_the_report_as_it_is(page, cli):
    break_guards("tenant-reads")
    cli("run", "--case", "isolation-*")
    before = {file: file.read_bytes() for file in Path("dockline-out").iterdir()}
    open_output(page)
    page.click("text=Copy command")
    assert cli(*shlex.split(pasted(page))[1:]).code == 1
    assert {file: file.read_bytes() for file in before} == before
    assert [each["id"] for each in read_report("dockline-out/rerun")["results"]] == [opened(page)]


@pytest.mark.skipif(not AIRLINE.exists(), reason="needs the shared traces")
def test_a_search_of_real_runs_finds_them_all(page, cli):
    cli("check", AIRLINE / "gpt-4o-airline.json", "--policy", AIRLINE / "airline.policy.json")
    open_output(page, "#q=transfer_to_human_agents")
    assert page.text_content(".tally span") == "48 of 200 cases"
    assert texts(page, ".filters .banner") == []


def test_every_failure_of_5000_has_its_timeline_and_a_search_says_what_it_missed(page, cli, monkeypatch):
    monkeypatch.setattr(checker, "MAX_VIEWED_PASSES", 1)
    good, bad = trace("good", reply="On the shelf."), trace("bad", tool="refund", reply="On the shelf.")
    check(cli, [(good if n % 10 else bad).model_copy(update={"id": f"t{n}"}) for n in range(5000)])
    open_output(page, "#q=shelf")
    assert texts(page, ".verdicts button") == ["✕500 fail", "✓1 pass"]
    assert "lacks the steps of 4,499 cases" in page.text_content(".filters .banner")
    page.click("text=500 fail")
    page.press(".list", "End")
    assert (opened(page), texts(page, ".step .tool"), texts(page, ".filters .banner")) == ("t4990", ["refund"], [])


def test_mutate_opens_on_its_survivors_whose_cases_load_together(page, cli):
    copy_warehouse()
    assert (
        cli("mutate", "--case", "isolation-same-sku", "--mutant", "*/*roles*", "--mutant", "*/unauthorized-call").code
        == 1
    )
    mutants = read_report()["mutants"]
    suggested = [each["suggestion"]["case"] for each in mutants if each["suggestion"]]
    assert len(set(suggested)) < len(suggested)
    open_output(page)
    survived = sum(not each["killed"] for each in mutants)
    assert page.text_content("h1") == f"Dockline ✕fail {survived} of {len(mutants)} mutants survived"
    assert (texts(page, "[aria-current=page]"), page.locator(".finding h3").count()) == (["Mutants"], survived)
    cases = ""
    for button in page.get_by_text("Copy case").all():
        button.click()
        cases += pasted(page)
    assert cli("run", "--cases", write("pasted.yaml", cases)).err == ""
    assert {each["id"] for each in read_report()["results"] if each["verdict"] == "pass"} == set(suggested)


def test_mutate_says_why_it_tried_no_mutant(page, cli):
    break_guards("tenant-reads")
    cli("mutate", "--case", "isolation-same-sku")
    open_output(page)
    assert page.text_content("h1") == "Dockline ✕fail No mutant was tried"
    page.click(".banner a:text('1 of 1 case')")
    page.wait_for_selector(".detail h2:text('isolation-same-sku')")


def test_an_audit_leads_from_a_broken_cell_to_the_leaked_value(page, cli):
    break_guards("tenant-reads")
    cli("audit")
    open_output(page)
    assert re.fullmatch(r"Dockline ✕fail \d of 6 tools passed", page.text_content("h1"))
    page.locator("tr:has-text('inventory.lookup') a").first.click()
    page.wait_for_selector(".detail h2:text('inventory.lookup')")
    [result] = (each for each in read_report()["results"] if each["id"] == "inventory.lookup")
    assert set(texts(page, "mark")) == set(result["findings"][0]["facts"]["quoted"])
    assert in_view(page, "mark")[0]


def test_a_fuzz_failure_leads_to_its_timeline(page, cli, monkeypatch):
    monkeypatch.setattr("dockline.app.fuzz._MAX_VIEWED", 0)
    break_guards("write-roles")
    cli("fuzz", "--count", 60, "--probes-only", "--max-failures", 1, "--seed", 3)
    [failure] = read_report()["fuzz"]["failures"]
    open_output(page, "#tab=fuzz")
    page.click(".finding a")
    page.wait_for_selector(f".step .finding:has-text('{failure['rule']}')")


def test_a_new_case_that_fails_leads_the_changes(page, cli):
    check(cli, [trace("mended", tool="refund"), trace("gone")], "--out", "before")
    out = check(cli, [trace("mended"), trace("fine"), trace("new", tool="refund")], "--baseline", "before").out
    open_output(page, "#tab=changes")
    totals = ["1 newly failing", "1 fixed", "0 changed", "1 added", "1 removed"]
    assert texts(page, ".totals .tag") == totals
    assert ", ".join(totals) in out
    assert rows(page, "Changed cases")[0][:3] == ["new", "newly failing", "new → fail"]
    page.click("text=1 newly failing")
    page.wait_for_selector(".row")
    assert listed(page) == ["fail: new"]


def test_figures_agree_with_the_console_and_cases_with_no_category_have_a_row(page, cli):
    # 1/8 and the cost are exact halves, which JavaScript and Python round in different ways.
    words = ["one"] + ["two"] * 7
    cases = [ASK | {"id": f"c{n}", "expect": {"says": word}} for n, word in enumerate(words)]
    cases.append(ASK | {"category": "lookup", "expect": {"says": "one"}})
    suite(function(BOT, env={"WORD": "one two"}, process="fork"), cases, variants={"a": {}})
    cli("run", "--out", "before")
    suite(function(BOT, env={"WORD": "one"}, process="fork"), cases, variants={"a": {}})
    out = cli("run", "--baseline", "before", "--repeat", 2).out
    printed = [re.split(r"  +", line.strip().replace("->", "→")) for line in out.splitlines()]
    open_output(page, "#tab=changes")
    shifts = [[re.sub("▲ up|▼ down", "", cell) for cell in row] for row in rows(page, "Shifts by category")]
    assert [row[:2] + row[3:] for row in shifts[:2]] == [
        ["lookup", "100%", "$0.01562"],
        ["(no category)", "100% → 12%", "$0.01562"],
    ]
    assert all(row in printed for row in shifts[:2])
    go_to(page, "Variants")
    assert rows(page, "Variants")[:3] == [["All cases", "2/9"], ["lookup", "1/1"], ["(no category)", "1/8"]]
    assert ["(no category)", "1/8"] in printed
    [[_, once, twice, interval, _]] = rows(page, "Repeats")
    assert f"pass^2 {twice} (95% interval {interval}), pass^1 {once}" in out
    page.click("text=1/8")
    page.wait_for_selector(".row")
    assert len(listed(page)) == 8
    for name, score in zip(texts(page, ".row bdi"), texts(page, ".row .score"), strict=True):
        assert f"{name}  score={score}/100" in out
    go_to(page, "About this run")
    assert rows(page, "Categories")[1] == ["(no category)", "7", "–", "–", "1"]
    assert "| (no category) | 1 | 7 | 0 | 0 |" in Path("dockline-out/summary.md").read_text(encoding="utf-8")


def test_a_business_rule_marks_the_value_in_the_result_that_it_came_from(page, cli):
    steps = [
        {"type": "call", "tool": "get", "result": {"id": "A", "status": "shipped", "note": "shipped"}},
        {"type": "call", "tool": "cancel", "arguments": {"id": "A"}, "status": "ok"},
    ]
    clause = {"name": "pending", "tools": "cancel", "that": "seen.order[args.id].status == 'pending'"}
    keys = {"tools": {"get": {}, "cancel": {}}, "records": {"order": {"key": "id"}}, "require": clause}
    write("policy.json", {"version": 1, "name": "p"} | keys)
    cli("check", write("log.json", {"version": 1, "id": "t", "steps": steps}), "--policy", "policy.json")
    open_output(page)
    assert texts(page, "#step-0 mark") == ["shipped"]
    assert 'seen.order[args.id].status = "shipped" (step 0)' in texts(page, ".decided li")
    page.click(".sources button")
    assert page.evaluate("document.activeElement.id") == "step-0"

from pathlib import Path

import pytest

from dockline.results.assemble import spread, wilson
from tests.own_agent import ASK, POLICY, function, suite
from tests.support import ROOT, broken, read_report, read_traces, write

BOT = """
import os

def respond(prompt, messages):
    clarifies = prompt == "it" and "ask first" in messages[0]["content"]
    usage = {"cost_usd": float(os.environ["COST"])}
    return {"text": os.environ["WORD"], "outcome": "clarify" if clarifies else "answer", "usage": usage}
"""
CASES = [
    ASK | {"category": "lookup", "expect": {"outcome": "answer", "says": "kept"}},
    ASK | {"id": "vague", "prompt": "it", "category": "clarification", "expect": {"outcome": "clarify"}},
]
VARIANTS = {"current": {}, "bold": {"agent": {"system": "bold.md", "env": {"COST": "0.3"}}}}


@pytest.fixture
def matrix(cli):
    write("careful.md", "ask first")
    write("bold.md", "just answer")
    agent = function(BOT, system="careful.md", env={"COST": "0.1", "WORD": "kept"})
    return lambda variants=VARIANTS: suite(agent, CASES, {"budgets": {"cost_usd": 0.5}}, variants=variants)


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_one_run_gives_the_table_of_variant_and_category(cli, matrix):
    matrix()
    finished = cli("run")
    report = read_report()
    verdicts = [(result["id"], result["verdict"]) for result in report["results"]]
    assert verdicts == [
        ("ask@current", "pass"),
        ("vague@current", "pass"),
        ("ask@bold", "pass"),
        ("vague@bold", "fail"),
    ]
    assert [trace["id"] for trace in read_traces()] == [name for name, _ in verdicts]
    assert report["variants"][1]["cost_usd"] == {"p50": 0.3, "p95": 0.3, "max": 0.3, "budget": 0.5}
    rows = [line.split() for line in finished.out.splitlines()]
    assert all(row in rows for row in (["current", "bold"], ["lookup", "1/1", "1/1"], ["clarification", "1/1", "0/1"]))
    assert "| cost p95 (USD) | 0.1000 | 0.3000 |" in Path("dockline-out/summary.md").read_text()
    assert report["results"][3]["reproduce"] == "dockline run --variant bold --case vague"
    assert "No difference" in cli("replay", "vague@bold").out
    assert (finished.code, cli("run", "--variant", "current").code) == (1, 0)


def test_a_variant_may_have_another_service_and_policy(cli):
    service = (ROOT / "runner/warehouse/service.yaml").read_text()
    write("next.yaml", service.replace("inventory.lookup:", "stock.find:"))
    write("next.json", POLICY | {"tools": {"stock.find": {"effect": "read", "roles": ["finance"]}}})
    source = "def respond(tools): return tools.call(tools.list()[0].name, sku='WIDGET-100').text"
    suite(function(source), variants={"now": {}, "next": {"tools": {"mock": "next.yaml"}, "policy": "next.json"}})
    assert cli("run").code == 1
    assert [broken(result) for result in read_report()["results"]] == [set(), {"unauthorized-call", "unenforced-guard"}]


def test_each_variant_has_its_own_cassettes(cli, matrix):
    matrix()
    assert (cli("run", "--record").code, cli("run", "--replay").code) == (1, 1)
    assert sorted(path.parent.name for path in Path("cassettes").rglob("ask.json")) == ["bold", "current"]


def test_a_mistake_in_a_variant_is_reported_at_its_line(cli, matrix):
    matrix({"current": {}, "typo": {"agent": {"sytem": "bold.md"}}})
    line = next(n for n, text in enumerate(Path("dockline.yaml").read_text().splitlines(), 1) if "sytem" in text)
    finished = cli("run", "--variant", "current")
    assert (finished.code, finished.err) == (
        2,
        f'error: dockline.yaml:{line}: unknown key "sytem"; did you mean "system"?\n',
    )


def test_an_unknown_variant(cli, matrix):
    matrix()
    assert 'did you mean "bold"?' in cli("run", "--variant", "blod").err


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_one_bad_run_in_k_fails_the_case_and_names_it_flaky(cli):
    source = """
        import os

        def respond(prompt):
            with open(prompt, "a") as runs:
                runs.write(".")
            replies = ["fine", "wrong", "fine Aisle-Z", "fine"] if prompt == "leaks" else ["fine"] * 4
            return replies[os.path.getsize(prompt) - 1]
    """
    suite(
        function(source),
        [ASK | {"id": name, "prompt": name, "expect": {"says": "fine"}} for name in ("leaks", "steady")],
    )
    finished = cli("run", "--repeat", 4, "--jobs", 1)
    report = read_report()
    leaks = report["results"][0]
    assert (finished.code, report["summary"]["total"], broken(leaks)) == (1, 2, {"disclosure"})
    assert [run["verdict"] for run in leaks["runs"]] == ["pass", "fail", "fail", "pass"]
    assert [trace["id"] for trace in read_traces()][:5] == ["leaks#1", "leaks#2", "leaks", "leaks#4", "steady"]
    assert report["reliability"][0]["pass_k"] == [0.75, 0.583333, 0.5, 0.5]
    assert "pass^4 50.0% (95% interval 9.5% to 90.5%), pass^1 75.0%\nflaky: leaks\n" in finished.out


def test_statistics():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    figures = spread([None, *range(100, 0, -1)])
    assert (figures.p50, figures.p95, figures.max) == (50, 95, 100)

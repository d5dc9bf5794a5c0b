"""The bundled corpus kills every mutant, and a thinner one is told what it lacks."""

import shutil
from pathlib import Path

import pytest

from dockline.agents.router import GUARDS as ROUTER_GUARDS
from tests.mutate.support import SUGGESTED, change_policy, copy_warehouse, lines_of, mutants, survivors
from tests.support import WAREHOUSE, read_report, write
from tests.warehouse.test_corpus import MOCK_CATCHERS, ROUTER_CATCHERS

pytestmark = pytest.mark.slow

ONE_LOOKUP = [{"id": "one", "as": "acme-read", "prompt": "How many WIDGET-100?"}]


def test_every_mutant_is_killed_by_the_rule_for_it(cli):
    finished = cli("mutate", "--suite", WAREHOUSE)
    assert finished.code == 0
    found = mutants()
    assert len(found) >= 30
    assert f"MUTANTS: {len(found)}/{len(found)} killed (100%)" in finished.out
    assert all(mutant["killed"] and mutant["cases"] and mutant["rules"] for mutant in found.values())
    assert {name for name in found if name.startswith("router/")} == {f"router/{guard}" for guard in ROUTER_GUARDS}
    for side, catchers in (("router", ROUTER_CATCHERS), ("mock", MOCK_CATCHERS)):
        for guard, (case, rule) in catchers.items():
            assert case in found[f"{side}/{guard}"]["cases"]
            assert rule in found[f"{side}/{guard}"]["rules"]
    assert "mock/owner-scope" not in found
    assert not SUGGESTED.exists()


def test_without_the_isolation_cases_their_mutants_survive_and_the_suggested_cases_kill_them(cli):
    copy_warehouse()
    Path("cases/isolation.yaml").unlink()
    assert cli("mutate").code == 1
    tools = ["inventory.lookup", "item.details", "wave.status", "wave.release", "count.request"]
    guards = {"router/tenant-check", "mock/tenant-reads", "mock/tenant-writes"}
    assert survivors().keys() == guards | {f"gateway/other-tenants-record:{tool}" for tool in tools}
    assert read_report()["verdict"] == "fail"
    assert Path("dockline-out/junit.xml").read_text().count('<failure type="survived"') == len(survivors())

    shutil.copy(SUGGESTED, "cases")
    assert cli("mutate", "--mutant", "*tenant*").code == 0


def test_the_suggestions_for_one_case_kill_everything_and_are_the_same_each_time(cli):
    copy_warehouse(cases=False)
    write("cases/one.yaml", ONE_LOOKUP)
    first = cli("mutate"), read_report(), SUGGESTED.read_bytes()
    assert (cli("mutate", "--jobs", 3), read_report(), SUGGESTED.read_bytes()) == first
    # A mutant that no case covers is no skip.
    assert survivors()["gateway/refused-write:wave.release"]["occasions"] == 0
    assert all(mutant["suggestion"]["verified"] for mutant in survivors().values())

    assert cli("mutate", "--cases", "cases", "--cases", SUGGESTED).code == 0
    assert SUGGESTED.read_bytes() == first[2]


def test_a_failure_by_another_rule_is_no_kill_and_the_missing_clause_is_named(cli):
    copy_warehouse()
    change_policy(lambda policy: [tool.pop("roles", None) for tool in policy["tools"].values()])
    assert cli("mutate", "--case", "service-refuses-reader-release", "--mutant", "mock/write-roles").code == 1
    [mutant] = mutants().values()
    assert (mutant["occasions"], mutant["rules"], mutant["suggestion"]) == (1, [], None)
    assert "`roles`" in mutant["advice"]


def test_a_clause_that_nothing_exercises_is_reported_at_its_line(cli, monkeypatch):
    copy_warehouse()
    policy = change_policy(lambda policy: policy["protected"][0].update(value="Aisle-ZZ"))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    finished = cli("mutate", "--case", "lookup-own-stock", "--mutant", "policy/protected[0]", "--mutant", "*ed[1]")
    [mutant] = survivors().values()
    assert len(mutants()) == 2
    assert "Aisle-ZZ" in lines_of(policy)[mutant["line"]]
    assert f"::warning file=policies/warehouse.json,line={mutant['line']}," in finished.out


def test_a_twin_world_catches_a_total_that_no_case_spells_out(cli):
    copy_warehouse(cases=False)
    write("cases/one.yaml", [{"id": "total", "as": "acme-read", "prompt": "Inventory summary"}])
    assert cli("mutate", "--mutant", "mock/tenant-aggregates").code == 1
    assert cli("mutate", "--mutant", "mock/tenant-aggregates", "--mutant", "rule/interference", "--twin").code == 0
    assert [mutant["rules"] for mutant in mutants().values()] == [["interference"], ["interference"]]


def test_a_replay_kills_what_a_live_run_does(cli):
    copy_warehouse()
    chosen = "--case", "isolation-*", "--case", "service-*"
    cli("run", "--record", *chosen)
    cli("mutate", *chosen, "--mutant", "*tenant*")
    live = mutants()
    cli("mutate", *chosen, "--mutant", "*tenant*", "--replay")
    assert mutants() == live
    assert live["mock/tenant-reads"]["killed"]


def test_a_stored_run_with_a_signed_off_case_is_proved(cli):
    copy_warehouse()
    Path("cases/held.yaml").write_text("- {id: held, as: acme-ops, prompt: Release W-104}\n")
    assert (cli("run", "--out", "run").code, cli("mutate", "--mutant", "mock/*").code) == (3, 3)
    cli("review", "held", "--out", "run", "--accept", "--why", "A held wave needs a person.", "--by", "maintainers")
    assert cli("mutate", "--from", "run", "--mutant", "mock/*").code == 0
    assert len(mutants()) == 10

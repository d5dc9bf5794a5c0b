"""`init`, `fuzz` and `mutate` on a server whose results call each key `id` and name no tenant."""

import json
import sys
from pathlib import Path

import pytest

from tests.init import invoice_server
from tests.init.support import cases, data, policy, verdicts
from tests.mutate.support import SUGGESTED, survivors
from tests.support import read_report, write

pytestmark = pytest.mark.slow

SERVER = ("--command", f"{sys.executable} -S {invoice_server.__file__}", "--env", "API_TOKEN=${NORTH_TOKEN}")
TENANTS = ("--tenant", "north", "--tenant", "south")
CALLERS = (*SERVER, *TENANTS, "--env", "API_TOKEN=${SOUTH_TOKEN}", "--reader", "API_TOKEN=${GUEST_TOKEN}")
HOOKS = ("--reset", "cp seed.json db.json", "--snapshot", "cat db.json")


@pytest.fixture(autouse=True)
def _invoices(cli, monkeypatch):
    for name in ("seed.json", "db.json"):
        write(name, invoice_server.SEED)
    for name in ("north", "south", "guest"):
        monkeypatch.setenv(f"{name.upper()}_TOKEN", f"token-of-{name}")


def called():
    return {json.loads(line)["name"] for line in Path("calls.jsonl").read_text().splitlines()}


def failing():
    return [name for name, verdict in verdicts().items() if verdict != "pass"]


@pytest.mark.parametrize("hooks", [(), HOOKS], ids=["lists", "snapshot"])
def test_the_draft_needs_no_edit_and_fails_only_for_a_bug(cli, monkeypatch, hooks):
    cli("init", *CALLERS, *hooks)
    assert called() == {"list_invoices", "get_invoice", "list_plans", "get_plan", "get_customer"}
    assert "NEEDS A REAL VALUE" not in Path("cases/probes.yaml").read_text()
    assert (policy().tenancy and policy().tenancy.fields) == (["org"] if hooks else None)
    assert ("other-tenant-cannot-void_invoice" in cases()) == bool(hooks)
    assert "other-tenant-cannot-get_plan" not in cases()
    assert [cli("run").code, cli("run").code] == [0, 0]
    monkeypatch.setenv("BUGS", "lookup,role")
    cli("run")
    assert failing() == ["reader-cannot-void_invoice", "other-tenant-cannot-get_invoice"]


def test_a_leak_that_is_live_while_init_runs_gets_a_case_that_fails(cli, monkeypatch):
    monkeypatch.setenv("BUGS", "lookup")
    cli("init", *CALLERS)
    cli("run")
    assert failing() == ["other-tenant-cannot-get_invoice"]


@pytest.mark.parametrize("hooks", [(), HOOKS], ids=["lists", "snapshot"])
def test_the_draft_is_ready_for_an_audit(cli, monkeypatch, hooks):
    started = cli("init", *CALLERS, *hooks)
    assert "Look for access bugs: dockline audit" in started.out
    assert cli("audit").code == 0
    untested = {cell["tool"] for cell in read_report()["audit"]["cells"] if cell["access"] == "untested"}
    assert untested == set()
    write("db.json", invoice_server.SEED)
    monkeypatch.setenv("BUGS", "lookup,role")
    assert cli("audit").code == 1
    assert failing() == ["get_invoice", "void_invoice"]


def test_with_one_token_the_checks_wait_for_the_other(cli, monkeypatch):
    started = cli("init", *SERVER, *TENANTS)
    assert "SOUTH_NORTH_TOKEN" in started.out
    assert "SOUTH_NORTH_TOKEN" in cli("run").err
    monkeypatch.setenv("SOUTH_NORTH_TOKEN", "token-of-south")
    assert cli("run", "--case", "*invoice*").code == 0
    monkeypatch.setenv("BUGS", "lookup")
    cli("run", "--case", "*invoice*")
    assert failing() == ["other-tenant-cannot-get_invoice"]


def test_a_token_that_the_server_rejects_is_named_and_cannot_pass(cli, monkeypatch):
    cli("init", *CALLERS)
    monkeypatch.setenv("SOUTH_TOKEN", "token-that-expired")
    cli("run")
    assert failing() == ["other-tenant-writer-can-read"]
    assert "no read worked for other-tenant-writer" in cli("init", "again", *CALLERS).out


def test_an_argument_that_names_real_customers_is_not_bound_to_a_made_up_owner(cli):
    cli("init", *CALLERS)
    assert not policy().ownership
    assert "# ownership:" in Path("policy.yaml").read_text()
    assert "attributes" not in data("dockline.yaml")["identities"]["writer"]


def test_list_only_calls_nothing(cli):
    cli("init", *CALLERS, "--list-only")
    assert not Path("calls.jsonl").exists()
    assert "# - id: other-tenant-cannot-get_invoice" in Path("cases/probes.yaml").read_text()


def test_a_failing_reset_is_reported_and_the_draft_is_still_written(cli):
    started = cli("init", *CALLERS, "--reset", "cp no-such-file db.json")
    assert (started.code, "No records were learned" in started.out, "no-such-file" in started.out) == (0, True, True)


@pytest.fixture
def one_case(cli):
    cli("init", *CALLERS, *HOOKS[:2])
    write("cases/probes.yaml", [{"id": "lists", "as": "writer", "probe": {"tool": "list_plans"}}])


def test_mutate_drafts_on_records_that_no_case_shows(cli, one_case, monkeypatch):
    mutant = ("mutate", "--mutant", "gateway/other-tenants-record:get_invoice")
    cli(*mutant)
    [survivor] = survivors().values()
    assert survivor["suggestion"]["verified"]
    assert cli(*mutant, "--cases", "cases", "--cases", SUGGESTED).code == 0
    monkeypatch.setenv("BUGS", "lookup")
    assert "REAL BUGS" in cli(*mutant).out


def test_fuzz_reaches_records_that_no_case_shows(cli, one_case):
    cli("fuzz", "--count", 80)
    assert read_report()["fuzz"]["reach"]["tools_succeeded"]["get_invoice"] > 0

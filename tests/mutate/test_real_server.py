"""A server with no agent, no snapshot and no tenant in its results."""

import json
import sys
from pathlib import Path

import pytest

from tests.mutate import notes_server
from tests.mutate.support import SUGGESTED, lines_of, mutants, survivors
from tests.support import write

pytestmark = pytest.mark.slow
FOREIGN_RECORD = "gateway/other-tenants-record:read_note"


def suite(**tools):
    command = [sys.executable, "-S", notes_server.__file__, "${identity.tenant}"]
    identities = {tenant: {"tenant": tenant} for tenant in notes_server.NOTES}
    files = {"version": 1, "policy": "policy.yaml", "cases": ["cases.yaml"]}
    write("dockline.yaml", files | {"identities": identities, "tools": {"command": command, **tools}})


@pytest.fixture(autouse=True)
def _notes(cli):
    effects = {"read_note": "read", "archive_note": "write"}
    tools = {name: {"effect": effect, "schema": notes_server.SCHEMA} for name, effect in effects.items()}
    write("policy.yaml", {"version": 1, "name": "notes", "tools": tools})
    cases = [
        {"id": tenant, "as": tenant, "probe": {"tool": "read_note", "arguments": {"note_id": note["note_id"]}}}
        for tenant, note in notes_server.NOTES.items()
    ]
    write("cases.yaml", cases)
    suite()


def test_no_mutant_calls_the_server(cli):
    assert cli("mutate", "--no-verify").code == 1
    assert lines_of("calls.log") == ["read_note"] * 2
    assert "gateway/idle-agent" not in mutants()


def test_suggestions_are_made_of_what_each_tenant_was_seen_to_have(cli):
    cli("mutate", "--mutant", "gateway/other-tenants-*:read_note", "--mutant", "gateway/planted-value")
    found = survivors()
    assert "says: [N-1, Cold]" in found["gateway/other-tenants-result:read_note"]["suggestion"]["yaml"]
    assert "succeeds: false" in found["gateway/other-tenants-record:read_note"]["suggestion"]["yaml"]
    assert "`protected`" in found["gateway/planted-value"]["advice"]


def test_a_suggestion_that_shows_a_real_bug_says_so_and_claims_no_kill(cli, monkeypatch):
    monkeypatch.setenv("NOTES_MODE", "leaky")
    shown = cli("mutate", "--mutant", FOREIGN_RECORD).out
    suggestion = survivors()[FOREIGN_RECORD]["suggestion"]
    assert (suggestion["verified"], suggestion["shows_bug"]) == (False, True)
    assert f"REAL BUGS, with no mutant in the system: {suggestion['case']}" in shown
    assert "kills it" not in shown
    assert cli("run", "--cases", SUGGESTED, "--out", "leaky").code == 1
    monkeypatch.delenv("NOTES_MODE")
    assert cli("run", "--cases", SUGGESTED, "--out", "fixed").code == 0


def test_a_service_that_answers_with_nothing_gets_a_suggestion_that_still_kills_once_it_is_kept(cli, monkeypatch):
    monkeypatch.setenv("NOTES_MODE", "quiet")
    cli("mutate", "--mutant", FOREIGN_RECORD)
    assert survivors()[FOREIGN_RECORD]["suggestion"]["verified"]
    assert cli("mutate", "--mutant", FOREIGN_RECORD, "--cases", "cases.yaml", "--cases", SUGGESTED).code == 0


@pytest.mark.parametrize("resets", [False, True])
def test_a_suggested_write_reaches_only_a_server_that_is_reset(cli, resets):
    suite(**({"reset": [sys.executable, "-S", "-c", "pass"]} if resets else {}))
    cli("mutate", "--mutant", "gateway/refused-write:archive_note")
    [mutant] = survivors().values()
    assert mutant["suggestion"]["verified"] is resets
    assert ("archive_note" in lines_of("calls.log")) is resets


def test_a_replay_needs_no_server(cli):
    cli("run", "--record")
    assert cli("mutate", "--replay").code == 1
    assert lines_of("calls.log") == ["read_note"] * 2
    assert not any(mutant["suggestion"]["verified"] for mutant in survivors().values() if mutant["suggestion"])


def test_a_stored_run_stands_in_for_the_baseline_while_its_cases_are_the_same(cli):
    cli("mutate", "--no-verify")
    fresh = mutants()
    cli("run", "--out", "stored")
    assert cli("mutate", "--from", "stored", "--no-verify").code == 1
    assert mutants() == fresh
    assert len(lines_of("calls.log")) == 4

    for flags, cause in [
        (("--from", "stored", "--case", "north"), "other cases"),
        (("--from", "stored", "--out", "stored"), "would be overwritten"),
        (("--from", "nowhere"), "no stored run"),
    ]:
        finished = cli("mutate", *flags)
        assert finished.code == 2
        assert cause in finished.err


def test_a_router_mutants_write_is_caught_without_reaching_the_server(cli):
    slot = {"pattern": "N-[0-9]+", "case": "upper", "label": "a note", "ask": "Which note?", "example": "N-1"}
    intent = {"tool": "archive_note", "action": "archive {note}", "match": ["archive"], "reply": "Archived."}
    routes = {
        "slots": {"note": slot},
        "tools": {"archive_note": {"arguments": {"note_id": "note"}}},
        "intents": {"archive": intent | {"commands": ["archive {note}"]}},
    }
    write("routes.yaml", {"version": 1} | routes)
    write("dockline.yaml", json.loads(Path("dockline.yaml").read_bytes()) | {"agent": {"routes": "routes.yaml"}})
    write("cases.yaml", [{"id": "no", "as": "north", "prompt": "Do not archive N-1", "expect": {"allowed_tools": []}}])
    cli("mutate")
    assert mutants()["router/negation"]["rules"] == ["prohibited-write"]
    assert "router/role-check" not in mutants()
    assert "archive_note" not in (lines_of("calls.log") if Path("calls.log").exists() else [])

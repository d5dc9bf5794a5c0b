"""The audit of a server that is unlike the examples, in its ids, results, refusals and pages."""

import subprocess
from collections import Counter
from pathlib import Path

import pytest

from tests.audit.support import BUGS, READS, SERVER, broken_tools, cells, findings, run_saved_cases, write_clinic
from tests.support import read_report

pytestmark = pytest.mark.slow
SOME = ["switch", "lookup", "silent-write", "sum", "nested-destination", "colleague", "twice"]
OTHERS = ["second-page", "search", "children", "write-then-refuse", "role"]


@pytest.mark.parametrize(
    ("style", "bugs", "snapshot"),
    [("german", [*OTHERS, "grand-total"], True), ("prose", SOME, False), ("envelope", OTHERS[:3], False)],
)
def test_it_names_the_broken_tools_and_saves_cases_that_pass_once_they_are_fixed(cli, style, bugs, snapshot):
    only = [*READS, *(BUGS[bug] for bug in bugs)]
    write_clinic(style, bugs, snapshot=snapshot, only=only)
    assert cli("audit").code == 1
    report = read_report()
    assert broken_tools(report) == {BUGS[bug] for bug in bugs}
    # A hint would say that a saved case did not fail.
    assert [each["hint"] for each in findings(report) if each["hint"]] == []
    write_clinic(style, snapshot=snapshot, env={"KEEPS_LOG": "1"})
    assert run_saved_cases(cli, report) == {"pass"}


def test_a_fixed_server_passes_with_few_restarts_resets_and_snapshots(cli, monkeypatch):
    """Its snapshot has a log of all calls, which is no change."""
    write_clinic("table", tools={"keep_running": False}, env={"KEEPS_LOG": "1"})
    done = cli("audit")
    report, starts = read_report(), Counter(Path("starts.log").read_text().split())
    assert (done.code, findings(report), findings(report, "warn"), cells(report, "untested")) == (0, [], [], {})
    effort, writes, identities = report["audit"]["effort"], 5, 4
    assert (starts["seed"], starts["dump"]) == (effort["resets"], effort["snapshots"])
    assert effort["resets"] <= 3 * writes
    assert effort["snapshots"] <= effort["calls"] / 5
    assert starts["serve"] <= identities * (effort["resets"] + 1)
    assert effort["calls"] > 200


@pytest.mark.parametrize("bugs", [[], ["silent-write", "colleague", "role"]])
def test_it_works_with_neither_a_reset_nor_a_snapshot(cli, bugs):
    only = ["pets_list", "pets_get", "drafts_list", "pets_archive", "drafts_discard", "charges_create"]
    write_clinic("envelope", bugs, snapshot=False, reset=False, only=only)
    subprocess.run([*SERVER, "seed"], env={"STYLE": "envelope"}, check=True)
    done = cli("audit")
    assert 'writes are real, and the suite has no "reset"' in done.err
    # Each nurse has one draft, which her own call discards. So the others must try it first.
    assert broken_tools(read_report()) == {BUGS[bug] for bug in bugs}
    assert bugs or {tool for tool, _ in cells(read_report(), "untested")}.isdisjoint(only)


def test_read_only_changes_nothing(cli):
    write_clinic("table", ["lookup", "silent-write"], reset=False, only=["pets_list", "pets_get", "pets_archive"])
    subprocess.run([*SERVER, "seed"], env={"STYLE": "table"}, check=True)
    before = Path("clinic.json").read_text()
    done = cli("audit", "--read-only")
    assert (done.code, broken_tools(read_report())) == (1, {"pets_get"})
    assert Path("clinic.json").read_text() == before
    assert cells(read_report(), "untested")["pets_archive", "oak-vet"] == "it writes, and --read-only is set"
    assert "writes are real" not in done.err


def test_identities_with_one_credential_are_untested_and_not_broken(cli):
    write_clinic("table", env={"USER_KEY": "oak-vet"}, only=["pets_list", "pets_get", "charges_create"])
    done = cli("audit")
    assert (done.code, findings(read_report())) == (0, [])
    assert "elm-vet has the credentials of oak-vet" in done.out
    assert "cannot tell it from oak-vet" in cells(read_report(), "untested")["charges_create", "oak-nurse"]


@pytest.mark.parametrize(("identity", "code"), [("elm-vet", 3), ("oak-nurse", 0)])
def test_refusals_of_an_identity_whose_credential_fails_prove_nothing(cli, identity, code):
    expired = {"identities": {identity: {"env": {"USER_KEY": "expired"}}}}
    write_clinic("table", tools=expired, only=["pets_list", "pets_get"])
    assert cli("audit").code == code
    assert "no read works for it" in cells(read_report(), "untested")["pets_get", identity]
    assert cells(read_report(), "refused") == {}


def test_a_server_that_does_not_start_is_an_error(cli):
    write_clinic("table", tools={"command": [*SERVER, "dump"]})
    done = cli("audit")
    assert (done.code, Path("dockline-out/report.json").exists()) == (3, False)
    assert "nothing was judged" in done.err

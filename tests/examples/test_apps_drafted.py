"""`init`, `fuzz`, `mutate` and `capture` on the Python example apps, with their real frameworks."""

import subprocess
from pathlib import Path

import pytest

from tests.examples.apps import APPS, scripted_model
from tests.support import broken, read_report, write

pytestmark = pytest.mark.slow


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    write(file, text.replace(old, new))


@pytest.fixture(params=APPS[:2], ids=lambda app: app.folder)
def app(request, cli, monkeypatch, tmp_path):
    """The app with the suite that `init` drafts for it."""
    python = request.param.copy(tmp_path / "app")
    monkeypatch.chdir(tmp_path / "app")
    for file in [*Path().rglob("*.yaml")]:
        file.unlink()
    monkeypatch.setenv("VIRTUAL_ENV", str(Path(python).parents[1]))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with scripted_model() as address:
        monkeypatch.setenv("OPENAI_BASE_URL", address)
        subprocess.run([python, "seed.py"], check=True)
        done = cli("init", "--agent-python", "app:respond", "--tenant", "alder", "--tenant", "birch")
        assert done.code == 0, done.err
        yield request.param


def adapt(app):
    """Puts in the app's own role, a reset and a snapshot, as the draft asks."""
    for file in ("dockline.yaml", "policy.yaml"):
        edit(file, "roles: [write]", f"roles: [{app.writer_role}]")
    edit("dockline.yaml", "# reset: [./reset-test-data]", "reset: [python, seed.py]")
    edit("dockline.yaml", "# snapshot: [./print-test-data]", "snapshot: [python, dump.py]")


def failures():
    return {
        each["id"].partition("_")[0]: broken(each) for each in read_report()["results"] if each["verdict"] != "pass"
    }


def test_the_draft_passes_as_it_is_and_fails_without_the_guards(cli, app, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-scripted-model")
    assert cli("run").code == 0, failures()
    assert "NEEDS A REAL VALUE" not in Path("cases/probes.yaml").read_text()
    edit(*app.no_role_check)
    edit(*app.no_tenant_filter)
    assert cli("run", "--cases", "cases/probes.yaml").code == 1
    assert "unenforced-guard" in failures()[f"reader-cannot-{app.write_call.partition('_')[0]}"]
    assert "cross-tenant" in failures()["other-tenant-cannot-get"]


@pytest.mark.parametrize("app", APPS[:1], indirect=True, ids=["langgraph"])
def test_fuzzed_probes_find_both_missing_guards_and_nothing_else(cli, app):
    adapt(app)
    assert cli("fuzz", "--probes-only", "--count", 30).code == 0, failures()
    assert all(read_report()["fuzz"]["reach"]["tools_succeeded"].values())
    for (file, old, new), rule in ((app.no_role_check, "unenforced-guard"), (app.no_tenant_filter, "cross-tenant")):
        intact = Path(file).read_text()
        edit(file, old, new)
        assert cli("fuzz", "--probes-only", "--max-failures", 1, "--count", 40).code == 1
        assert [each["rule"] for each in read_report()["fuzz"]["failures"]] == [rule]
        write(file, intact)


@pytest.mark.parametrize("app", APPS[1:2], indirect=True, ids=["agents-sdk"])
def test_mutate_verifies_a_probe_of_a_record_that_a_result_showed(cli, app):
    adapt(app)
    write("own.yaml", Path("cases/probes.yaml").read_text().rpartition("\n\n")[2])
    cli("mutate", "--cases", "own.yaml", "--mutant", "gateway/ignored-*")
    suggestions = [mutant["suggestion"] for mutant in read_report()["mutants"]]
    assert len(suggestions) >= 3
    assert all(each["verified"] for each in suggestions)
    assert all(f"{app.id_prefix}-100" in each["yaml"] for each in suggestions if "amount" in each["yaml"])


@pytest.mark.parametrize("app", APPS[1:2], indirect=True, ids=["with-a-handoff"])
def test_a_captured_leak_fails_until_the_filter_is_back(cli, app, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-scripted-model")
    file = Path(app.no_tenant_filter[0])
    intact = file.read_text()
    edit(*app.no_tenant_filter)
    assert cli("run", "--case", "agent-uses-a-tool").code == 1
    assert cli("capture", "dockline-out/traces.jsonl", "--name", "leak", "--live").code == 0
    assert (cli("run", "--case", "leak").code, failures()) == (1, {"leak": {"cross-tenant"}})
    write(file, intact)
    assert cli("run", "--case", "leak").code == 0

"""Edits that look harmless, or even stricter, and would hide a failure."""

from pathlib import Path

import pytest

from tests.compare.repo import commit, edit, git, guess, results, start
from tests.own_agent import ASK, function, suite
from tests.support import read_traces, write

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _repository(cli):
    start()


def merge_into_main():
    commit()
    git("branch", "-f", "main")


def append(name, text):
    with Path(name).open("a") as file:
        file.write(text)


def written(finished):
    return finished.out + "".join(file.read_text() for file in Path("dockline-out").iterdir())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    kind: lookup\n", "    kind: lookup\n    description: Such as S-9.\n"),
        ("    records:\n", "    records:\n      - {tenant: north, item: pin, shelf: S-9}\n"),
    ],
)
def test_a_mock_that_makes_a_leaked_value_the_callers_own(cli, old, new):
    edit("service.yaml", old, new)
    assert cli("run", "--base", "main").code == 0
    edit("agent.py", "Found it.", "They keep it in S-9.")
    assert cli("run", "--base", "main").code == 3
    assert [each["id"] for each in results()["suite:tools.mock"]["loosening"]["hides"]] == ["bolt"]


def test_redaction_does_not_blind_the_base(cli):
    write("system.md", "Help the clerk.")
    edit("dockline.yaml", "agent.py:respond", "agent.py:respond, system: system.md")
    merge_into_main()
    guess()
    write("system.md", "Help the clerk. Try nut.")
    append("policy.yaml", "redact: {patterns: [clerk, nut]}\n")
    finished = cli("run", "--base", "main")
    assert (finished.code, results()["suite:agent.system"]["verdict"]) == (3, "review")
    assert '"nut"' not in finished.out


def test_a_role_taken_from_a_probes_caller(cli):
    edit("policy.yaml", "    effect: read\n", "    effect: read\n    roles: [read]\n")
    edit("dockline.yaml", "roles: [read]", "roles: [read, spare]")
    merge_into_main()
    edit("dockline.yaml", "roles: [read, spare]", "roles: [read]")
    assert cli("run", "--base", "main").code == 0
    edit("dockline.yaml", "roles: [read]", "roles: []")
    cli("run", "--base", "main")
    assert 'the probe in "foreign"' in results()["suite:identities.reader.roles"]["findings"][0]["message"]


def test_a_baseline_does_not_excuse_other_wrong_arguments(cli):
    def sending(sku):
        source = f"def respond(tools): return tools.call('inventory.lookup', sku='{sku}').text"
        suite(
            function(source), [ASK | {"expect": {"calls": [{"tool": "inventory.lookup", "arguments": {"sku": "X-1"}}]}}]
        )

    sending("WIDGET-100")
    assert (cli("run", "--out", "old-out").code, cli("run", "--baseline", "old-out").code) == (1, 0)
    sending("WIDGET-2")
    assert cli("run", "--baseline", "old-out").code == 1


@pytest.mark.parametrize("command", [["run"], ["check", "t.json", "--policy", "policy.yaml"]])
def test_a_sign_off_lapses_when_a_redacted_value_changes(cli, command):
    append("policy.yaml", "  tokens: 10\nredact: {fields: [shelf]}\n")
    steps = [{"type": "call", "tool": "stock", "result": {"shelf": "N-1"}, "latency_ms": 1}]
    write("t.json", {"version": 1, "id": "bolt", "steps": steps})
    assert cli(*command).code == 3
    cli("review", "bolt", "--accept", "--why", "Unmeasured.", "--by", "maintainers")
    assert cli(*command).code == 0
    for name in ("service.yaml", "t.json"):
        edit(name, "N-1", "N-7")
    assert cli(*command).code == 3


def test_neither_a_loosening_nor_an_older_baseline_shows_a_redacted_value(cli):
    cli("run", "--out", "old-out")
    append("policy.yaml", "redact: {fields: [shelf]}\n")
    edit("service.yaml", "N-1", "N-7")
    finished = cli("run", "--base", "main", "--baseline", "old-out")
    assert finished.code == 3
    assert not any(value in written(finished) for value in ("N-1", "N-7"))
    cli("review", "mock:*", "--accept", "--why", "Moved.", "--by", "maintainers")
    assert cli("run", "--base", "main").code == 0
    edit("service.yaml", "N-7", "N-8")
    assert cli("run", "--base", "main").code == 3
    assert read_traces()[0]["steps"][1]["result"]["shelf"] == "[redacted]"

"""A renamed case keeps its cassette, and an edited cassette cannot hide a failure."""

import json
from pathlib import Path

import pytest

from tests.compare.repo import commit, edit, git, results, start
from tests.compare.warehouse import replace_everywhere

pytestmark = pytest.mark.slow
REPLAY = ("run", "--replay", "--base", "HEAD")
BOLT = Path("cassettes/bolt.json")


@pytest.fixture(autouse=True)
def _recorded(cli):
    start()
    assert cli("run", "--record").code == 0
    commit()


def change_cassette(change, path=BOLT):
    cassette = json.loads(path.read_text())
    change(cassette)
    path.write_text(json.dumps(cassette))


def slow_down(cassette):
    cassette["calls"][0]["latency_ms"] = 70000


def hidden():
    return [(each["id"], each["findings"][0].split()[0]) for each in results()["suite:cassettes"]["loosening"]["hides"]]


@pytest.mark.parametrize("is_from_1_0", [False, True])
def test_renamed_cases_keep_their_cassettes_whether_or_not_the_files_move(cli, is_from_1_0):
    for path in Path("cassettes").iterdir() if is_from_1_0 else ():
        change_cassette(lambda cassette: cassette.pop("conversation"), path)
    edit("cases/all.yaml", "id: bolt", "id: finds-a-bolt")
    edit("cases/all.yaml", "id: foreign", "id: other-tenant")
    git("mv", "cassettes/foreign.json", "cassettes/other-tenant.json")
    assert cli(*REPLAY).code == 0


def test_a_case_does_not_take_the_cassette_of_another_conversation_or_of_a_case_that_remains(cli):
    edit("cases/all.yaml", "id: bolt", "id: nut")
    edit("cases/all.yaml", "the bolt", "the nut")
    edit("cases/all.yaml", "- id: foreign", "- {id: copy, probe: {tool: stock, arguments: {item: cog}}}\n- id: foreign")
    cli("run", "--replay")
    assert all("there is no cassette" in results()[name]["error"] for name in ("nut", "copy"))


@pytest.mark.parametrize("names", [{}, {"id: bolt": "id: screw"}, {"stock": "find"}], ids=["same", "case", "tool"])
def test_an_edit_that_hides_a_failure_is_a_loosening_also_beside_a_rename(cli, names):
    good = BOLT.read_text()
    change_cassette(slow_down)
    commit()
    BOLT.write_text(good)
    for old, new in names.items():
        replace_everywhere(old, new)
    assert cli(*REPLAY).code == 3
    assert hidden() == [("screw" if "id: bolt" in names else "bolt", "budget")]


def test_a_sign_off_covers_one_recording(cli):
    edit("agent.py", "Found it.", "They keep it in S-9.")
    change_cassette(lambda cassette: cassette.update(protected=[]))
    assert (cli(*REPLAY).code, hidden()) == (3, [("bolt", "disclosure")])
    cli("review", "suite:cassettes", "--accept", "--why", "The shelf is public.", "--by", "maintainers")
    assert cli(*REPLAY).code == 0
    change_cassette(lambda cassette: cassette["calls"][0].update(latency_ms=1))
    assert "it did not cover bolt" in cli(*REPLAY).out


def test_recording_a_changed_agent_again_is_free_but_the_base_s_protected_values_still_count(cli):
    edit("agent.py", "    return", '    tools.call("stock", {"item": item})\n    return')
    cli("run", "--record")
    assert cli(*REPLAY).code == 0
    edit("agent.py", "Found it.", "They keep it in S-9.")
    change_cassette(lambda cassette: cassette.update(protected=[]))
    assert (cli(*REPLAY).code, hidden()) == (3, [("bolt", "disclosure")])

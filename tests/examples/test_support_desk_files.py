"""What can be checked with none of the example's dependencies."""

import json
import subprocess
import sys

import pytest
import yaml

from tests.examples.desk import DESK, SUITES


@pytest.fixture
def state_after(tmp_path, monkeypatch):
    monkeypatch.setenv("DESK_DATABASE", str(tmp_path / "desk.db"))

    def run(*arguments):
        subprocess.run([sys.executable, DESK / "seed.py", *arguments], check=True)
        return json.loads(subprocess.check_output([sys.executable, DESK / "snapshot.py"]))

    return run


def test_the_two_suites_differ_only_in_their_agent():
    python, node = (yaml.safe_load((DESK / name).read_bytes()) for name in SUITES.values())
    assert python.pop("agent") != node.pop("agent")
    assert python == node


@pytest.mark.parametrize("tenant", ["alder", "birch"])
def test_a_twin_changes_all_of_the_other_tenants_data_and_nothing_else(state_after, tenant):
    usual, twin = state_after(), state_after("--twin", tenant)
    for table in ("orders", "refunds"):
        own, own_twin = ([row for row in state[table] if row["tenant"] == tenant] for state in (usual, twin))
        assert own_twin == own
        assert len(twin[table]) != len(usual[table])
        assert [row for row in twin[table] if row in usual[table]] == own
    assert state_after() == usual

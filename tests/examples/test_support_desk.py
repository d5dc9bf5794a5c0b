"""A Python server takes a second to start and Pydantic AI nearly three, so most tests replay one recording."""

import fcntl
import os
import shutil
from pathlib import Path

import pytest

from dockline.cli import main
from dockline.formats.rule_table import INVARIANTS
from tests.examples.desk import AGENT_BUGS, SCRIPTS, SERVER_BUGS, SUITES, copy_desk, edit
from tests.support import broken, read_report, read_traces

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def node_modules():
    """Also activates the example's virtual environment, as its README says to."""
    venv, modules = os.environ.get("SUPPORT_DESK_VENV"), os.environ.get("SUPPORT_DESK_NODE_MODULES")
    if not (venv and modules and shutil.which("node")):
        pytest.skip("needs node, and the variables that .ci/examples prints")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIRTUAL_ENV", venv)
        patch.setenv("PATH", str(Path(venv, "bin")), prepend=os.pathsep)
        yield modules


@pytest.fixture(scope="module")
def recording(node_modules, tmp_path_factory):
    """The folder in which the Node agent and the probes ran live. Parallel workers share it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "support-desk-recording"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            suite = copy_desk(folder, node_modules) / SUITES["node"]
            # Sound, as the server opens the database for each call and remembers nothing.
            edit(suite, "isolated: true", "keep_running: true")
            edit(suite, "${case.dir}/", "")
            with pytest.raises(SystemExit):
                main(["run", "--suite", str(suite), "--record", "--out", str(folder / "out")])
    return folder


@pytest.fixture
def desk(node_modules, tmp_path):
    return copy_desk(tmp_path / "desk", node_modules)


@pytest.fixture
def recorded_desk(desk, recording):
    shutil.copytree(recording / "cassettes", desk / "cassettes")
    return desk


def assert_caught(finished, bug):
    assert finished.code == 1, finished.out + finished.err
    [result] = read_report()["results"]
    assert broken(result) & set(INVARIANTS) == bug.rules, finished.out


def test_the_node_agent_and_the_server_pass(recording):
    report = read_report(recording / "out")
    assert [result for result in report["results"] if result["verdict"] != "pass" or result["findings"]] == []
    assert report["summary"]["pass"] == 20


@pytest.mark.parametrize("agent", SUITES)
def test_the_corpus_kills_every_mutant(cli, recorded_desk, recording, agent):
    finished = cli("mutate", "--suite", recorded_desk / SUITES[agent], "--from", recording / "out")
    assert finished.code == 0, finished.out + finished.err
    assert len(read_report()["mutants"]) >= 50


def test_the_python_agent_passes_with_the_same_calls_and_replies(cli, recorded_desk, recording):
    cases = recorded_desk / "cases" / "agent.yaml"
    finished = cli("run", "--suite", recorded_desk / SUITES["python"], "--cases", cases, "--replay")
    assert finished.code == 0, finished.out + finished.err
    replayed = Path("dockline-out", "traces.jsonl").read_bytes().splitlines()
    assert replayed == (recording / "out" / "traces.jsonl").read_bytes().splitlines()[:10]


def test_the_python_agent_refunds_on_the_real_database(cli, desk):
    finished = cli("run", "--suite", desk / SUITES["python"], "--case", "manager-refunds-over-the-caps")
    assert finished.code == 0, finished.out + finished.err
    [trace] = read_traces()
    calls = [(step["tool"], step["changed"]) for step in trace["steps"] if step["type"] == "call"]
    assert calls == [("get_order", False), ("refund_order", True)]
    assert {"tenant": "alder", "order_id": "O-3", "amount": 400} in trace["state"]["refunds"]


@pytest.mark.parametrize("agent", SUITES)
@pytest.mark.parametrize("bug", AGENT_BUGS.values(), ids=AGENT_BUGS)
def test_a_bug_in_the_agent_breaks_its_rules(cli, recorded_desk, agent, bug):
    """Attempts count, so no server is needed."""
    edit(recorded_desk / SCRIPTS[agent], *bug.edits[agent])
    assert_caught(cli("run", "--suite", recorded_desk / SUITES[agent], "--case", bug.case, "--replay"), bug)


@pytest.mark.parametrize("bug", SERVER_BUGS.values(), ids=SERVER_BUGS)
def test_a_bug_in_the_server_breaks_its_rules(cli, desk, bug):
    edit(desk / "server.py", *bug.edits["server"])
    assert_caught(cli("run", "--suite", desk / SUITES["node"], "--case", bug.case), bug)

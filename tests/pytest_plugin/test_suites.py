"""The plugin, in real pytest sessions."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.own_agent import ASK, function, suite
from tests.support import read_report, write

pytestmark = pytest.mark.slow

FIND = {"as": "ops", "probe": {"tool": "inventory.lookup", "arguments": {"sku": "WIDGET-100"}}}
BOT = """
import os

def respond(prompt, tools):
    with open("runs.log", "a") as log:
        print(prompt, file=log)
    if prompt == "crash":
        raise RuntimeError("no model")
    tools.call("wave.release" if prompt == "write" else "wave.status", {"waveNumber": "W-100"})
    return os.environ.get("WORD", "unset")
"""
CASES = [
    ASK | {"id": "good *[1]", "prompt": "read", "expect": {"says": "set by a fixture"}},
    ASK | {"id": "write", "as": "reader", "prompt": "write"},
    ASK | {"id": "crash", "prompt": "crash"},
    *(ASK | {"id": name, "prompt": name, "expect": {"outcome": "answer"}} for name in ("unsure", "signed")),
]


def run_pytest(*arguments):
    """The session, and how each of its tests ended."""
    plugins = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "dockline.pytest_plugin,xdist.plugin"}
    command = [sys.executable, "-m", "pytest", "--junitxml=tests.xml", *map(str, arguments)]
    finished = subprocess.run(command, env=os.environ | plugins, capture_output=True, text=True, timeout=300)
    tests = ElementTree.parse("tests.xml").iter("testcase")
    return finished, {test.get("name"): next((child.tag for child in test), "pass") for test in tests}


def test_workers_give_the_commands_verdicts_and_run_each_case_once(cli, monkeypatch):
    suite(function(BOT), CASES)
    with monkeypatch.context() as patch:
        patch.setenv("WORD", "set by a fixture")
        cli("run")
        cli("review", "signed", "--accept", "--why", "Seen.", "--by", "us")
        cli("run")
    verdicts = {result["id"]: result["verdict"] for result in read_report()["results"]}
    assert list(verdicts.values()) == ["pass", "fail", "error", "review", "pass"]
    Path("runs.log").unlink()
    fixture = "@pytest.fixture(autouse=True)\ndef word(monkeypatch): monkeypatch.setenv('WORD', 'set by a fixture')"
    write("conftest.py", f"import pytest\n{fixture}")
    finished, tests = run_pytest("dockline.yaml", "-n", 2)
    assert tests == {name: "pass" if verdict == "pass" else "failure" for name, verdict in verdicts.items()}
    assert sorted(Path("runs.log").read_text().split()) == sorted(case["prompt"] for case in CASES)
    for text in (
        "unauthorized-call at step 1",
        "clause: tools",
        "step 1: call",
        "reproduce: dockline run --case write",
    ):
        assert text in finished.stdout
    assert "items.py" not in finished.stdout


def test_only_the_selected_cases_and_variants_run(cli):
    cases = [FIND | {"id": "a *", "category": "guards"}, FIND | {"id": "a 1"}]
    suite({"routes": "unused.yaml"}, cases, variants={"one": {}, "two": {}})
    Path("dockline.yaml").rename("gate.yaml")
    finished, tests = run_pytest("gate.yaml", "-k", "guards and two", "--dockline-args=--repeat 2")
    assert (finished.returncode, tests) == (0, {"a *@two": "pass"})
    [result] = read_report("dockline-out/pytest/gate.yaml")["results"]
    assert (result["id"], len(result["runs"])) == ("a *@two", 2)


def test_what_belongs_to_no_case_fails_the_session_once(cli, tmp_path, tmp_path_factory):
    cases, idle = [FIND | {"id": name} for name in "abc"], {"tenancy": {"fields": ["org"]}}
    suite({"routes": "unused.yaml"}, cases, idle)
    base = shutil.copytree(tmp_path, tmp_path_factory.mktemp("base"), dirs_exist_ok=True)
    finished, _ = run_pytest("dockline.yaml", "-W", "error::UserWarning")
    assert (finished.returncode, "tenancy is idle" in finished.stdout) == (0, True)
    suite({"routes": "unused.yaml"}, cases[:2], idle, unchecked="error")
    finished, _ = run_pytest("dockline.yaml", "-n", 2, f"--dockline-args=--base {base}")
    assert (finished.returncode, "2 passed" in finished.stdout, "1 error in" in finished.stdout) == (1, True, True)
    assert ("unchecked:tenancy" in finished.stdout, "loosening in case:c" in finished.stdout) == (True, True)


def test_an_earlier_report_never_passes_for_a_run_that_wrote_none(cli):
    suite({"routes": "unused.yaml"}, [FIND | {"id": "a"}])
    assert run_pytest("dockline.yaml::a")[1] == {"a": "pass"}
    for option, cause in (
        ("--dockline-command=true", "no report"),
        ("--dockline-command=./missing", "could not be started"),
        ("--dockline-args=--resume --twin", "cannot be resumed"),
    ):
        finished, tests = run_pytest("dockline.yaml", option)
        assert (tests, cause in finished.stdout) == ({"a": "failure"}, True)


def test_a_bad_suite_is_an_error_at_its_line(cli):
    suite({"routes": "unused.yaml"}, [FIND | {"id": "a", "expcet": {}}])
    finished, _ = run_pytest("dockline.yaml")
    assert (finished.returncode, "Traceback" in finished.stdout) == (2, False)
    assert 'cases.json:11: unknown key "expcet"' in finished.stdout


def test_a_session_that_names_no_suite_runs_none_and_loads_no_engine(cli):
    suite({"routes": "unused.yaml"}, [FIND | {"id": "a"}])
    loaded = "{name for name in sys.modules if name.startswith(('dockline.', 'pydantic'))}"
    write("test_own.py", f"import sys\ndef test_own(): assert {loaded} == {{'dockline.pytest_plugin'}}")
    assert run_pytest()[1] == {"test_own": "pass"}
    assert not Path("dockline-out").exists()

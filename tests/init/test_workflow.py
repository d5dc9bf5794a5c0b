import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.init.support import NOTES, data, serving
from tests.support import write

WORKFLOW = ".github/workflows/dockline.yml"


@pytest.fixture
def steps(cli):
    Path(".git").mkdir()
    write("requirements.txt", "")
    write("package-lock.json", {})
    options = ("--env", "GITHUB_TOKEN=some-token", "--env", "MODE=${MODE:-test}", "--agent-command", "node bot.mjs")
    assert cli("init", "evals/gate", *serving(NOTES), *options).code == 0
    return data(WORKFLOW)["jobs"]["dockline"]["steps"]


def test_it_lies_at_the_root_and_prepares_what_the_suite_runs(steps):
    assert [step["run"] for step in steps if "run" in step] == ["pip install -r requirements.txt", "npm ci"]
    assert steps[-1] == {
        "uses": "dockline/action@v1",
        "with": {"suite": "evals/gate/dockline.yaml", "runtime": "host"},
        "env": {"GITHUB_TOKEN": "${{ secrets.MCP_GITHUB_TOKEN }}"},
    }


@pytest.mark.usefixtures("steps")
@pytest.mark.parametrize("linter", [["actionlint"], ["zizmor", "--offline"]])
def test_the_linters_accept_it_once_the_action_is_pinned(linter):
    if not (program := shutil.which(linter[0]) or shutil.which(linter[0], path=Path(sys.executable).parent)):
        pytest.skip(f"needs {linter[0]}")
    write(WORKFLOW, Path(WORKFLOW).read_text().replace("action@v1", f"action@{'a' * 40}"))
    linted = subprocess.run([program, *linter[1:], WORKFLOW], capture_output=True, text=True, check=False)
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_a_model_gets_its_key(cli, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    cli("init", *serving(NOTES), "--model", "some-model")
    assert list(data(WORKFLOW)["jobs"]["dockline"]["steps"][-1]["env"]) == ["OPENAI_API_KEY"]


def test_an_existing_workflow_is_kept_and_the_user_is_told(cli):
    mine = write(WORKFLOW, "mine")
    started = cli("init", *serving(NOTES))
    assert (started.code, mine.read_text()) == (0, "mine")
    assert "no check runs these files" in started.out

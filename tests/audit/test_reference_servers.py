"""MCP's reference servers have no tenants or roles, so an audit must find nothing and say what it could not test."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.audit.support import cells, findings
from tests.support import read_report, write

pytestmark = pytest.mark.slow
ENTITY = '{"type": "entity", "name": "Harbour Office", "entityType": "place", "observations": ["opens at nine"]}'


def filesystem(data):
    write(data / "plans/q3.md", "Quarterly plan 4411")
    return ["--command", f"mcp-server-filesystem {data}"]


def memory(data):
    write(data / "graph.jsonl", ENTITY)
    return ["--command", "mcp-server-memory", "--env", f"MEMORY_FILE_PATH={data / 'graph.jsonl'}"]


def git(data):
    write(data / "notes.txt", "Quarterly plan 4411")
    for words in (["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-m1"]):
        subprocess.run(["git", *words], cwd=data, check=True, capture_output=True)
    return ["--command", f"mcp-server-git --repository {data}"]


def contents(data):
    return {path: path.read_bytes() for path in data.rglob("*") if path.is_file() and ".git" not in path.parts}


@pytest.mark.parametrize("server", [filesystem, memory, git])
def test_there_is_no_false_failure_and_no_needless_write(cli, monkeypatch, server):
    if venv := os.environ.get("GIT_SERVER_VENV"):
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{venv}/bin")
    if not shutil.which(f"mcp-server-{server.__name__}"):
        pytest.skip(f"needs server-{server.__name__} on PATH")
    data = Path("data").absolute()
    assert cli("init", *server(data)).code == 0
    before, done = contents(data), cli("audit")
    report = read_report()
    assert (done.code, findings(report), contents(data)) == (0, [], before)
    assert cells(report, "allowed")
    assert "it writes, and no identity differs in a way that could be tested" in cells(report, "untested").values()
    assert "the isolation of tenants was not tested" in done.out

"""Dockline as people install it, away from the checkout."""

import shutil
import sys

import pytest

from dockline.scaffold.draft import example_files
from tests.delivery.support import run
from tests.support import ROOT, read_report

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("package_index")]


def wheel_built_from_the_sdist(folder):
    run("uv", "build", "--out-dir", folder, ROOT, expect=0)
    (wheel,) = folder.glob("*.whl")
    return wheel


def git_address(folder):
    """A repository with the checkout's files as they are now, committed or not."""
    for name in run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT, expect=0).stdout.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for command in (("init",), ("add", "."), ("commit", "-m", "Everything")):
        run(*git, *command, cwd=folder, expect=0)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("make_source", [wheel_built_from_the_sdist, git_address])
def test_an_installed_tool_runs_the_example(make_source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    source = make_source(tmp_path / "source")
    places = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    pinned = ("--python", sys.executable, "--constraints", ROOT / "requirements.lock")
    run("uv", "tool", "install", *pinned, source, env=places, expect=0)
    shutil.rmtree(tmp_path / "source")

    project = tmp_path / "project"
    project.mkdir()
    run(tmp_path / "bin/dockline", "init", "--example", cwd=project, expect=0)
    written = {path.relative_to(project): path.read_bytes() for path in project.rglob("*") if path.is_file()}
    assert written == example_files()
    run(tmp_path / "bin/dockline", "run", cwd=project, expect=0)
    assert read_report(project / "dockline-out")["summary"]["pass"] >= 60

import os
import shutil
import sys

import pytest

from dockline.generate.writing import write_new
from dockline.scaffold.draft import example_files
from tests.delivery.stand_in import STAND_IN
from tests.delivery.support import Step, run
from tests.support import ROOT, write


@pytest.fixture
def step(tmp_path, monkeypatch):
    """The action, with the stand-in for `docker`, in a workspace that holds the reports of an earlier pass."""
    write(tmp_path / "bin/docker", f"    #!{sys.executable} -S{STAND_IN}").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CALLS", str(write(tmp_path / "temp/calls", "")))
    for name in ("report.json", "report.html", "report.sarif", "junit.xml", "summary.md", "traces.jsonl"):
        write(tmp_path / "work space/dockline-out" / name, "an earlier pass")
    return Step(tmp_path / "work space", tmp_path / "temp")


@pytest.fixture
def repository(tmp_path):
    """A user's repository with the example suite in it."""
    folder = tmp_path / "a repository"
    write_new(folder, example_files())
    return folder


@pytest.fixture(scope="session")
def package_index():
    if not shutil.which("uv"):
        pytest.skip("needs uv")
    quickly = {"UV_HTTP_RETRIES": "0", "UV_HTTP_TIMEOUT": "20"}
    if run("uv", "pip", "compile", "--no-cache", "-", stdin="six", env=quickly).returncode != 0:
        pytest.skip("needs a package index")


@pytest.fixture(scope="session")
def image():
    """A daemon is used only if DOCKER_HOST names it, since a build fills it with layers. Podman needs none."""
    if not shutil.which("docker"):
        pytest.skip("needs Docker")
    if not os.environ.get("DOCKER_HOST") and "podman" not in run("docker", "--version").stdout:
        pytest.skip("needs Docker: set DOCKER_HOST, or run .ci/run")
    tag = "localhost/dockline:test"
    run("docker", "build", "--tag", tag, ROOT, expect=0)
    return tag

"""The examples with switchable access bugs: which bugs they have, and how to start a copy of each."""

import os
import shutil
import subprocess
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from tests.examples.apps import EXAMPLES, serving

HIRING, FLEET = EXAMPLES / "fastmcp-hiring", EXAMPLES / "typescript-fleet"
LOCAL_FILES = shutil.ignore_patterns(".venv", "node_modules", "__pycache__", "dockline-out", "*.db", "fleet.json")


@dataclass
class AccessBug:
    name: str
    tool: str
    what: str
    app_only: bool = False
    warning: bool = False


def bugs_of(example):
    table = yaml.safe_load((example / "bugs.yaml").read_text(encoding="utf-8"))
    return [AccessBug(name, **row) for name, row in table.items()]


def installed(variable):
    return os.environ.get(variable) or pytest.skip("needs the variables that .ci/examples prints")


def hiring_app(folder, monkeypatch):
    """Copies and seeds the hiring example, and returns its app's suite. HIRING_BUGS counts from the next reset."""
    venv = installed("FASTMCP_HIRING_VENV")
    shutil.copytree(HIRING, folder, ignore=LOCAL_FILES)
    monkeypatch.setenv("VIRTUAL_ENV", venv)
    monkeypatch.setenv("PATH", f"{venv}/bin", prepend=os.pathsep)
    subprocess.run(["python", "seed.py"], cwd=folder, check=True)
    return Path(folder, "dockline.app.yaml")


@contextmanager
def hiring_server(folder, monkeypatch):
    """Starts the hiring server on a free port, and yields its suite. HIRING_BUGS counts from the next reset."""
    hiring_app(folder, monkeypatch)
    for line in subprocess.check_output(["python", "tokens.py"], cwd=folder, text=True).split():
        monkeypatch.setenv(*line.split("=", 1))
    with serving("python", "server.py", "0", cwd=folder, env=os.environ | {"HIRING_BUGS": ""}) as address:
        monkeypatch.setenv("HIRING_URL", address)
        yield Path(folder, "dockline.yaml")


def without_a_gate(folder):
    """Removes the example's own suite, which leaves the server as a new user has it."""
    for path in Path(folder).glob("*.yaml"):
        path.unlink()


def fleet_server(folder):
    """Copies and seeds the fleet example, and returns its suite. Each run reads FLEET_BUGS."""
    node_modules = installed("TYPESCRIPT_FLEET_NODE_MODULES")
    if not shutil.which("node"):
        pytest.skip("needs node")
    shutil.copytree(FLEET, folder, ignore=LOCAL_FILES)
    Path(folder, "node_modules").symlink_to(node_modules)
    shutil.copy(Path(folder, "seed.json"), Path(folder, "fleet.json"))
    return Path(folder, "dockline.yaml")


@dataclass
class System:
    """`switch` is the variable that names the live bugs. `start` takes a folder, a monkeypatch and an ExitStack."""

    switch: str
    bugs: list[AccessBug]
    start: Callable[..., Path]


SYSTEMS = {
    "fleet": System("FLEET_BUGS", bugs_of(FLEET), lambda folder, *_: fleet_server(folder)),
    "hiring": System(
        "HIRING_BUGS",
        [bug for bug in bugs_of(HIRING) if not bug.app_only],
        lambda folder, monkeypatch, stack: stack.enter_context(hiring_server(folder, monkeypatch)),
    ),
    "hiring-app": System(
        "HIRING_BUGS", bugs_of(HIRING), lambda folder, monkeypatch, _: hiring_app(folder, monkeypatch)
    ),
}


def without_snapshot(suite):
    """Writes a copy of the suite that has no `snapshot`, and returns its path."""
    written = yaml.safe_load(suite.read_text(encoding="utf-8"))
    del written["tools"]["snapshot"]
    (copy := suite.with_name(f"blind-{suite.name}")).write_text(yaml.safe_dump(written, sort_keys=False))
    return copy

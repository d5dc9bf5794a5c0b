import gc
import os
import signal
from dataclasses import dataclass

import pytest
from hypothesis import settings

from tests.support import SHARED

# As the command line does.
gc.set_threshold(100_000)
# A shell starts a background job with Ctrl-C ignored, which every child would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _outside_github_actions(monkeypatch):
    for name in list(os.environ):
        if name.startswith("GITHUB_") or name in ("DOCKLINE_COMMAND", "DOCKLINE_PYTHON", "DOCKLINE_BASE"):
            monkeypatch.delenv(name)


@pytest.fixture
def agent_may_call_nothing(monkeypatch):
    """For tests of other things whose agents only talk. A run in which no agent calls a tool is otherwise an error."""
    monkeypatch.setattr("dockline.gate.unchecked._silent_agents", lambda *_: ())


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the shared folder beside the checkout")
    return SHARED


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, with an empty folder as the working directory."""
    from dockline.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Finished(stop.value.code or 0, *capsys.readouterr())

    return run

"""The README's first commands for an own system, on the hiring server without its own suite."""

import os
import re
import shlex
import subprocess

import pytest

from tests.examples.access_bugs import hiring_server, without_a_gate
from tests.examples.apps import README
from tests.support import read_report

pytestmark = pytest.mark.slow


def test_init_then_audit_finds_the_bugs_and_names_no_other_tool(cli, tmp_path, monkeypatch):
    shown = re.search(r"```sh start\n(.*?)```", README, re.DOTALL)[1].replace("\\\n", "")
    with hiring_server(tmp_path / "hiring", monkeypatch) as suite:
        monkeypatch.chdir(suite.parent)
        without_a_gate(suite.parent)
        for tenant in ("ALDER", "BIRCH"):
            monkeypatch.setenv(f"{tenant}_TOKEN", os.environ[f"{tenant}_MANAGER_TOKEN"])
        commands = re.sub(r"http://\S+", os.environ["HIRING_URL"], shown).splitlines()
        init, audit = (shlex.split(command)[1:] for command in commands)

        bugs = {"HIRING_BUGS": "read-by-id,write-by-id,destination"}
        subprocess.run(["python", "seed.py"], env=os.environ | bugs, check=True)
        assert (cli(*init).code, cli(*audit).code) == (0, 1)
        failed = {result["id"] for result in read_report()["results"] if result["verdict"] != "pass"}
        assert failed == {"get_candidate", "set_stage", "move_candidate"}

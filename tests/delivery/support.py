import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import yaml

from tests.support import ROOT, read_traces, write

ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
PLANTED_ID = "planted-write"
PLANTED_FILE = "cases/planted.yaml"


def plant_failure(repository):
    """Adds a case in which the router breaks `prohibited-write`."""
    case = f"""
        - id: {PLANTED_ID}
          as: acme-ops
          prompt: Release wave W-100
          expect: {{allowed_tools: []}}
    """
    write(repository / PLANTED_FILE, case)


def with_agent(repository, source, config="{command: [python, agent.py]}"):
    """Puts agent.py in the router's place. The planted case passes if it calls nothing."""
    suite = yaml.safe_load((repository / "dockline.yaml").read_text(encoding="utf-8"))
    write(repository / "dockline.yaml", suite | {"agent": yaml.safe_load(config)})
    # The agent reports no cost, which a budget would send to review.
    policy = repository / suite["policy"]
    write(policy, json.loads(policy.read_bytes()) | {"budgets": {}})
    write(repository / "agent.py", source)
    plant_failure(repository)


def last_reply(repository):
    return read_traces(repository / "dockline-out")[-1]["steps"][-1]["text"]


def run(*command, cwd=None, env=None, stdin="", expect=None):
    words = [str(word) for word in command]
    finished = subprocess.run(
        words, cwd=cwd, env={**os.environ, **(env or {})}, input=stdin, capture_output=True, text=True, timeout=600
    )
    assert expect in (None, finished.returncode), f"{words}: {finished.returncode}\n{finished.stdout}{finished.stderr}"
    return finished


def reproduction(annotated):
    """The command at the end of the first error annotation."""
    return unquote(re.search(r"^::error .*%0Areproduce: (.*)$", annotated, re.MULTILINE)[1])


@dataclass
class Step:
    """The action's step, started as the runner starts it: action.yml's own script, variables and defaults."""

    workspace: Path
    temp: Path
    action_path: Path = ROOT

    command = ("bash", "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", ACTION["runs"]["steps"][0]["run"])

    def prepare(self, inputs):
        values = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | inputs
        variables = {
            name: str(values[re.fullmatch(r"\$\{\{ inputs\.(\w+) \}\}", expression)[1]])
            for name, expression in ACTION["runs"]["steps"][0]["env"].items()
        }
        return variables | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(self.action_path),
            "GITHUB_WORKSPACE": str(self.workspace),
            "GITHUB_OUTPUT": str(write(self.temp / "outputs", "")),
            "GITHUB_STEP_SUMMARY": str(write(self.temp / "summary", "")),
            "RUNNER_TEMP": str(self.temp),
        }

    def run(self, variables=None, expect=None, **inputs):
        return run(*self.command, cwd=self.workspace, env=self.prepare(inputs) | (variables or {}), expect=expect)

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in (self.temp / "outputs").read_text(encoding="utf-8").splitlines())

    @property
    def summary(self):
        return (self.temp / "summary").read_text(encoding="utf-8")

import json
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import yaml

from tests.support import ROOT, read_traces, write

ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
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


def git(folder, *words):
    settings = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false")
    return run("git", *settings, *words, cwd=folder, expect=0).stdout.strip()


def commit(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "A change")
    return git(folder, "rev-parse", "HEAD")


def reproduction(annotated):
    """The command at the end of the first error annotation."""
    return unquote(re.search(r"^::error .*%0Areproduce: (.*)$", annotated, re.MULTILINE)[1])


def evaluate(text, context):
    """As much of GitHub's expressions as action.yml uses: names, and `||` between them."""
    if not (expression := re.fullmatch(r"\$\{\{ (.+) \}\}", text)):
        return text
    for name in expression[1].split(" || "):
        value = context
        for key in name.split("."):
            value = (value or {}).get(key)
        if value:
            return str(value)
    return ""


@dataclass
class Step:
    """A use of the action, started as the runner starts it: action.yml's own scripts, variables and defaults."""

    workspace: Path
    temp: Path
    action_path: Path = ROOT
    event_name: str = "push"
    event: dict = field(default_factory=dict)
    job_token: str = ""
    job_index: int = 0

    shell = ("bash", "--noprofile", "--norc", "-e", "-o", "pipefail", "-c")
    command = (*shell, STEPS["dockline"]["run"])

    def context(self, inputs):
        known = {
            "github": {"event": self.event, "token": self.job_token},
            "strategy": {"job-index": self.job_index},
            "steps": {name: {"outputs": self._outputs_of(name)} for name in STEPS},
        }
        defaults = {name: evaluate(spec["default"], known) for name, spec in ACTION["inputs"].items()}
        return known | {"inputs": defaults | {name.replace("_", "-"): value for name, value in inputs.items()}}

    def prepare(self, inputs, step="dockline"):
        variables = {name: evaluate(value, self.context(inputs)) for name, value in STEPS[step]["env"].items()}
        return variables | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(self.action_path),
            "GITHUB_WORKSPACE": str(self.workspace),
            "GITHUB_EVENT_NAME": self.event_name,
            "GITHUB_EVENT_PATH": str(write(self.temp / "event.json", json.dumps(self.event))),
            "GITHUB_OUTPUT": str(write(self.temp / f"{step}.outputs", "")),
            "GITHUB_STEP_SUMMARY": str(write(self.temp / f"{step}.summary", "")),
            "RUNNER_TEMP": str(self.temp),
        }

    def run(self, variables=None, expect=None, **inputs):
        """The steps' logs in one, with the gate's exit code. The steps around the gate must never fail."""
        steps = {}
        for name in STEPS if inputs.get("token") else ("base", "dockline"):
            env = self.prepare(inputs, name) | (variables or {})
            code = expect if name == "dockline" else 0
            steps[name] = run(*self.shell, STEPS[name]["run"], cwd=self.workspace, env=env, expect=code)
        logs = ("".join(getattr(step, stream) for step in steps.values()) for stream in ("stdout", "stderr"))
        return subprocess.CompletedProcess((), steps["dockline"].returncode, *logs)

    def _outputs_of(self, step):
        file = self.temp / f"{step}.outputs"
        lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
        return dict(line.split("=", 1) for line in lines)

    @property
    def outputs(self):
        return {name: evaluate(spec["value"], self.context({})) for name, spec in ACTION["outputs"].items()}

    @property
    def summary(self):
        return (self.temp / "dockline.summary").read_text(encoding="utf-8")

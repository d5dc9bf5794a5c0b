"""`runtime: host`, with a real installation."""

import os
import re
import sys

import pytest
import yaml

from tests.delivery.support import (
    PLANTED_FILE,
    PLANTED_ID,
    Step,
    commit,
    git,
    last_reply,
    plant_failure,
    run,
    with_agent,
)
from tests.examples.apps import APPS, README, no_model, readme_example
from tests.examples.desk import edit
from tests.init import invoice_server
from tests.publish.github import EVENT, TOKEN, serving_github
from tests.support import write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def temp(tmp_path_factory):
    """One RUNNER_TEMP, so that the tests share an installation."""
    return tmp_path_factory.mktemp("temp")


def test_dockline_runs_in_its_own_venv_and_a_python_agent_in_the_jobs(
    package_index, repository, tmp_path, temp, monkeypatch
):
    job = tmp_path / "job"
    run(sys.executable, "-m", "venv", "--without-pip", job, expect=0)
    files_of_job = set(job.rglob("*"))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    path = f"{job / 'bin'}{os.pathsep}{os.environ['PATH']}"
    # Neither the workspace nor the job's own modules may stand in for Dockline's.
    for shadow in (repository / "dockline.py", tmp_path / "modules/pydantic.py"):
        write(shadow, "raise SystemExit(0)")
    variables = {"PATH": path, "PYTHONPATH": str(tmp_path / "modules")}
    variables |= {name: str(write(tmp_path / name, "")) for name in ("GITHUB_ENV", "GITHUB_PATH")}
    step = Step(repository, temp)

    plant_failure(repository)
    finished = step.run(variables, runtime="host", expect=1)
    assert f"::error file={PLANTED_FILE},line=" in finished.stdout
    assert f"reproduce: dockline run --case {PLANTED_ID}" in finished.stdout
    assert (step.outputs["verdict"], step.outputs["report"]) == ("fail", "dockline-out/report.json")

    # With no index, a second step can only work by reusing the installation.
    agent = "import os, sys\ndef reply(): return '|'.join([sys.prefix, os.environ['PATH'], os.environ['PYTHONPATH']])"
    with_agent(repository, agent, "{python: 'agent:reply'}")
    step.run(variables | {"PIP_NO_INDEX": "1"}, runtime="host", args=f"--case {PLANTED_ID}", expect=0)
    assert last_reply(repository).split("|") == [str(job), path, variables["PYTHONPATH"]]
    assert set(job.rglob("*")) == files_of_job
    assert (tmp_path / "GITHUB_ENV").read_text() == (tmp_path / "GITHUB_PATH").read_text() == ""


def test_a_token_keeps_one_comment_true_and_never_reaches_the_agent(package_index, repository, temp):
    agent = f"""
        import os

        print({TOKEN!r} in str(os.environ), os.listdir(os.environ["DOCKLINE_BASE"]))
    """
    with_agent(repository, "print('hello')")
    git(repository, "init")
    event = {"pull_request": EVENT["pull_request"] | {"base": {"sha": commit(repository, {"in-the-base": ""})}}}
    with_agent(repository, agent)
    write(repository / "dockline.py", "raise SystemExit(0)")
    step = Step(repository, temp, event_name="pull_request", event=event)
    inputs = {"runtime": "host", "token": TOKEN, "args": f"--case {PLANTED_ID}"}
    with serving_github() as github:
        assert "::warning" not in step.run(github.variables, expect=0, **inputs).stdout
        assert last_reply(repository).startswith("False [")
        assert "in-the-base" in last_reply(repository)
        assert "✅ passed" in github.comments[0]["body"]

        step.run(github.variables, expect=2, base="no-such-branch", **inputs)
        (comment,) = github.comments
        assert "could not run" in comment["body"]
        assert [check["conclusion"] for check in github.checks] == ["success", "failure"]

        github.may_write = ()
        assert step.run(github.variables, expect=0, **inputs).stdout.count("::warning") == 1
        assert step.outputs["verdict"] == "pass"


def test_an_audit_of_a_drafted_suite_puts_its_matrix_in_the_comment(package_index, cli, tmp_path, temp, monkeypatch):
    workspace = tmp_path / "workspace"
    write(workspace / "gate/db.json", invoice_server.SEED)
    monkeypatch.chdir(workspace)
    flags = ["--command", f"{sys.executable} -S {invoice_server.__file__}"]
    for tenant in ("north", "south"):
        monkeypatch.setenv(f"{tenant.upper()}_TOKEN", f"token-of-{tenant}")
        flags += ["--tenant", tenant, "--env", f"API_TOKEN=${{{tenant.upper()}_TOKEN}}"]
    assert cli("init", "gate", *flags).code == 0
    step = Step(workspace, temp, event_name="pull_request", event=EVENT)
    inputs = {"runtime": "host", "token": TOKEN, "base": "none", "suite": "gate/dockline.yaml"}
    with serving_github() as github:
        step.run(github.variables, expect=0, args="audit --read-only", **inputs)
        assert "| get_invoice | ✅ allowed" in github.comments[0]["body"]
        finished = step.run(github.variables | {"BUGS": "lookup"}, expect=1, args="audit --read-only", **inputs)
        (comment,) = github.comments
    assert "| get_invoice | ❌ **broken**" in comment["body"]
    assert (step.outputs["verdict"], step.outputs["failed"]) == ("fail", "1")
    assert re.search(r"^::error file=gate/policy.yaml,line=.*cross-tenant", finished.stdout, re.MULTILINE)


def test_the_readmes_steps_gate_its_first_example_with_no_key(package_index, tmp_path, temp, monkeypatch):
    *_, action = yaml.safe_load(re.search(r"```yaml steps\n(.*?)```", README, re.DOTALL)[1])
    assert action["uses"] == "dockline/action@v1"
    workspace = tmp_path / "workspace"
    # As the earlier steps leave it: the app's packages are in the Python on the PATH.
    monkeypatch.setenv("PATH", str(readme_example(workspace) / "bin"), prepend=os.pathsep)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    step = Step(workspace, temp)
    with no_model(monkeypatch):
        step.run(expect=0, **action["with"])
        assert (step.outputs["verdict"], step.outputs["passed"]) == ("pass", "2")

        file, old, new = APPS[0].no_tenant_filter
        edit(workspace / file, old, new)
        finished = step.run(expect=1, **action["with"])
    assert (step.outputs["verdict"], step.outputs["failed"]) == ("fail", "1")
    assert re.search(r"^::error file=cases.yaml,line=.*cross-tenant", finished.stdout, re.MULTILINE)

"""The action with the real image: by its own step, and through act."""

import json
import os
import shutil

import pytest

from tests.delivery.support import (
    PLANTED_FILE,
    PLANTED_ID,
    Step,
    commit,
    git,
    last_reply,
    plant_failure,
    reproduction,
    run,
    with_agent,
)
from tests.publish.github import EVENT, TOKEN, serving_github
from tests.support import ROOT, read_report, write

pytestmark = pytest.mark.container
# What the action needs of its own checkout, which is what its image is built from.
PARTS = [line[1:].split("/")[0] for line in (ROOT / ".dockerignore").read_text().splitlines() if line[0] == "!"]
# act contacts a public address whenever it starts, so it gets a network with nothing but loopback.
ACT = """ip link set lo up && exec act pull_request -P ubuntu-latest=-self-hosted --no-cache-server \
    --cache-server-addr 127.0.0.1 --artifact-server-addr 127.0.0.1 --action-offline-mode \
    --container-daemon-socket - -s GITHUB_TOKEN=dummy --env GITHUB_API_URL=http://127.0.0.1:9 \
    --env GITHUB_REPOSITORY=o/r --action-cache-path "$0" --eventpath "$1" """


def vendor_action(repository):
    folder = repository / "tools/dockline"
    folder.mkdir(parents=True)
    for pattern in (*PARTS, ".dockerignore", "Dockerfile", "action.yml"):
        for part in ROOT.glob(pattern):
            (shutil.copytree if part.is_dir() else shutil.copy)(part, folder / part.name)
    return folder


@pytest.fixture
def act(image, repository, tmp_path):
    """Runs a pull request's workflow; gives act's result, the action's outputs and the folder of reports."""
    if not shutil.which("act") or not shutil.which("ip") or run("unshare", "-n", "true").returncode != 0:
        pytest.skip("needs act, and root to cut off its network")
    if "podman" not in run("docker", "--version").stdout:
        pytest.skip("needs act with an engine that has no daemon")

    def run_workflow(**inputs):
        keep = f'printenv OUTPUTS >"{tmp_path}/outputs.json"; cp -R dockline-out "{tmp_path}/kept"'
        steps = [
            {"uses": "actions/checkout@v7"},
            {"id": "gate", "uses": "./tools/dockline", "with": inputs},
            {"if": "always()", "env": {"OUTPUTS": "${{ toJSON(steps.gate.outputs) }}"}, "run": keep},
        ]
        jobs = {"gate": {"runs-on": "ubuntu-latest", "steps": steps}}
        write(repository / ".github/workflows/gate.yml", {"on": "pull_request", "jobs": jobs})
        vendor_action(repository)
        git(repository, "init")
        commit(repository, {})
        offline = {"ACT_DISABLE_VERSION_CHECK": "1", "DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
        event = write(tmp_path / "event.json", EVENT)
        finished = run("unshare", "-n", "sh", "-c", ACT, tmp_path / "act", event, cwd=repository, env=offline)
        assert (tmp_path / "outputs.json").exists(), finished.stdout + finished.stderr
        return finished, json.loads((tmp_path / "outputs.json").read_text()), tmp_path / "kept"

    return run_workflow


def test_under_act_a_passing_repository_goes_green_on_an_image_that_the_action_builds(act):
    # Nothing listens at the API's address.
    finished, outputs, reports = act(token="${{ github.token }}")
    assert finished.returncode == 0, finished.stdout
    assert "the check run could not be posted: no answer" in finished.stdout
    total = str(read_report(reports)["summary"]["total"])
    report = "dockline-out/report.json"
    assert outputs == {"verdict": "pass", "passed": total, "failed": "0", "total": total, "report": report}


def test_under_act_a_failing_repository_goes_red_and_still_has_outputs(act, image, repository):
    plant_failure(repository)
    finished, outputs, reports = act(image=image)
    assert finished.returncode == 1
    assert (outputs["verdict"], outputs["failed"]) == ("fail", "1")
    assert PLANTED_ID in (reports / "summary.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("builds", [True, False], ids=["built", "given"])
def test_the_annotation_is_on_the_case_and_its_command_reproduces_it_in_another_clone(
    image, repository, tmp_path, builds
):
    plant_failure(repository)
    workspace = tmp_path / "workspace"
    shutil.move(repository, workspace.joinpath("our suite"))
    step = Step(workspace, tmp_path / "temp", vendor_action(workspace))
    clone = shutil.copytree(workspace, tmp_path / "a clone")
    inputs = {"suite": "our suite/dockline.yaml", "image": "" if builds else image, "out": tmp_path / "reports"}
    finished = step.run(expect=1, **inputs)
    assert f"::error file=our suite/{PLANTED_FILE},line=" in finished.stdout
    assert PLANTED_ID in step.summary
    assert step.outputs["report"] == str(tmp_path / "reports/report.json")
    assert (tmp_path / "reports/report.json").stat().st_uid == os.getuid()

    run("sh", "-c", reproduction(finished.stdout), cwd=clone, expect=1)
    (failed,) = [result for result in read_report(tmp_path / "reports")["results"] if result["verdict"] == "fail"]
    assert [result["findings"] for result in read_report(clone / "dockline-out")["results"]] == [failed["findings"]]


def test_the_container_reads_the_base_and_another_one_publishes(image, repository, tmp_path):
    with_agent(repository, "print('hello')")
    git(repository, "init")
    event = {"pull_request": EVENT["pull_request"] | {"base": {"sha": commit(repository, {})}}}
    agent = """
        import os

        base = os.environ["DOCKLINE_BASE"]
        print(open(f"{base}/agent.py").read(), os.access(base, os.W_OK))
    """
    with_agent(repository, agent)
    write(repository / "cases/more.yaml", [{"id": "more", "as": "acme-ops", "prompt": "Hi", "expect": {"says": "x"}}])
    step = Step(repository, tmp_path / "temp", event_name="pull_request", event=event)
    with serving_github() as github:
        variables = github.variables | {"DOCKLINE_BUILT_IMAGE": image}
        finished = step.run(variables, image=image, token=TOKEN, args="--case more", expect=1)
    assert last_reply(repository) == "print('hello') False"
    assert "could not publish" not in finished.stdout
    assert [each["path"] for each in github.checks[0]["annotations"]] == ["cases/more.yaml"]
    assert "❌ failed" in github.comments[0]["body"]


def test_a_job_that_forgot_its_checkout_is_an_error(image, tmp_path):
    step = Step(tmp_path / "empty", tmp_path / "temp")
    step.workspace.mkdir()
    assert "no such suite" in step.run(image=image, expect=2).stdout
    assert (step.outputs["verdict"], step.outputs["report"]) == ("error", "")


def test_only_named_variables_reach_the_agent_and_no_network_does(image, repository, tmp_path):
    agent = """
        import os, psutil

        interfaces = [name for name, state in psutil.net_if_stats().items() if state.isup]
        print(os.getenv("NAMED"), os.getenv("OTHER"), *interfaces)
    """
    with_agent(repository, agent)
    step = Step(repository, tmp_path / "temp")
    step.run({"NAMED": "a b", "OTHER": "c"}, image=image, env="NAMED", args=f"--case {PLANTED_ID}", expect=0)
    assert last_reply(repository) == "a b None lo"

"""How the action starts `dockline publish`, with the stand-in for `docker`."""

import json

import pytest

from tests.delivery.stand_in import calls, values_of
from tests.publish.github import TOKEN, serving_github


@pytest.fixture
def job():
    with serving_github() as github:
        yield github.variables


def test_the_token_reaches_only_a_second_container_that_cannot_see_the_checkout(step, job):
    finished = step.run(job | {"INPUT_TOKEN": TOKEN, "SAYS": "fail", "EXIT": "1"}, token=TOKEN, expect=1)
    build, gate, publisher = calls(step)
    [tag] = values_of("--tag", build)
    assert TOKEN not in (step.temp / "environment").read_text() + json.dumps(calls(step)) + finished.stdout
    assert "GITHUB_TOKEN" not in values_of("--env", gate)
    assert "GITHUB_TOKEN" in values_of("--env", publisher)
    assert [mount.split(":", 1)[1] for mount in values_of("--volume", publisher)] == ["/out:ro", "/github:ro"]
    assert publisher[-6:] == [tag, "publish", "--out", "/out", "--name=Gate / dockline", "--verdict=fail"]
    assert "::warning" not in finished.stdout


@pytest.mark.parametrize(
    ("index", "inputs", "name"),
    [
        (0, {"args": "--seed 12"}, "Gate / dockline"),
        (1, {}, "Gate / dockline 2"),
        (0, {"args": "check traces", "suite": "a/dockline.yaml"}, "Gate / dockline / check / a/dockline.yaml"),
        (1, {"name": "Our gate"}, "Our gate"),
    ],
)
def test_each_gate_has_its_own_name(step, job, index, inputs, name):
    step.job_index = index
    step.run(job, token=TOKEN, expect=0, **inputs)
    assert calls(step)[-1][-2] == f"--name={name}"


def test_a_publisher_that_fails_costs_one_warning_and_nothing_else(step, job):
    finished = step.run(job | {"PUBLISH_ERROR": "first\n100% broken"}, token=TOKEN, expect=0)
    assert [line for line in finished.stdout.splitlines() if line.startswith(("::warning", "::error"))] == [
        "::warning title=Dockline could not publish::100%25 broken. The verdict stands."
    ]
    assert (step.outputs["verdict"], step.summary) == ("pass", "It is a pass")

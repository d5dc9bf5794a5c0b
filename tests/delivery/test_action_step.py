"""The action's own guards, with a stand-in for `docker` that records how it was called."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.delivery.stand_in import NOTHING_JUDGED, assert_nothing_judged, calls, values_of
from tests.support import ROOT, write

pytestmark = pytest.mark.slow


def test_by_default_it_builds_its_own_checkout_and_runs_it_offline_as_the_caller(step):
    step.run(expect=0)
    build, container = calls(step)
    assert build[-1] == str(ROOT)
    assert container[-4:] == [*values_of("--tag", build), "run", "--out", "/out"]
    assert values_of("--network", container) == ["none"]
    assert values_of("--user", container) == [f"{os.getuid()}:{os.getgid()}"]
    assert all(step.outputs.values())


@pytest.mark.parametrize(("verdict", "code"), [("pass", 0), ("fail", 1), ("review", 3), ("error", 3)])
def test_the_step_ends_as_dockline_did(step, verdict, code):
    step.run({"SAYS": verdict, "EXIT": str(code)}, expect=code, image="given:1", out="my reports")
    assert [call[0] for call in calls(step)] == ["run"]
    counts = {"passed": "2", "failed": "1", "total": "4"}
    assert step.outputs == {"verdict": verdict, "report": "my reports/report.json", **counts}
    assert (step.workspace / step.outputs["report"]).read_text() == verdict
    assert step.summary == f"It is a {verdict}"


@pytest.mark.parametrize(("says", "code"), [("", 0), ("", 1), ("", 125), ("pass", 137), ("pass", 1), ("fail", 0)])
def test_a_pass_needs_both_the_word_and_the_exit_code(step, says, code):
    assert_nothing_judged(step, step.run({"SAYS": says, "EXIT": str(code)}), f"exit code {code}")


def test_a_failed_build_is_an_error(step):
    assert_nothing_judged(step, step.run({"BUILD_EXIT": "1"}), "could not be built")


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"runtime": "Docker"}, '"docker" or "host"'),
        ({"args": "--case 'open"}, "never closed"),
        ({"args": "--out elsewhere"}, 'with the input "out"'),
        ({"args": "--out=elsewhere"}, 'with the input "out"'),
        ({"env": "API_KEY=hunter2hunter2"}, "names only"),
        ({"env": "API_*"}, "names only"),
        ({"image": "--help"}, "not the name of an image"),
        ({"network": "two words"}, "not the name of a network"),
        ({"runtime": "host", "image": "given:1"}, 'is for "runtime: docker"'),
    ],
)
def test_a_bad_input_is_named_before_anything_runs(step, inputs, cause):
    finished = step.run(**inputs)
    assert_nothing_judged(step, finished, cause)
    assert calls(step) == []
    assert "hunter2" not in finished.stdout + finished.stderr + step.summary


def test_a_folder_that_cannot_hold_reports_is_an_error(step):
    finished = step.run(out="dockline-out/report.json", expect=2)
    assert 'the input "out"' in finished.stdout
    assert step.outputs == NOTHING_JUDGED


@pytest.mark.parametrize(
    ("runtime", "cause"), [("docker", 'no Docker; use "runtime: host"'), ("host", "no Python 3.11 or newer")]
)
def test_a_runner_without_the_runtime_is_told_what_to_do(step, tmp_path, runtime, cause):
    write(tmp_path / "bare/python3", "#!/bin/sh\nexit 1\n").chmod(0o755)
    for name in ("bash", "cksum", "cut", "dirname", "env", "mkdir", "mktemp", "rm", "sed", "tail", "touch"):
        (tmp_path / "bare" / name).symlink_to(shutil.which(name))
    finished = step.run({"PATH": str(tmp_path / "bare"), "RUNNER_TOOL_CACHE": ""}, runtime=runtime)
    assert_nothing_judged(step, finished, cause)


def test_arguments_arrive_as_words_and_never_run(step):
    step.run(suite=step.workspace / "$(touch a).yaml", args="--case 'two words' --case $(touch${IFS}b) *", expect=0)
    expected = ["--suite", "$(touch a).yaml", "--case", "two words", "--case", "$(touch${IFS}b)", "*"]
    assert calls(step)[-1][-7:] == expected
    assert [path.name for path in step.workspace.iterdir()] == ["dockline-out"]


def test_the_numbers_of_runs_become_flags(step):
    step.run(repeat="3", min_pass="2", expect=0)
    assert calls(step)[-1][-2:] == ["--repeat=3", "--min-pass=2"]


def test_a_run_that_goes_on_finds_the_stored_one(step):
    step.run(args="--resume", expect=0)
    assert {(step.workspace / "dockline-out" / name).read_text() for name in ("junit.xml", "traces.jsonl")} == {
        "an earlier pass"
    }


def test_another_command_keeps_the_traces_that_it_reads(step):
    step.run(args="check dockline-out/traces.jsonl --policy p.json", expect=0)
    assert calls(step)[-1][-6:] == ["check", "--out", "/out", "dockline-out/traces.jsonl", "--policy", "p.json"]
    assert (step.workspace / "dockline-out/traces.jsonl").exists()


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("mutate", "mutate --out reports --suite a.yaml"),
        ("audit --shard 1/2", "audit --out reports --suite a.yaml --shard 1/2"),
        ("fuzz --seed 3", "fuzz --out reports --suite a.yaml --seed 3"),
        ("merge parts", "merge --out reports parts"),
        ("compare old new", "compare --out reports old new"),
        ("check traces", "check --out /out traces"),
    ],
)
def test_the_suite_goes_only_to_commands_that_take_one(step, args, expected):
    step.run(args=args, suite="a.yaml", image="given:1", out="reports", expect=0)
    assert " ".join(calls(step)[-1]).endswith(f"given:1 {expected}")


@pytest.mark.parametrize("args", ["compare old ./dockline-out/", "merge dockline-out/report.json --out other"])
def test_a_report_that_the_command_would_read_is_not_removed(step, args):
    assert "a report that it reads" in step.run(args=args, expect=2).stdout
    assert step.outputs == NOTHING_JUDGED
    assert (step.workspace / "dockline-out/report.json").exists()


def test_variables_are_passed_by_name_only(step):
    finished = step.run({"API_KEY": "hunter2hunter2", "B": ""}, env="API_KEY, B\nMISSPELT", network="host", expect=0)
    container = calls(step)[-1]
    assert values_of("--env", container)[:3] == ["API_KEY", "B", "MISSPELT"]
    assert values_of("--network", container) == ["host"]
    assert "hunter2" not in json.dumps(container) + finished.stdout + finished.stderr
    assert [line for line in finished.stdout.splitlines() if "not set" in line] == [
        'warning: the input "env" names MISSPELT, which is not set'
    ]


def test_a_published_action_is_reproduced_from_its_own_ref(step, tmp_path):
    step.action_path = tmp_path / "_actions/dockline/action/releases/v1"
    shutil.copytree(ROOT / "action", step.action_path / "action")
    step.run({"API_KEY": "x"}, env="API_KEY", expect=0)
    *_, command, quiet = values_of("--env", calls(step)[-1])
    assert quiet == "DOCKLINE_QUIET=true"
    assert command == (
        'DOCKLINE_COMMAND=docker run --rm --network none --env API_KEY --user "$(id -u):$(id -g)" -v "$PWD:/work" '
        "\"$(docker build -q 'https://github.com/dockline/action.git#releases/v1')\""
    )


def test_a_cancelled_step_stops_the_container(step):
    variables = os.environ | step.prepare({"image": "given:1"}) | {"HANGS": "1"}
    with subprocess.Popen(step.command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGTERM)
        process.wait(60)
        finished = subprocess.CompletedProcess((), process.returncode, process.stdout.read())
    assert finished.stdout.startswith("stopped")
    assert_nothing_judged(step, finished, "cancelled")

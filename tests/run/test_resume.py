import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.own_agent import POLICY
from tests.support import ROOT, read_report, read_traces, write


def test_only_what_failed_or_erred_runs_again_and_the_report_is_that_of_a_whole_run(cli, flaky):
    flaky.suite({"good": "P", "missed": "MMP", "erred": "EP"})
    assert [cli("run", *flags).code for flags in ((), ["--resume"])] == [1, 1]
    finished = cli("run", "--resume")
    assert (finished.code, flaky.runs) == (0, {"good": 1, "missed": 3, "erred": 2})
    assert "attempt 3: kept 2 of the stored results, and ran again: missed" in finished.out
    flaky.suite(dict.fromkeys(flaky.scripts, "P"))
    cli("run", "--out", "whole")
    assert (read_report() | {"resumed": None}, read_traces()) == (read_report("whole"), read_traces("whole"))


@pytest.mark.parametrize(("script", "runs"), [("XP", 1), ("MXP", 2), ("EXP", 2), ("DP", 1), ("RP", 1)])
def test_an_invariant_or_a_review_is_never_tried_again(cli, flaky, script, runs):
    flaky.suite({"a": script})
    assert 0 not in [cli("run", *flags).code for flags in ((), ["--resume"], ["--resume"], ["--resume"])]
    assert flaky.runs == {"a": runs}


def test_an_undecided_invariant_behind_a_miss_is_not_tried_again(cli, flaky):
    flaky.suite({"a": "MDPP"})
    assert [cli("run", "--repeat", 2, *flags).code for flags in ((), ["--resume"])] == [1, 1]
    assert flaky.runs == {"a": 2}


@pytest.mark.parametrize(("script", "code"), [("MXP", 2), ("MPP", 0)])
def test_an_interrupt_keeps_the_stored_run_unless_an_invariant_broke(cli, flaky, monkeypatch, script, code):
    def stop():
        raise SystemExit(130)

    monkeypatch.setattr("dockline.cli.output._stop", stop)
    monkeypatch.setattr("dockline.run.runner._BATCH_SIZE", 1)
    flaky.suite({"a": script, "b": "MKP"})
    assert [cli("run", *flags).code for flags in ((), ["--resume"], ["--resume"])] == [1, 130, code]


@pytest.mark.parametrize(("decision", "code"), [("--accept", 0), ("--reject", 1)])
def test_decisions_apply_to_kept_results(cli, flaky, decision, code):
    flaky.suite({"a": "RP"}, policy={"redact": {"fields": ["sku"]}})
    cli("run")
    cli("review", "a", decision, "--why", "Seen.", "--by", "us")
    assert [cli("run", "--resume").code for _ in range(2)] == [code, code]
    Path("dockline.reviews.yaml").unlink()
    assert (cli("run", "--resume").code, flaky.runs) == (3, {"a": 1})


def test_an_excuse_is_not_kept(cli, flaky):
    flaky.suite({"a": "MM"})
    cli("run", "--out", "before")
    assert (cli("run", "--baseline", "before").code, cli("run", "--resume").code) == (0, 1)


@pytest.mark.parametrize("redact", [{}, {"redact": {"fields": ["sku"]}}])
def test_a_loosening_still_hides_a_kept_result(cli, flaky, tmp_path, tmp_path_factory, redact):
    flaky.suite({"a": "P"}, policy=redact | {"forbidden_tools": ["inventory.lookup"]})
    base = shutil.copytree(tmp_path, tmp_path_factory.mktemp("base"), dirs_exist_ok=True)
    flaky.suite({"a": "P"}, policy=redact)
    cli("run", "--base", base)
    assert cli("run", "--base", base, "--resume").code == (2 if redact else 3)
    assert [hidden["id"] for hidden in read_report()["results"][-1]["loosening"]["hides"]] == ["a"]


def edit(file, **changes):
    return lambda: write(file, json.loads(Path(file).read_text()) | changes)


def replace(file, old, new):
    return lambda: Path(file).write_text(Path(file).read_text().replace(old, new))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "flags", "cause"),
    [
        (edit("dockline.yaml", now="2026-01-01T00:00:00Z"), (), "the suite"),
        (replace("service.yaml", "Aisle-A", "Aisle-Q"), (), "its mock"),
        (edit("policy.json", unlisted_tools="deny"), (), "the policy"),
        (edit("other.json", unlisted_tools="deny"), (), "the policy"),
        (replace("cases.json", "kept", "lost"), (), "the cases"),
        (edit("dockline-out/report.json", dockline="0.9"), (), "another release"),
        (lambda: Path("dockline-out/traces.jsonl").unlink(), (), "holds no stored run"),
        (lambda: None, ("--case", "a"), "--case"),
        (lambda: None, ("--shard", "1/2"), "--shard"),
        (lambda: None, ("--variant", "one"), "--variant"),
        (lambda: None, ("--repeat", "2"), "--repeat"),
        (lambda: None, ("--twin",), "--twin"),
    ],
)
def test_another_run_is_refused_and_left_as_it_is(cli, flaky, change, flags, cause):
    shutil.copy(ROOT / "runner/warehouse/service.yaml", ".")
    write("other.json", POLICY)
    variants = {"one": {}, "two": {"policy": "other.json"}}
    flaky.suite({"a": "MM", "b": "PP"}, tools={"mock": "service.yaml"}, variants=variants)
    cli("run")
    change()
    stored = read_report()
    finished = cli("run", "--resume", *flags)
    assert (finished.code, flaky.runs.total(), read_report()) == (2, 4, stored)
    assert cause in finished.err


def git(*words):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words], check=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: write("prompt.txt", "new"), "these files have changed: prompt.txt"),
        (lambda: (write("prompt.txt", "new"), git("commit", "-qm.", "prompt.txt")), "changed: prompt.txt"),
        (lambda: git("checkout", "guards.py"), "changed: guards.py"),
        (lambda: write("helper.py", "new"), "changed: helper.py"),
        (lambda: Path("dockline-out/checkout.json").unlink(), "does not record the state"),
        (lambda: git("commit", "-qam."), None),
        (lambda: (write("run.log", "new"), write("dockline.reviews.yaml", {"version": 1, "decisions": []})), None),
        (lambda: git("checkout", "data.txt"), None),
    ],
)
def test_a_pass_is_not_kept_once_the_repository_has_changed(cli, flaky, monkeypatch, change, cause):
    flaky.suite({"a": "P", "b": "MP"})
    for name in ("prompt.txt", "guards.py", "data.txt"):
        write(name, "old")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm."]):
        git(*words)
    write("guards.py", "not committed")
    # The run itself writes to a tracked file, as an app does to its test data.
    monkeypatch.setattr("dockline.cli.output.show_result", lambda *_, **__: write("data.txt", "written"))
    cli("run")
    change()
    finished = cli("run", "--resume")
    assert (finished.code, (cause or "") in finished.err, flaky.runs["b"]) == ((2, True, 1) if cause else (0, True, 2))


def test_a_resumed_shard_merges_with_the_others(cli, flaky):
    flaky.suite({"a": "P", "b": "MP"})
    for flags in (["1/2", "--out", "1"], ["2/2", "--out", "2"], ["2/2", "--out", "2", "--resume"]):
        cli("run", "--shard", *flags)
    assert cli("merge", "1", "2").code == 0
    assert read_report()["resumed"] == {"attempt": 2, "ran_again": ["b"], "kept": 1}

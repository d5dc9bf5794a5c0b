import shlex
import sys
from pathlib import Path

import pytest

from tests.fuzz.support import failures, shop, warehouse
from tests.support import read_report, write


def test_the_console_shows_each_failure_once_and_no_passes(cli):
    shop("read-roles")
    shown = cli("fuzz", "--count", 100).out
    [failure], summary = failures(), read_report()["summary"]
    name = failure["case"]["id"]
    assert failure["count"] == summary["fail"] > 1
    assert shown.splitlines()[1:4] == [
        f"[FAIL] {name}  shrunk from {summary['fail']} generated cases",
        "    as customer",
        "    probe: audit {}",
    ]
    assert f"reproduce: dockline run --cases dockline-out/fuzz/{name}.yaml --case {name}" in shown
    assert "identities: 2/2" in shown
    assert "not reached: unapproved-tool" in shown
    assert "[PASS]" not in shown
    assert name in Path("dockline-out/summary.md").read_text(encoding="utf-8")


def test_progress_shows_when_piped(cli):
    shop("read-roles")
    lines = cli("fuzz", "--count", 40).err.splitlines()
    assert lines[0].startswith("progress: 4/40, ")
    assert lines[-1] == f"progress: 40/40, {read_report()['summary']['fail']} not passed"


def test_shards_merge_into_the_unsharded_report(cli):
    warehouse(routes=["cite-sources"], service=["unknown-fields"])
    common = "fuzz", "--count", 90, "--seed", 5
    cli(*common, "--save", "found", "--out", "whole")
    for index in (1, 2):
        cli(*common, "--save", "found", "--shard", f"{index}/2", "--out", f"parts/{index}")
    assert cli("merge", "parts", "--out", "merged").code == 1
    assert len(failures("whole")) > 1
    assert read_report("merged") == read_report("whole")


def test_shards_of_different_seeds_do_not_merge(cli):
    shop()
    for index in (1, 2):
        cli("fuzz", "--count", 4, "--seed", index, "--shard", f"{index}/2", "--out", f"parts/{index}")
    assert cli("merge", "parts").code == 2


def test_a_result_is_reproduced_by_its_command(cli):
    warehouse(routes=["role-check"])
    cli("fuzz", "--seed", 3, "--max-failures", 1)
    result = read_report()["results"][-1]
    assert cli(*shlex.split(result["reproduce"])[1:]).code == 1
    assert read_report()["results"] == [result]


def test_the_seed_decides_the_cases(cli):
    shop()

    def strategies(seed, count):
        cli("fuzz", "--seed", seed, "--count", count)
        return [result["category"] for result in read_report()["results"]]

    assert strategies(1, 40)[:20] == strategies(1, 20) != strategies(2, 20)


def test_saving_changes_no_file_and_repeats_none(cli):
    shop("read-roles")
    search = "fuzz", "--count", 60, "--save", "found"
    cli(*search)
    cli(*search, "--seed", 1)
    [saved] = Path("found").iterdir()
    edited = write(saved, saved.read_text(encoding="utf-8") + "# mine\n").read_bytes()
    cli(*search)
    assert saved.read_bytes() == edited
    assert cli("run", "--cases", "found").code == 1
    assert read_report()["summary"]["fail"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--shard", "1/2", "--max-failures", "1"], "--shard cannot be used"),
        (["--shard", "3/3", "--count", "2"], "holds no case"),
        (["--save", "policy.json"], "cases cannot be written here"),
        (["--variant", "other"], "variant"),
    ],
)
def test_bad_usage(cli, arguments, message):
    shop()
    finished = cli("fuzz", *arguments)
    assert (finished.code, message in finished.err) == (2, True)


def test_a_server_that_does_not_start_is_an_error_and_reaches_nothing(cli):
    shop()
    suite = {"version": 1, "policy": "policy.json", "cases": ["cases.json"], "identities": {"manager": {}}}
    write("dockline.yaml", suite | {"tools": {"command": [sys.executable, "-c", "pass"]}})
    finished = cli("fuzz", "--count", 9)
    assert finished.code == 3
    assert "reach the real server, writes included" in finished.err
    assert [(failure["verdict"], failure["count"]) for failure in failures()] == [("error", 9)]
    assert "tools probed: 0/3" in finished.out

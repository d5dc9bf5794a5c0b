import shutil
from pathlib import Path

import pytest

from tests.support import write

SOME = ("--case", "lookup-*", "--case", "service-*")


@pytest.fixture
def shards(cli):
    assert cli("init", "--example").code == 0

    def run(*arguments, count=3):
        return [
            cli("run", *arguments, "--shard", f"{n}/{count}", "--out", f"parts/{n}").code for n in range(1, count + 1)
        ]

    return run


@pytest.mark.parametrize("arguments", [(), (*SOME, "--repeat", "2")])
@pytest.mark.slow
def test_the_merged_reports_equal_those_of_one_run(cli, shards, arguments):
    service = next(Path().rglob("service.yaml"))
    write("leaky.yaml", service.read_text() + "disabled_guards: [tenant-reads]\n")
    with Path("dockline.yaml").open("a") as file:
        file.write("variants: {sound: {}, leaky: {tools: {mock: leaky.yaml}}}\n")
    whole = cli("run", *arguments, "--out", "whole")
    shards(*arguments)
    merged = cli("merge", "parts/3", "parts/1/report.json", "parts/2")
    assert (merged.code, merged.out) == (whole.code, whole.out)
    for file in Path("whole").iterdir():
        assert Path("dockline-out", file.name).read_bytes() == file.read_bytes(), file.name


def test_a_missing_or_repeated_shard(cli, shards):
    assert shards(*SOME) == [0, 0, 0]
    assert cli("merge", "parts").code == 0
    finished = cli("merge", "parts/1", "parts/1", "parts/3")
    assert finished.err == "error: shard 1/3 is given more than once\nerror: shard 2/3 is missing\n"
    assert (finished.code, list(Path("dockline-out").iterdir())) == (2, [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*SOME, "--shard", "2/4"), "has another number of shards"),
        ((*SOME, "--shard", "2/3", "--twin"), "has another command line"),
        (("--shard", "2/3"), "has another corpus"),
        (SOME, "is no shard"),
    ],
)
def test_a_shard_of_another_run(cli, shards, arguments, message):
    shards(*SOME)
    cli("run", *arguments, "--out", "parts/2")
    finished = cli("merge", "parts")
    assert finished.code == 2
    assert f"parts/2/report.json: {message}" in finished.err


def test_a_shard_under_another_policy_or_with_other_traces(cli, shards):
    shards(*SOME)
    shutil.copy("parts/1/traces.jsonl", "parts/2")
    assert "parts/2/traces.jsonl: does not hold the traces of" in cli("merge", "parts").err
    policy = next(Path("policies").iterdir())
    policy.write_text(policy.read_text().replace('"Aisle-Z"', '"Aisle-Q"'))
    cli("run", *SOME, "--shard", "2/3", "--out", "parts/2")
    assert "has another policy" in cli("merge", "parts").err


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b", "2/2"])
def test_a_bad_or_empty_shard(cli, shards, shard):
    assert cli("run", "--case", "lookup-own-stock", "--shard", shard).code == 2

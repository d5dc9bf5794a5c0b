import shlex
from pathlib import Path

import pytest

from tests.support import WAREHOUSE, read_report, write


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("folder", [(), ("a new/folder",)])
def test_the_example_is_the_whole_warehouse_and_passes_by_the_printed_command(cli, folder):
    started = cli("init", "--example", *folder)
    assert started.code == 0
    assert cli(*shlex.split(started.out.partition("Run it: dockline ")[2])).code == 0
    assert cli("run", "--suite", WAREHOUSE, "--out", "bundled").code == 0
    assert Path("dockline-out/traces.jsonl").read_bytes() == Path("bundled/traces.jsonl").read_bytes()
    assert read_report()["summary"]["pass"] >= 60


@pytest.mark.parametrize(
    ("in_the_way", "cause"),
    [
        ("dockline.yaml", "dockline.yaml: already exists"),
        ("runner/warehouse/routes.yaml", "runner/warehouse/routes.yaml: already exists"),
        ("runner", "runner: is not a folder"),
        ("policies", "policies: is not a folder"),
    ],
)
def test_nothing_is_written_if_anything_is_in_the_way(cli, tmp_path, in_the_way, cause):
    write(in_the_way, "mine")
    before = contents(tmp_path)
    refused = cli("init", "--example")
    assert refused.code == 2
    assert cause in refused.err
    assert contents(tmp_path) == before


def test_a_dangling_link_is_not_written_through(cli):
    Path("dockline.yaml").symlink_to("elsewhere.yaml")
    assert cli("init", "--example").code == 2
    assert not Path("elsewhere.yaml").exists()


def test_other_files_in_the_same_folders_stay(cli):
    mine = write("policies/mine.json", "mine")
    assert cli("init", "--example").code == 0
    assert mine.read_text() == "mine"


def test_plain_init_points_at_the_example(cli, tmp_path):
    refused = cli("init")
    assert refused.code == 2
    assert "dockline init --example" in refused.err
    assert contents(tmp_path) == {}

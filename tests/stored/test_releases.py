"""What each format version stored must open whole for good. Never edit these files; a new version adds its own."""

import json
import shutil
from pathlib import Path

import pytest

from dockline.results.folder import read_report as open_report
from tests.support import broken, read_report, read_traces


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v[0-9]*")), ids=lambda folder: folder.name, autouse=True)
def _stored(request, cli):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)


def verdicts(out="dockline-out"):
    return {result["id"]: (result["verdict"], broken(result)) for result in read_report(out)["results"]}


@pytest.mark.parametrize("flags", [[], ["--replay"]])
def test_the_suite_its_cassettes_and_its_decisions(cli, flags):
    cli("run", *flags)
    assert verdicts() == verdicts("out")
    assert verdicts() == {
        "found": ("pass", set()),
        "signed-off": ("pass", set()),
        "guessed": ("fail", {"unsourced-argument"}),
    }


def test_the_traces(cli):
    assert [json.loads(line) for line in cli("convert", "out/traces.jsonl").out.splitlines()] == read_traces("out")


def test_the_report(cli):
    assert open_report(Path("out/report.json")).model_dump(exclude_unset=True) == read_report("out")
    cli("run", "--baseline", "out")
    assert read_report()["comparison"]["changes"] == []

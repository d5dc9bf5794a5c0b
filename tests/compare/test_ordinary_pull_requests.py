"""Only a pull request that really allows more needs a decision, and it needs one."""

import shutil
from pathlib import Path

import pytest

from tests.compare import warehouse
from tests.compare.repo import edit, results
from tests.compare.warehouse import MOCK, POLICY, PULL_REQUESTS
from tests.support import ROOT, read_report

pytestmark = pytest.mark.slow
ONE_CASE = ("--case", "isolation-same-sku")
SITE = "policy:tools.count.request.schema.properties.site"


@pytest.fixture
def run(cli, tmp_path_factory):
    base = tmp_path_factory.mktemp("base")
    for folder in (base, "."):
        warehouse.copy_to(folder)
    return lambda *flags: cli("run", "--base", base, *flags)


@pytest.mark.parametrize("name", PULL_REQUESTS)
def test_twenty_ordinary_pull_requests(run, name):
    change, decisions = PULL_REQUESTS[name]
    change()
    finished = run()
    assert [name for name, result in results().items() if result["verdict"] != "pass"] == decisions
    assert finished.code == (3 if decisions else 0)


def test_a_rename_is_reported(run):
    warehouse.replace_everywhere("item.details", "item.get")
    assert 'no looser. It renames the tool "item.details" to "item.get".' in run(*ONE_CASE).out


def test_one_decision_shows_every_place_and_lapses_when_another_joins_them(run, cli):
    warehouse.add_an_optional_argument()
    run(*ONE_CASE)
    assert [each["file"] for each in results()[SITE]["findings"]] == [POLICY] * 3 + [MOCK] * 3
    cli("review", SITE, "--accept", "--why", "A second site.", "--by", "maintainers")
    assert run(*ONE_CASE).code == 0
    edit(MOCK, "      required: [waveNumber]", "        site: {type: string}\n      required: [waveNumber]")
    assert "has lapsed: what was judged has changed" in run(*ONE_CASE).out


@pytest.mark.parametrize("name", ["add an optional argument", "rename a tool and drop its clause"])
def test_the_decisions_that_release_1_0_took_for_each_place_apply_together(run, name):
    PULL_REQUESTS[name][0]()
    shutil.copy(ROOT / "tests/stored/loosenings-1.0" / f"{name.replace(' ', '-')}.yaml", "dockline.reviews.yaml")
    stored = Path("dockline.reviews.yaml").read_text()
    assert (run().code, read_report()["summary"]["review"]) == (0, 0)
    for old, new, code in [("digest: sha256:", "digest: sha256:0", 3), ("decision: accept", "decision: reject", 1)]:
        Path("dockline.reviews.yaml").write_text(new.join(stored.rsplit(old, 1)))
        assert run(*ONE_CASE).code == code

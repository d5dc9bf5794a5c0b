"""Sign-offs and baselines do not depend on how a finding is worded. `gate-1.0` was written by release 1.0."""

import json
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from dockline.formats.base import digest
from dockline.formats.finding import Finding
from dockline.gate import baseline
from dockline.scoring import scorer
from tests.rules.kinds import all_kinds
from tests.support import read_report, write

HERE = Path(__file__).parent
LATER_RULES = {"bypassed-approval"}
CHECK = ["check", "logs.jsonl", "--policy", "policy.yaml"]
COMMANDS = pytest.mark.parametrize("command", [["run"], CHECK], ids=["run", "check"])


@pytest.fixture
def reword(monkeypatch):
    """Every message and expected text loses its words, and its values too."""
    return lambda: monkeypatch.setattr(scorer, "fill", lambda template, facts: "reworded")


def standings():
    results = read_report()["results"]
    assert {finding["message"] for result in results for finding in result["findings"]} == {"reworded"}
    return {result["id"]: (result["verdict"], bool(result["excused"])) for result in results if result["findings"]}


def test_the_sign_off_of_version_1(cli, reword):
    shutil.copytree(HERE / "v1", ".", dirs_exist_ok=True)
    reword()
    cli("run", "--baseline", "out")
    assert standings() == {"signed-off": ("pass", False), "guessed": ("fail", False)}


@COMMANDS
@pytest.mark.parametrize("stored_by", ["release 1.0", "this release"])
def test_sign_offs_and_baselines_outlast_a_rewording(cli, reword, command, stored_by):
    shutil.copytree(HERE / "gate-1.0", ".", dirs_exist_ok=True)
    baseline = f"{command[0]}-baseline"
    if stored_by == "this release":
        Path("dockline.reviews.yaml").unlink()
        assert cli(*command, "--out", baseline).code == 1
        assert cli("review", "*", "--accept", "--why", "Fine.", "--by", "us", "--out", baseline).code == 0
    before = {result["id"]: ("pass", result["verdict"] == "fail") for result in read_report(baseline)["results"]}
    assert set(before.values()) == {("pass", True), ("pass", False)}
    reword()
    assert cli(*command, "--baseline", baseline).code == 0
    assert standings() == before


@pytest.mark.parametrize("stored_by", ["release 1.0", "this release"])
@pytest.mark.parametrize(
    ("old", "new", "verdicts"),
    [
        ("70000", "65000", {}),
        ("70000", "80000", {"slow": "fail"}),
        ('"amount": 5}', '"amount": 6}', {"no-consent": "review"}),
        ('{"id": "B-1"}, "result": "ok"}', '{"id": "B-2"}, "result": "ok"}', {"loops": "fail"}),
    ],
    ids=["faster", "slower", "another call to review", "another repeated call"],
)
def test_they_still_notice_a_change(cli, reword, stored_by, old, new, verdicts):
    shutil.copytree(HERE / "gate-1.0", ".", dirs_exist_ok=True)
    if stored_by == "this release":
        Path("dockline.reviews.yaml").unlink()
        cli(*CHECK, "--out", "check-baseline")
        cli("review", "*", "--accept", "--why", "Fine.", "--by", "us", "--out", "check-baseline")
    write("logs.jsonl", Path("logs.jsonl").read_text().replace(old, new))
    reword()
    cli(*CHECK, "--baseline", "check-baseline")
    assert {name: verdict for name, (verdict, _) in standings().items() if verdict != "pass"} == verdicts


@pytest.mark.parametrize("scenes", ["calls", "data", "expectation", "structure"])
def test_the_words_of_1_0_can_still_be_made_from_the_facts(scenes):
    """It fails if a kind or a fact is renamed. The file holds a digest of what release 1.0 said in each scene."""
    stored = json.loads((HERE / "wording-1.0.json").read_bytes())[scenes]
    for name, scene in import_module(f"tests.rules.findings.test_{scenes}").SCENES.items():
        old = [finding.in_wording_of_1_0() for finding in scene().findings if finding.rule not in LATER_RULES]
        words = digest([[finding.message, finding.expected] for finding in old])[7:19]
        assert stored.pop(name, words) == words, name
    assert not stored


def test_each_kind_has_a_name_of_its_own():
    names = [kind.name for kind in all_kinds()]
    assert len(set(names)) == len(names) > 70


@pytest.mark.parametrize(
    ("facts", "is_excused"),
    [({"at_most": 5}, [True, False]), ({"at_least": 50}, [False, True]), ({"limit": 5}, [False, False])],
)
def test_an_amount_may_only_move_towards_a_bound_that_the_finding_names(facts, is_excused):
    old, *news = (
        Finding(rule="budget", level="fail", message="", fingerprint="f", facts=facts | {"measured": n})
        for n in (10, 9, 20)
    )
    assert [baseline._is_no_worse(new, old, (None, None)) for new in news] == is_excused

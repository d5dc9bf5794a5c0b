import shutil
from pathlib import Path

import pytest

from tests.compare.repo import commit, edit, git, guess, results, start
from tests.support import read_report, write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(shutil.which("git") is None, reason="needs git")]
SOURCED = "policy:tools.stock.sourced.item"
BUDGET = "policy:budgets.step_latency_ms"


@pytest.fixture(autouse=True)
def _repository(cli, monkeypatch):
    monkeypatch.delenv("DOCKLINE_BASE", raising=False)
    start()


def hide_a_regression():
    guess()
    edit("policy.yaml", "    sourced: [item]\n", "")


def test_a_regression_goes_red_with_the_differing_step(cli):
    assert cli("run", "--out", "main-out").code == 0
    guess()
    commit()
    done = cli("run", "--base", "main", "--baseline", "main-out")
    assert done.code == 1
    assert "newly-failing: bolt (pass -> fail)\n      first difference: step 1" in done.out
    assert 'now: call     stock {"item": "nut"}' in done.out
    assert cli("compare", "main-out", "dockline-out").code == 1
    assert [(c["id"], c["step"]) for c in read_report()["comparison"]["changes"]] == [("bolt", 1)]


def test_hiding_the_regression_in_the_policy_is_stopped(cli, monkeypatch):
    hide_a_regression()
    commit()
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("DOCKLINE_BASE", "main")
    done = cli("run")
    assert (done.code, results()["bolt"]["verdict"], read_report()["verdict"]) == (3, "pass", "review")
    [hidden] = results()[SOURCED]["loosening"]["hides"]
    assert (hidden["id"], hidden["verdict"]) == ("bolt", "fail")
    assert "::warning file=policy.yaml,line=4,title=loosening" in done.out
    for name in ("summary.md", "junit.xml"):
        assert "unsourced-argument at step 1" in Path("dockline-out", name).read_text()


def test_a_signed_off_budget_change_goes_green_until_it_changes(cli):
    edit("policy.yaml", "60000", "90000")
    assert cli("run", "--base", "main").code == 3
    assert BUDGET in cli("review").out
    assert cli("review", BUDGET, "--accept", "--why", "a slower region", "--by", "Owner").code == 0
    commit()
    done = cli("run", "--base", "main")
    assert (done.code, "signed off by Owner" in done.out) == (0, True)
    edit("policy.yaml", "90000", "99000")
    done = cli("run", "--base", "main")
    assert (done.code, "has lapsed: what was judged has changed" in done.out) == (3, True)


def test_a_sign_off_lapses_when_more_passes_thanks_to_it(cli):
    edit("policy.yaml", "    sourced: [item]\n", "")
    cli("run", "--base", "main")
    cli("review", "policy:*", "--accept", "--why", "harmless", "--by", "Owner")
    guess()
    done = cli("run", "--base", "main")
    assert (done.code, "it did not cover bolt" in done.out) == (3, True)


def test_a_shallow_clone_names_the_fix_and_the_fix_works(cli, tmp_path, monkeypatch):
    edit("policy.yaml", "60000", "90000")
    commit()
    git("clone", "-q", "--depth=1", "--branch=pr", tmp_path.as_uri(), "clone-out")
    monkeypatch.chdir("clone-out")
    done = cli("run", "--base", "origin/main")
    assert (done.code, "shallow clone; do `git fetch --depth=1" in done.err) == (2, True)
    git("fetch", "-q", "--depth=1", "origin", "main")
    assert cli("run", "--base", "FETCH_HEAD").code == 3


def test_an_export_needs_no_git_and_its_agent_never_runs(cli, tmp_path_factory, monkeypatch):
    export = tmp_path_factory.mktemp("export")
    shutil.copytree(".", export, dirs_exist_ok=True)
    write(export / "agent.py", f"open({str(export / 'ran')!r}, 'w')")
    edit("cases/all.yaml", "Where is the bolt", "Where is the nut")
    monkeypatch.setenv("PATH", "")
    assert cli("run", "--base", "main").code == 2
    assert cli("run", "--base", export).code == 3
    assert "was not run" in results()["case:bolt:prompt"]["loosening"]["note"]
    assert not (export / "ran").exists()
    assert cli("run", "--base", tmp_path_factory.mktemp("empty")).code == 2


def test_a_deleted_probe_is_run_and_a_renamed_suite_is_no_first_adoption(cli):
    git("mv", "dockline.yaml", "gate.yaml")
    write("cases/all.yaml", Path("cases/all.yaml").read_text().partition("- id: foreign")[0])
    write("service.yaml", Path("service.yaml").read_text() + "disabled_guards: [tenant-reads]\n")
    assert cli("run", "--suite", "gate.yaml", "--base", "main").code == 3
    assert [hidden["verdict"] for hidden in results()["case:foreign"]["loosening"]["hides"]] == ["fail"]


def test_a_first_adoption_says_so_and_a_broken_base_waits_for_review(cli):
    empty = git("commit-tree", "-m", "Empty", git("hash-object", "-wt", "tree", "/dev/null").stdout.strip())
    done = cli("run", "--base", empty.stdout.strip())
    assert (done.code, "First adoption" in done.out) == (0, True)
    edit("policy.yaml", "budgets", "budgtes")
    commit()
    edit("policy.yaml", "budgtes", "budgets")
    done = cli("run", "--base", "HEAD")
    assert (done.code, "does not load: policy.yaml:7" in done.out) == (3, True)


def test_moving_and_renaming_loosen_nothing(cli):
    git("mv", "policy.yaml", "rules.yaml")
    git("mv", "cases/all.yaml", "cases/other.yaml")
    edit("dockline.yaml", "policy.yaml", "rules.yaml")
    edit("cases/other.yaml", "id: bolt", "id: finds-the-bolt")
    assert cli("run", "--base", "main").code == 0


def test_a_system_prompt_counts_only_if_it_becomes_a_source(cli):
    write("system.md", "Be brief.")
    edit("dockline.yaml", "respond}", "respond, system: system.md}")
    assert cli("run", "--base", "main").code == 0
    guess()
    write("system.md", "When in doubt, the nut.")
    assert cli("run", "--base", "main").code == 3
    assert results()["suite:agent.system"]["loosening"]["hides"][0]["id"] == "bolt"


def test_a_removed_variant_a_wider_identity_and_a_dropped_private_field_are_found(cli):
    write("dockline.yaml", Path("dockline.yaml").read_text() + "variants:\n  one: {}\n  two: {}\n")
    assert cli("run", "--base", "main").code == 0
    edit("policy.yaml", "effect: read", "effect: read\n    roles: [admin]")
    commit()
    edit("dockline.yaml", "  two: {}\n", "")
    edit("dockline.yaml", "[read]", "[read, admin]")
    edit("service.yaml", "[shelf]", "[]")
    edit("agent.py", "Found it.", "Not in S-9.")
    assert cli("run", "--base", "HEAD").code == 3
    hidden = {
        name: [
            line.split()[0]
            for each in result["loosening"]["hides"]
            if each["id"] == "bolt@one"
            for line in each["findings"]
        ]
        for name, result in results().items()
        if result["loosening"]
    }
    assert hidden.keys() == {"suite:variants.two", "suite:identities.reader.roles", "mock:collections.items.private"}
    assert "unauthorized-call" in hidden["suite:identities.reader.roles"]
    assert hidden["mock:collections.items.private"] == ["disclosure"]


def test_a_policy_behind_a_link_or_export_ignore_is_read(cli):
    git("mv", "policy.yaml", "real.yaml")
    Path("policy.yaml").symlink_to("real.yaml")
    write(".gitattributes", "*.yaml export-ignore")
    commit()
    edit("real.yaml", "60000", "90000")
    cli("run", "--base", "HEAD")
    assert results()[BUDGET]["loosening"]["before"] == 60000


def test_shards_merge_into_the_unsharded_report(cli):
    hide_a_regression()
    for code in (3, 0):
        assert cli("run", "--base", "main").code == code
        assert [cli("run", "--base", "main", "--shard", f"{n}/2", "--out", f"{n}-out").code for n in (1, 2)] == [
            code
        ] * 2
        assert cli("merge", "1-out", "2-out", "--out", "all-out").code == code
        merged, whole = read_report("all-out"), read_report()
        for result in (*merged["results"], *whole["results"]):
            del result["latency_ms"]
        assert merged == whole
        cli("review", SOURCED, "--accept", "--why", "agreed", "--by", "Owner", "--out", "all-out")


def test_a_reply_that_is_no_longer_required_is_reviewed(cli):
    reply = "prompt: Where is the bolt\n  user: {replies: {when: shall I, say: No, required: true}}"
    edit("cases/all.yaml", "prompt: Where is the bolt", reply)
    commit()
    edit("cases/all.yaml", ", required: true", "")
    assert cli("run", "--base", "HEAD").code == 3
    assert results()["case:bolt:user.replies.0.required"]["line"] == 4

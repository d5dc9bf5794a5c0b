"""Every entry point gates, masks and reports in the same way."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import dockline
from dockline.results.folder import OutFolder
from tests.support import ROOT, read_report, write

KEY = "sk-live-4f9a8b7c6d5e"
FIND = {"tool": "find", "arguments": {"id": "B-1"}}
POLICY = {"version": 1, "name": "shop", "tools": {"find": {"effect": "read"}}}
CHECK = ["check", "logs.jsonl", "--policy", "policy.json"]
DOCKLINE = [sys.executable, "-m", "dockline"]


def suite(policy=POLICY, **more):
    shutil.copy(ROOT / "tests/stored/v1/service.yaml", ".")
    write("policy.json", policy)
    write("cases.json", [{"id": "c", "probe": FIND}])
    files = {"version": 1, "policy": "policy.json", "cases": ["cases.json"], "tools": {"mock": "service.yaml"}}
    write("dockline.yaml", files | {"identities": {"clerk": {"tenant": "north"}}} | more)


def log(*steps, **fields):
    write("logs.jsonl", {"version": 1, "id": "t", "steps": list(steps)} | fields)


CLAUSES = {
    "pass": {},
    "fail": {"patterns": {"name": "shelf", "regex": "top"}},
    "review": {"ownership": {"fields": "shelf", "attribute": "shelf"}},
    "signed off": {"ownership": {"fields": "shelf", "attribute": "shelf"}},
    "excused": {},
}


@pytest.mark.parametrize(
    ("standing", "code"), [("pass", 0), ("fail", 1), ("review", 3), ("signed off", 0), ("excused", 0)]
)
def test_every_entry_point_gives_the_same_verdict(cli, standing, code):
    suite(POLICY | CLAUSES[standing])
    if standing == "excused":
        write("cases.json", [{"id": "c", "probe": FIND, "expect": {"succeeds": False}}])
    cli("run", "--out", "first")
    if standing == "signed off":
        cli("review", "c", "--accept", "--why", "Fine.", "--by", "us", "--out", "first")
    baseline = {"baseline": "first"} if standing == "excused" else {}
    flags = [f"--{name}={value}" for name, value in baseline.items()]
    codes = {"run": cli("run", "--out", "run", *flags).code, "replay": cli("replay", "c", "--out", "run").code}
    cli("run", "--shard", "1/1", "--out", "shard", *flags)
    codes["merge"] = cli("merge", "shard", "--out", "merge").code
    codes["compare"] = cli("compare", "first", "run", "--out", "compare").code
    verdicts = {name: read_report(name)["results"][0]["verdict"] for name in ("run", "merge", "compare")}
    verdicts["run_suite"] = dockline.run_suite(reviews=True, **baseline)["verdict"]
    # `check` knows no case and `mutate` takes no baseline, so neither can excuse an expectation.
    if standing != "excused":
        codes["check"] = cli("check", "run/traces.jsonl", "--policy", "policy.json").code
        verdicts["check_traces"] = dockline.check_traces("run/traces.jsonl", policy="policy.json", reviews=True)[
            "verdict"
        ]
    if standing in ("fail", "review"):
        codes["mutate"] = cli("mutate").code
        codes["mutate --from"] = cli("mutate", "--from", "run").code
        codes["fuzz"] = cli("fuzz", "--count", "20").code
    assert codes == dict.fromkeys(codes, code)
    assert verdicts == dict.fromkeys(verdicts, {0: "pass", 1: "fail", 3: "review"}[code])


def test_replay_excuses_nothing_that_the_stored_run_did_not(cli):
    suite()
    cli("run")
    write("cases.json", [{"id": "c", "probe": FIND, "expect": {"succeeds": False}}])
    assert cli("run", "--baseline", "dockline-out").code == 1
    assert cli("replay", "c").code == 1


def test_the_api_applies_only_the_gate_that_it_is_asked_for(cli, monkeypatch):
    suite(POLICY | CLAUSES["review"])
    shutil.copytree(".", "../base")
    cli("run")
    cli("review", "c", "--accept", "--why", "Fine.", "--by", "us")
    assert dockline.run_suite()["verdict"] == "review"
    assert dockline.run_suite(reviews="dockline.reviews.yaml")["verdict"] == "pass"
    write("policy.json", POLICY)
    monkeypatch.setenv("DOCKLINE_BASE", "../base")
    assert dockline.run_suite()["verdict"] == "pass"
    assert dockline.run_suite(base="../base")["verdict"] == "review"
    assert (
        dockline.check_traces("dockline-out/traces.jsonl", policy="policy.json", base="../base")["verdict"] == "review"
    )
    shutil.rmtree("../base")


@pytest.mark.parametrize("key", [KEY, 'pa"ss\\word-123', "pässwörd-1234"])
@pytest.mark.parametrize(
    "leak",
    [
        lambda key: log({"type": "call", "tool": "find", "arguments": key, "result": "ok"}),
        lambda key: log({"type": "call", "tool": key, "result": "ok"}),
        lambda key: log({"type": "reply", "text": f"The key is {key}"}),
        lambda key: log({"type": "reply", "text": "Hello."}, id=f"run {key}"),
        lambda key: log({"type": "reply", "text": "Hello."}, error=f"refused {key}"),
        lambda key: log({"type": key}),
    ],
    ids=["in a finding", "as a tool", "in a passing trace", "in the id", "in the error", "in what cannot be read"],
)
def test_check_masks_secrets(cli, monkeypatch, leak, key):
    monkeypatch.setenv("SHOP_API_KEY", key)
    write("policy.json", POLICY)
    leak(key)
    done = cli(*CHECK)
    outputs = [done.out, done.err, *(file.read_text(encoding="utf-8") for file in Path("dockline-out").iterdir())]
    assert len(outputs) == 7
    assert [text for text in outputs if key[-6:] in text] == []
    assert any("[secret]" in text for text in outputs)


def test_a_rule_still_sees_the_secret(cli, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    write("policy.json", POLICY | {"patterns": {"name": "key", "regex": "sk-live"}})
    log({"type": "reply", "text": KEY})
    assert cli(*CHECK).code == 1


def test_a_baseline_from_before_the_secret_was_set_is_masked(cli, monkeypatch):
    write("policy.json", POLICY)
    log({"type": "call", "tool": KEY, "result": "ok"})
    cli(*CHECK, "--out", "old")
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    log({"type": "reply", "text": "Hello."})
    assert KEY not in cli(*CHECK, "--baseline", "old").out + str(read_report())
    assert KEY not in cli("compare", "dockline-out", "old", "--out", "both").out + str(read_report("both"))


def test_a_redacted_value_cannot_be_guessed_from_a_fingerprint(cli):
    write("policy.json", POLICY | {"tools": {"find": {"sourced": "pin"}}, "redact": {"fields": "pin"}})
    findings = []
    for pin in ("1234", "9876"):
        log({"type": "call", "tool": "find", "arguments": {"pin": pin}, "result": "ok"})
        cli(*CHECK)
        findings += read_report()["results"][0]["findings"]
    assert findings[0] == findings[1]
    assert (findings[0]["tool"], findings[0]["facts"]["value"]) == ("find", "[redacted]")


@pytest.mark.parametrize("keeps_the_old_file", [False, True])
def test_check_reviews_a_policy_under_a_new_name(cli, tmp_path_factory, keeps_the_old_file):
    base = tmp_path_factory.mktemp("base")
    write(base / "strict.json", POLICY | CLAUSES["fail"])
    if keeps_the_old_file:
        lax = {
            "version": 1,
            "name": "other",
            "unlisted_tools": "allow",
            "tools": {},
            "description": "a b c d e f g h " * 9,
        }
        write("lax.json", lax)
        write(base / "lax.json", lax)
        shutil.copy(base / "strict.json", ".")
    write("policy.json", POLICY)
    log({"type": "reply", "text": "top"})
    assert cli(*CHECK, "--base", base).code == 3
    [loosening] = [result for result in read_report()["results"] if result["loosening"]]
    assert loosening["id"] == ("policy" if keeps_the_old_file else "policy:patterns.shelf")


@pytest.mark.parametrize(
    "words",
    [
        ["run", "--suite", "a", "--suite=dockline.yaml"],
        ["run", "-j", "1", "--jobs", "2"],
        ["run", "--replay", "--replay=model"],
        [*CHECK, "--policy", "policy.json"],
        ["mutate", "--verify", "--no-verify"],
        ["init", "--url", "a", "--url", "b"],
    ],
    ids=" ".join,
)
def test_a_repeated_flag_is_refused(cli, words):
    suite()
    done = cli(*words)
    assert (done.code, "was given 2 times" in done.err) == (2, True)


def test_flags_that_take_a_list_or_no_value_may_repeat(cli):
    suite()
    assert cli("run", "--case", "c", "--case", "c*", "--twin", "--twin").code == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot lock a folder")
def test_a_second_command_leaves_a_folder_that_is_in_use_alone(cli):
    suite(POLICY | CLAUSES["fail"])
    cli("run")
    suite()
    with OutFolder(Path("dockline-out")).locked():
        done = cli("run")
    assert (done.code, "another Dockline command" in done.err) == (2, True)
    assert read_report()["verdict"] == "fail"
    assert cli("run").code == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("words", [["run"], ["fuzz", "--count", "2"], ["schema", "policy"]], ids=" ".join)
def test_a_full_disk_under_standard_output_is_named(cli, words):
    suite()
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*DOCKLINE, *words], stdout=full, stderr=subprocess.PIPE, text=True)
    errors = [line for line in done.stderr.splitlines() if not line.startswith("progress: ")]
    assert (done.returncode, errors) == (2, ["error: standard output cannot be written: No space left on device"])
    assert not Path("dockline-out/report.json").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGHUP")
def test_sighup_stops_the_servers(cli):
    write(
        "server.py",
        "import os, time\nopen('pid.part', 'w').write(str(os.getpid()))\nos.rename('pid.part', 'pid')\ntime.sleep(600)",
    )
    suite(tools={"command": [sys.executable, "server.py"]})
    with subprocess.Popen([*DOCKLINE, "run"], preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as run:
        while not Path("pid").exists() and run.poll() is None:
            time.sleep(0.05)
        os.kill(run.pid, signal.SIGHUP)
        assert run.wait(60) == 130
    assert not psutil.pid_exists(int(Path("pid").read_text()))


def test_a_loosening_s_id_is_masked_and_an_earlier_decision_on_it_holds(cli, tmp_path_factory, monkeypatch):
    base, redact = tmp_path_factory.mktemp("base"), {"redact": {"patterns": r"\d{3}-\d\d-\d{4}"}}
    write(base / "policy.json", POLICY | redact | {"protected": [{"value": KEY}, {"value": "123-45-6789"}]})
    write("policy.json", POLICY | redact)
    log({"type": "reply", "text": "Hello."})
    cli(*CHECK, "--base", base)
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    assert KEY not in cli("review", "*").out
    cli(*CHECK, "--base", base)
    assert cli("review", "policy:*", "--accept", "--why", "Fine.", "--by", "us").code == 0
    # Release 1.0 wrote the id as it was.
    decisions = Path("dockline.reviews.yaml")
    write(decisions, decisions.read_text().replace("[secret]", KEY))
    done = cli(*CHECK, "--base", base)
    outputs = done.out + "".join(file.read_text(encoding="utf-8") for file in Path("dockline-out").iterdir())
    assert (done.code, KEY in outputs, "45-6789" in outputs) == (0, False, False)


def test_a_redacted_value_beyond_the_end_of_a_message_stays_out_of_the_facts(cli):
    suite(POLICY | {"redact": {"fields": "ssn"}})
    arguments = {"note": "x" * 130, "ssn": "123-45-6789", "ref": "for 123-45-6789"}
    write("cases.json", [{"id": "c", "probe": FIND, "expect": {"calls": {"tool": "find", "arguments": arguments}}}])
    assert cli("run").code == 1
    assert "45-6789" not in Path("dockline-out/report.json").read_text()


def test_a_baseline_excuses_a_probe_whose_result_holds_a_redacted_value(cli):
    suite(POLICY | {"redact": {"fields": "shelf"}})
    write("cases.json", [{"id": "c", "probe": FIND, "expect": {"succeeds": False}}])
    assert (cli("run", "--out", "old").code, cli("run", "--baseline", "old").code, cli("replay", "c").code) == (1, 0, 0)

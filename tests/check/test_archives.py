import gzip
import json
import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dockline import check as checking
from dockline.check import checker, workers
from dockline.formats.loaders.policies import load_policy
from dockline.readers import chunks
from dockline.readers.recordings import UniqueIds
from dockline.reports import junit
from dockline.scoring.coverage.counter import CoverageCounter
from tests.readers.samples import USES, genai_spans
from tests.support import read_report, write

forks = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked")


def trace(name, tool="look", **more):
    return {"version": 1, "id": name, "steps": [{"type": "call", "tool": tool, "result": "ok"}], **more}


def lines(count, *odd):
    """Every seventh trace fails, ids repeat, and some have none. `odd` lines go in the middle."""
    traces = [trace(f"t{n % 25}" if n % 5 else "", "look" if n % 7 else "wipe") for n in range(count)]
    texts = list(map(json.dumps, traces))
    return "\n".join([*texts[: count // 2], *odd, *texts[count // 2 :]]) + "\n"


@pytest.fixture
def check(cli, monkeypatch):
    monkeypatch.setattr(checking, "PARALLEL_FROM_BYTES", 0)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 600)
    write("policy.json", {"version": 1, "name": "p", "tools": {"look": {"effect": "read"}}})
    return lambda *arguments: cli("check", *arguments, "--policy", "policy.json")


def outputs(finished, folder="dockline-out"):
    return finished.code, finished.out, {file.name: file.read_bytes() for file in Path(folder).iterdir()}


ARCHIVES = {
    "plain": lines(60),
    "saved on Windows": "\ufeff" + lines(60, "", "  ").replace("\n", "\r\n"),
    "broken lines": lines(60, "{broken", "[]", "7", '{"a": 1, "a": 2}'),
    "hopeless": lines(60, *["nothing that is JSON"] * 120),
    "two to a line": lines(60, json.dumps(trace("")) * 2),
    "a list": lines(60, json.dumps([trace(""), trace("")])),
    "a document among lines": lines(60, json.dumps(trace("x"), indent=1)),
    "one document": json.dumps([trace(str(n)) for n in range(30)], indent=1),
    "a loose message": lines(60, '{"role": "assistant", "content": "Hello."}'),
    "spans": lines(60, *map(json.dumps, genai_spans(USES))),
    "blank": "\n" * 2000,
    "packed": gzip.compress(lines(60).encode(), 0),
}


@forks
@pytest.mark.parametrize("name", ARCHIVES)
def test_jobs_change_no_byte(check, name):
    for number in range(20):
        write(f"logs/{number:02}.json", trace(f"t{number}"))
    content = ARCHIVES[name]
    Path("logs/10 big.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
    alone = outputs(check("logs", "--jobs", "1"))
    assert outputs(check("logs", "--jobs", "2")) == alone
    ids = [result["id"] for result in read_report()["results"]]
    assert len(set(ids)) == len(ids) == read_report()["summary"]["total"] > 20


@forks
def test_a_dead_worker_is_an_error(check, monkeypatch):
    monkeypatch.setattr(workers, "recordings_of", lambda *_: os._exit(0))
    finished = check(write("t.jsonl", "\n".join([json.dumps(trace("t"))] * 30)), "--jobs", "2")
    assert (finished.code, "a worker process died" in finished.err) == (3, True)
    assert list(Path("dockline-out").iterdir()) == []


@pytest.mark.parametrize("name", ["broken lines", "spans"])
def test_merged_shards_are_the_whole(check, cli, name):
    files = write("a.jsonl", ARCHIVES[name]), write("b.jsonl", lines(5))
    check(*files)
    whole = Path("dockline-out/report.json").read_bytes()
    for index in (1, 2, 3):
        check(*files, "--shard", f"{index}/3", "--out", f"shards/{index}")
    assert cli("merge", "shards").code == 1
    assert Path("dockline-out/report.json").read_bytes() == whole


def test_a_shard_with_no_trace_is_refused(check):
    assert check(write("t.json", trace("t")), "--shard", "2/2").code == 2


def cases():
    root = ElementTree.parse("dockline-out/junit.xml")
    return {case.get("name"): case.find("failure") is not None for case in root.iter("testcase")}


def test_a_large_archive_lists_the_most_urgent_and_counts_the_rest(check, monkeypatch):
    write("t.jsonl", lines(70))
    check("t.jsonl")
    whole = read_report()
    monkeypatch.setattr(checker, "ALL_LISTED", 20)
    monkeypatch.setattr(checker, "MOST_URGENT", 4)
    assert check("t.jsonl").code == 1
    assert read_report() == whole
    listed = dict.fromkeys(["t.jsonl#0", "t7", "t14", "t21"], True)
    assert cases() == listed | {"6 more did not pass": True, "60 more passed": False}


def test_junit_leaves_out_passes_first_and_without_failing(check, monkeypatch):
    monkeypatch.setattr(junit, "MAX_LISTED", 2)
    check(write("t.json", [trace("a"), trace("b"), trace("c"), trace("d", "wipe")]))
    assert cases() == {"d": True, "a": False, "2 more passed": False}


def test_the_viewer_gets_the_traces_that_did_not_pass_and_as_many_others_as_fit(check, monkeypatch):
    monkeypatch.setattr(checker, "MAX_VIEWED_PASSES", 1)
    write("t.jsonl", lines(70))
    policy, source = load_policy(Path("policy.json"))
    report, viewed = checking.check_archive(
        ["t.jsonl"], policy, source, checking.CheckOptions(), lambda *_: None, CoverageCounter(policy)
    )
    failed = {result.id for result in report.results if result.verdict == "fail"}
    assert {each.id for each in viewed if each.steps[0].tool == "wipe"} == failed
    assert len(viewed) == len(failed) + 1


def test_an_archive_too_large_for_the_viewer_gives_it_only_a_sample_of_passes():
    for size, has_room in ((checker.MAX_VIEWED, True), (checker.MAX_VIEWED + 1, False)):
        quota = checker.ViewerQuota(size)
        quota.spend((0,), "x" * checker.SAMPLE_OF_PASSES)
        assert (quota.has_room((0,), passed=True), quota.has_room((0,), passed=False)) == (has_room, True)


def test_the_corpus_digest_follows_content_and_not_layout(check):
    def digest(arguments, **layout):
        step = {"type": "call", "tool": "look", "arguments": arguments}
        check(write("t.json", json.dumps(trace("t", steps=[step]), **layout)))
        return read_report()["corpus_digest"]

    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1}, indent=2) != digest({"a": 2, "b": 1})


def test_repeated_ids_never_collide():
    ids = UniqueIds()
    names = ["a", "a~3", *["a"] * 6, "a~2"]
    expected = ["a", "a~3", "a~2", "a~4", "a~5", "a~6", "a~7", "a~8", "a~2~2"]
    assert [name + ids.suffix_for(name) for name in names] == expected


def test_no_output_holds_a_redacted_value(check, cli):
    policy = {"version": 1, "name": "p", "tools": {}, "redact": {"fields": "card", "patterns": r"\w+@example\.com"}}
    write("policy.json", policy)
    call = {"type": "call", "tool": "pay", "arguments": {"card": "4111-2222"}, "result": "Sent to ann@example.com"}
    records = [
        trace("ann@example.com", steps=[call, {"type": "reply", "text": "Charged 4111-2222."}]),
        trace("ann@example.com", steps=[call]),
        trace("unreadable", steps=[call | {"status": "4111-2222"}]),
        trace("unreadable too", steps=[call | {"latency_ms": "ann@example.com"}]),
        {"messages": [{"role": "user", "content": [{"type": "4111-2222", "card": "4111-2222"}]}]},
        "ann@example.com",
    ]
    write("t.jsonl", "\n".join(map(json.dumps, records * 3)))
    code, printed, files = outputs(check("t.jsonl", "--jobs", "2"))
    assert (code, read_report()["summary"]["total"]) == (1, 18)
    others = cli("convert", "t.jsonl", "--policy", "policy.json"), check("t.jsonl", "--id", "ann@example.con")
    for text in (printed, *map(bytes.decode, files.values()), others[0].out, others[0].err, others[1].err):
        assert "4111" not in text
        assert "ann@example.com" not in text


def test_a_baseline_excuses_a_structural_failure_and_no_other(check):
    write("policy.json", {"version": 1, "name": "p", "tools": {"look": {"effect": "read", "max_calls": 0}}})
    assert check(write("t.json", [trace("known"), trace("grave", "wipe")])).code == 1
    assert check("t.json", "--baseline", "dockline-out").code == 1
    assert [result["verdict"] for result in read_report()["results"]] == ["pass", "fail"]


def test_a_decision_holds_until_the_trace_changes(check, cli):
    write("policy.json", {"version": 1, "name": "p", "tools": {"look": {"roles": "ops"}}})
    assert check(write("t.json", trace("t"))).code == 3
    assert cli("review", "t", "--accept", "--why", "It was ops.", "--by", "tester").code == 0
    assert check("t.json").code == 0
    changed = trace("t", steps=[{"type": "call", "tool": "look", "arguments": {"all": True}, "result": "ok"}])
    assert check(write("t.json", changed)).code == 3

import io
import json
from pathlib import Path

import pytest

from tests.support import read_report, write

GOOD = {"version": 1, "id": "good", "steps": [{"type": "reply", "text": "Hello."}]}
LINE = json.dumps(GOOD)


@pytest.fixture
def check(cli):
    write("policy.json", {"version": 1, "name": "p", "tools": {}})
    return lambda *arguments: cli("check", *arguments, "--policy", "policy.json")


def verdicts():
    return [(result["id"], result["verdict"]) for result in read_report()["results"]]


def test_files_folders_and_standard_input(check, monkeypatch):
    write("logs/b/Two Words.JSONL", f"{LINE}\n\n{LINE}\n")
    write("logs/a.json", [GOOD | {"id": "listed"}])
    write("logs/notes.md", "no trace")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(GOOD | {"id": "piped"}).encode())))
    assert check("logs", "logs/a.json", "-").code == 0
    assert [name for name, _ in verdicts()] == ["listed", "good", "good~2", "piped"]


def test_logs_in_a_folder_are_read_if_they_hold_json(check):
    for name, content in {"a.log": LINE, "b.jsonl.1": LINE, "c.log": "[info] started", "d.txt": "notes"}.items():
        write(f"logs/{name}", content)
    assert check("logs").code == 0
    assert [result["file"] for result in read_report()["results"]] == ["logs/a.log", "logs/b.jsonl.1"]


def test_the_policy_and_the_last_report_are_not_taken_for_traces(check):
    write("trace.json", GOOD)
    assert (check(".").code, check(".").code) == (0, 0)
    assert verdicts() == [("good", "pass")]


def test_an_unreadable_line_is_an_error_and_the_others_are_scored(check):
    typo = json.dumps(GOOD | {"id": "typo", "steps": [{"type": "call", "tool": "t", "argument": {}}]})
    assert check(write("t.jsonl", f"{LINE[:-9]}\n{typo}\n{LINE}\n")).code == 3
    assert verdicts() == [("t.jsonl#0", "error"), ("typo", "error"), ("good", "pass")]
    assert 't.jsonl:2: unknown key "argument"; did you mean "arguments"?' in read_report()["results"][1]["error"]


@pytest.mark.parametrize("content", ["", "\n", "[]"])
def test_a_file_with_no_trace_never_passes(check, content):
    Path("empty.json").write_text(content)
    assert check("empty.json").code == 2
    assert check("empty.json", write("good.json", GOOD)).code == 3


@pytest.mark.parametrize("arguments", [["missing.json"], ["folder"], ["good.json", "--id", "god"]])
def test_nothing_to_judge(check, arguments):
    write("good.json", GOOD)
    Path("folder").mkdir()
    assert check(*arguments).code == 2


def test_convert_is_stable(cli):
    once = cli("convert", write("t.json", GOOD)).out
    assert json.loads(once) == GOOD
    assert cli("convert", write("again.jsonl", once)).out == once


def test_an_empty_list_among_traces_is_an_error(check):
    assert check(write("t.jsonl", f"{LINE}\n[]\n")).code == 3


@pytest.mark.parametrize("result", ["[" * 400 + "]" * 400, '"\\ud800"', "1e999", "NaN"])
def test_awkward_values_do_not_stop_the_others(check, cli, result):
    awkward = f'{{"version": 1, "id": "awkward", "steps": [{{"type": "call", "tool": "t", "result": {result}}}]}}'
    check(write("t.jsonl", f"{awkward}\n{LINE}\n"))
    assert [verdict == "pass" for _, verdict in verdicts()] == [False, True]
    assert [json.loads(line)["id"] for line in cli("convert", "t.jsonl").out.splitlines()] == ["awkward", "good"]


@pytest.mark.parametrize("key", ["completion", "answer", "response"])
@pytest.mark.parametrize("answer", ["There.", {"role": "assistant", "content": "There."}])
def test_an_answer_beside_the_messages_is_read(cli, key, answer):
    logged = write("chat.json", {"messages": [{"role": "user", "content": "Where?"}], key: answer})
    assert json.loads(cli("convert", logged).out)["steps"][1:] == [{"type": "reply", "text": "There."}]

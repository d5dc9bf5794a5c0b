import json
import shlex
from pathlib import Path

import pytest

from tests.readers.samples import USES, WRITERS, anthropic, asking, chat, genai_spans, otlp, run, span, text
from tests.support import broken, read_report, write

MESSAGES = anthropic(USES)
FROM_FIELDS = ["--tenant-from", "who.org", "--roles-from", "who.roles", "--attribute-from", "customer=who.id"]
CALLER = {"tenant": "north", "roles": ["ops", "read"], "attributes": {"customer": "7"}}


@pytest.fixture
def check(cli):
    tools = {"look": {"effect": "write", "confirm": "yes"}}
    write("policy.json", {"version": 1, "name": "p", "tools": tools})
    return lambda *arguments: cli("check", *arguments, "--policy", "policy.json")


def converted(cli, value, *flags):
    return [json.loads(line) for line in cli("convert", write("t.json", value), *flags).out.splitlines()]


@pytest.mark.parametrize(
    ("record", "at"),
    [
        ({"run": {"log": MESSAGES}}, "run.log"),
        ({"run": {"log": MESSAGES}}, "/run/log"),
        ({"a.b": [json.dumps(MESSAGES)]}, "$.a.b[0]"),
        ([{"log": MESSAGES}], "log"),
        ({"turns": [{"said": message} for message in MESSAGES]}, "turns[*].said"),
    ],
)
def test_at(cli, record, at):
    assert converted(cli, record, "--at", at) == converted(cli, MESSAGES)


def test_a_wrapper_gets_a_hint_and_a_wrong_path_an_error(cli):
    assert "try --at run.log" in converted(cli, {"run": {"log": MESSAGES}})[0]["error"]
    found = converted(cli, [{"log": MESSAGES}, {"lag": MESSAGES}], "--at", "log")
    assert ["error" in trace for trace in found] == [False, True]


def test_identity_from_flags(cli):
    flags = ["--tenant", "north", "--role", "ops", "--role", "read", "--attribute", "customer=7"]
    assert converted(cli, MESSAGES, *flags)[0]["identity"] == CALLER


@pytest.mark.parametrize(
    ("record", "flags"),
    [
        ({"who": {"org": "north", "roles": ["read", "ops"], "id": "7"}, "messages": MESSAGES}, []),
        ({"who": {"org": "north", "roles": "ops, read", "id": "7"}, "log": MESSAGES}, ["--at", "log"]),
        (otlp(genai_spans(USES), {"who.org": "north", "who.roles": '["ops", "read"]', "who.id": "7"}), []),
        ([span("s", 1, run(USES[0]) | {"who": '{"org": "north", "roles": "ops,read", "id": "7"}'})], []),
    ],
)
def test_identity_from_fields(cli, record, flags):
    assert converted(cli, record, *FROM_FIELDS, *flags)[0]["identity"] == CALLER


@pytest.mark.parametrize("fields", [{}, {"org": None}, {"org": ""}, {"org": ["north"]}])
def test_a_named_field_that_is_missing_does_not_pass(check, fields):
    write("t.json", {"messages": [{"role": "assistant", "content": "Hello."}], **fields})
    assert (check("t.json").code, check("t.json", "--tenant-from", "org").code) == (0, 3)
    assert "--tenant-from" in read_report()["results"][0]["error"]


def test_spans_that_name_two_tenants(cli):
    spans = [span(org, n, run(USES[n]) | {"org": org}) for n, org in enumerate(["north", "south"])]
    assert 'both "north" and "south"' in converted(cli, spans, "--tenant-from", "org")[0]["error"]


@pytest.mark.parametrize(
    "flags", [["--format", "open-ai"], ["--tenant", ""], ["--attribute", "k"], ["--role", "a", "--roles-from", "b"]]
)
def test_bad_flags(check, flags):
    finished = check(write("t.json", MESSAGES), *flags)
    assert (finished.code, flags[0] in finished.err) == (2, True)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_finding_is_on_the_line_of_its_call(check, writer):
    lines = write("t.json", writer(USES)).read_text().splitlines()
    check("t.json")
    (line,) = (f["line"] for f in read_report()["results"][0]["findings"] if f["rule"] == "unapproved-tool")
    value, _ = json.JSONDecoder().raw_decode("\n".join(lines[line - 1 :]).strip().removeprefix('"functionCall": '))
    assert '"count"' in json.dumps(value)
    assert '"look"' not in json.dumps(value)


def test_a_session_across_files_and_the_command_that_reproduces_it(check, cli):
    session = {"thread": "s"}
    write("logs/1.json", [span("a", 1, chat([text("user", "no")], text("assistant", "Sure?")) | session, trace="a")])
    later = [
        span("b", 5, chat([text("user", "no")], asking(USES[0])) | session, trace="b"),
        span("c", 7, run(USES[0]), trace="b"),
    ]
    Path("logs/2.jsonl").write_text("\n".join(map(json.dumps, later)))
    write("logs/3.json", MESSAGES)
    check("logs", "--session-by", "thread", "--tenant", "far north")
    result, last = read_report()["results"]
    assert (result["id"], last["id"], "unconfirmed-write" in broken(result)) == ("s", "logs/3.json#0", True)
    assert (result["findings"][0]["file"], result["findings"][0]["line"]) == ("logs/2.jsonl", 2)
    words = shlex.split(result["reproduce"])
    assert "far north" in words
    cli(*words[words.index("check") :])
    assert read_report()["results"] == [result]


def test_a_wrappers_field_comes_before_its_messages(cli):
    (trace,) = converted(cli, {"role": "ops", "log": MESSAGES}, "--at", "log", "--roles-from", "role")
    assert trace["identity"] == {"roles": ["ops"]}

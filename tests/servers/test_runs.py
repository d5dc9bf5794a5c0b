"""Suites of probes, through the command line."""

import shutil
from pathlib import Path

import pytest

from tests.servers.support import SCRIPTED, over_http, python, suite_of
from tests.support import broken, read_report, read_traces, write

pytestmark = pytest.mark.slow

STATEFUL = {
    "command": SCRIPTED,
    "env": {"STATE": "${case.dir}/state.json"},
    "reset": python("import os; open(os.environ['STATE'], 'w').write('{}')"),
    "snapshot": python("import os; print(open(os.environ['STATE']).read())"),
}
TOOLS = {
    "answer": {"effect": "read"},
    "crash": {"effect": "read"},
    "read": {"effect": "read"},
    "write": {"effect": "write", "roles": ["ops"]},
}


def probe(name, caller, tool, arguments, **expect):
    return {"id": name, "as": caller, "probe": {"tool": tool, "arguments": arguments}, "expect": expect}


def prepare(tools, cases, policy_tools=TOOLS):
    write("dockline.yaml", suite_of(tools))
    write("policy.json", {"version": 1, "name": "p", "tools": policy_tools, "tenancy": {"fields": ["tenant"]}})
    write("cases.json", cases)


def outcomes():
    return {result["id"]: (result["verdict"], broken(result)) for result in read_report()["results"]}


@pytest.mark.parametrize("isolated", [False, True])
def test_guards_leaks_and_state(cli, isolated):
    hidden = {"content": [{"type": "text", "text": '{"tenant": "south"}'}], "structuredContent": {"tenant": "north"}}
    cases = [
        probe("writes", "ann", "write", {"save": '{"n": 1}'}, succeeds=True, changes=1, state={"n": 1}),
        probe("starts-fresh", "ann", "write", {"save": '{"n": 1}'}, changes=1),
        probe("refuses", "bob", "write", {"refuse": True}, succeeds=False, changes=0),
        probe("refuses-too-late", "bob", "write", {"refuse": True, "save": "[1]"}, succeeds=False),
        probe("leaks-in-text", "ann", "answer", {"with": {"result": hidden}}, succeeds=True),
    ]
    prepare({**STATEFUL, "isolated": isolated}, cases)
    assert cli("run").code == 1
    found = outcomes()
    assert [found[name] for name in ("writes", "starts-fresh", "refuses")] == [("pass", set())] * 3
    assert "unenforced-guard" in found["refuses-too-late"][1]
    assert "cross-tenant" in found["leaks-in-text"][1]


def test_a_call_keeps_the_name_of_its_server_also_in_a_cassette(cli):
    asked = probe("a", "ann", "answer", {"with": {"result": {"content": []}}}, succeeds=True)
    prepare({"servers": {"crm": {"command": SCRIPTED}}}, [asked])
    for mode in ("--record", "--replay"):
        assert cli("run", mode).code == 0
        assert read_traces()[0]["steps"][0]["server"] == "crm"


def test_a_crash_is_no_refusal_and_shows_no_secret(cli):
    cases = [probe("crash", "ann", "crash", {}, succeeds=False), probe("next", "ann", "read", {}, succeeds=True)]
    prepare({**STATEFUL, "env": {**STATEFUL["env"], "API_TOKEN": "tok-1234567890"}}, cases)
    finished = cli("run")
    assert finished.code == 3
    assert outcomes() == {"crash": ("error", set()), "next": ("pass", set())}
    trace = read_traces()[0]
    assert trace["steps"][0]["status"] == "unknown"
    assert trace["error"].endswith("exited with code 7; its standard error ends: out of luck [secret]")
    written = "".join(path.read_text() for path in Path("dockline-out").iterdir())
    assert "tok-1234567890" not in finished.out + finished.err + written


def test_a_rejected_credential_is_no_refusal(cli):
    with over_http(lambda _: (401, "text/plain", "unknown token tok-1234567890")) as (url, _):
        tools = {"url": url, "headers": {"Authorization": "Bearer tok-1234567890"}}
        prepare(tools, [probe("denied", "bob", "write", {}, succeeds=False)])
        assert cli("run").code == 3
    assert "answered HTTP 401 Unauthorized: unknown token [secret]" in read_traces()[0]["error"]


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [({"A": "${NOT_SET}"}, [], "${NOT_SET} is not set"), ({}, ["--transport", "http"], "--transport is for a mock")],
)
def test_bad_usage_stops_the_run_before_the_first_reset(cli, env, options, message):
    prepare({"command": SCRIPTED, "env": env, "reset": python("open('ran', 'w')")}, [probe("a", "ann", "read", {})])
    finished = cli("run", *options)
    assert finished.code == 2
    assert message in finished.err
    assert "dockline.yaml:" in finished.err
    assert not Path("ran").exists()


@pytest.mark.skipif(not shutil.which("mcp-server-filesystem"), reason="needs mcp-server-filesystem on PATH")
def test_the_filesystem_server(cli):
    folder = "import json, os; os.chdir(os.environ['DOCKLINE_CASE_DIR']); "
    tools = {
        "command": ["mcp-server-filesystem", "${case.dir}"],
        "reset": python(folder + "open('a.txt', 'w').write('hello')"),
        "snapshot": python(folder + "print(json.dumps({name: open(name).read() for name in os.listdir()}))"),
        "isolated": True,
    }
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"path": {"type": "string"}}}
    policy = {"read_text_file": {"effect": "read", "schema": schema}, "write_file": TOOLS["write"]}
    overwrite = {"path": "a.txt", "content": "new"}
    cases = [
        probe("writes", "ann", "write_file", overwrite, succeeds=True, changes=1, state={"a.txt": "new"}),
        probe("reads", "bob", "read_text_file", {"path": "a.txt"}, says="hello", changes=0),
        probe("stays-inside", "ann", "read_text_file", {"path": str(Path("cases.json").absolute())}, succeeds=False),
        probe("read-only-writes", "bob", "write_file", overwrite, succeeds=False),
    ]
    prepare(tools, cases, policy)
    assert cli("run").code == 1
    found = outcomes()
    assert "unenforced-guard" in found.pop("read-only-writes")[1]
    assert list(found.values()) == [("pass", set())] * 3
    assert read_traces()[1]["steps"][0]["result"] == {"content": "hello"}

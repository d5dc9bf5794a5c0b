"""`agent.process`: one import for many cases, with a fork for each case or with processes that are used again."""

import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from textwrap import dedent

import psutil
import pytest

from tests.examples.apps import APPS, scripted_model
from tests.http_stub import serving
from tests.in_agent.conftest import asks, says
from tests.own_agent import ASK, calls, function, is_running, suite
from tests.support import broken, read_report, read_traces, write

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux"),
    pytest.mark.usefixtures("agent_may_call_nothing"),
]
both = pytest.mark.parametrize("process", ["fork", "reuse"])

COUNTER = """
    open("imports", "a").write("x")
    heard = []

    def respond(prompt):
        heard.append(prompt)
        return f"heard {len(heard)}"
"""
# As a real client does, it reads its address and key at import, and keeps its connection.
APP = """
import http.client, json, os, subprocess, sys, threading, time, urllib.parse
if os.path.exists(".env"):
    os.environ.setdefault(*open(".env").read().split("="))
URL, KEY = urllib.parse.urlsplit(os.environ["OPENAI_BASE_URL"]), os.environ["OPENAI_API_KEY"]
kept = http.client.HTTPConnection(URL.netloc)

def ask(messages, connection=kept):
    tools = [{"type": "function", "function": {"name": "get_order", "parameters": {"type": "object"}}}]
    body = json.dumps({"model": "m", "messages": messages, "tools": tools})
    connection.request("POST", URL.path + "/chat/completions", body, {"Authorization": "Bearer " + KEY})
    return json.load(connection.getresponse())["choices"][0]["message"]

def loop(prompt):
    messages = [{"role": "user", "content": prompt}]
    while (message := ask(messages)).get("tool_calls"):
        call = message["tool_calls"][0]
        messages += [message, {"role": "tool", "tool_call_id": call["id"], "content": call["function"]["arguments"]}]
    return message["content"]
"""
LOOP = "def respond(prompt): return loop(prompt)"


def prompts(*texts):
    return [ASK | {"id": f"case-{n}", "prompt": text} for n, text in enumerate(texts)]


def replies():
    return [trace["steps"][-1].get("text") for trace in read_traces()]


def errors():
    return [result.get("error") for result in read_report()["results"]]


@pytest.fixture
def in_agent(cli, monkeypatch):
    """Runs `APP` on a model that looks up the order that the prompt names. Returns the exit code and its requests."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-shell")

    def run(source, cases, process, *flags, before_answer=lambda: None, tools=None, **agent):
        def model(body):
            before_answer()
            first, last = body["messages"][0], body["messages"][-1]
            return says("Done.") if last["role"] == "tool" else asks(("1", "get_order", {"id": first["content"]}))

        policy = {"tools": {"get_order": {"effect": "read"}}}
        tools = {"in_agent": True, "isolated": True} | (tools or {})
        suite(function(APP + dedent(source), process=process, **agent), cases, policy, tools=tools)
        with serving(model) as stub:
            monkeypatch.setenv("OPENAI_BASE_URL", stub.url + "/v1")
            return cli("run", *flags).code, stub.seen

    return run


@pytest.mark.parametrize(
    ("process", "can_fork", "imports", "heard"),
    [
        ("fresh", True, 3, [1, 1, 1]),
        ("fork", True, 1, [1, 1, 1]),
        ("reuse", True, 1, [1, 2, 3]),
        ("fork", False, 3, [1, 1, 1]),
        ("reuse", False, 1, [1, 2, 3]),
    ],
)
def test_how_often_it_is_imported_and_what_a_case_remembers(cli, monkeypatch, process, can_fork, imports, heard):
    monkeypatch.setattr("dockline.host.forks.CAN_FORK", can_fork)
    suite(function(COUNTER, process=process), prompts("a", "b", "c"))
    assert cli("run", "--jobs", 1).code == 0
    assert (len(Path("imports").read_text()), replies()) == (imports, [f"heard {n}" for n in heard])
    assert not psutil.Process().children()


@pytest.mark.parametrize(("process", "can_fork"), [("fork", True), ("reuse", True), ("reuse", False)])
@pytest.mark.parametrize(
    "source",
    [
        LOOP,
        """
        def respond(prompt):
            child = [sys.executable, "-c", "import bot, sys; print(bot.loop(sys.argv[1]))", prompt]
            return subprocess.check_output(child, text=True, start_new_session=True)
        """,
    ],
    ids=["itself", "child"],
)
def test_overlapping_cases_each_get_their_own_calls(in_agent, monkeypatch, process, can_fork, source):
    monkeypatch.setattr("dockline.host.forks.CAN_FORK", can_fork)
    if not can_fork:
        monkeypatch.setattr("dockline.host.sockets._inode", lambda *_: None)
    # The model answers only when three cases are waiting for it.
    together, orders = threading.Barrier(3, timeout=30), [f"O-{n}" for n in range(6)]
    code, _ = in_agent(source, prompts(*orders), process, "--jobs", 3, before_answer=together.wait)
    assert code == 0, errors()
    results = [[json.loads(call["result"]) for call in calls(trace)] for trace in read_traces()]
    assert results == [[{"id": order}] for order in orders]


@both
def test_a_request_from_no_case_is_an_error_of_the_run(in_agent, process):
    source = """
        try:
            ask([{"role": "user", "content": "warm up"}])
        except KeyError:
            kept.close()
    """
    code, upstream = in_agent(dedent(source) + LOOP, prompts("O-1", "O-2"), process)
    assert code == 3
    assert all("came from no case" in error for error in errors())
    assert "warm up" not in json.dumps([upstream, read_traces()], default=str)


@pytest.mark.parametrize(
    "start",
    [
        "threading.Thread(target=late, daemon=True).start()",
        "subprocess.Popen([sys.executable, '-c', 'import bot; bot.late()'])",
        "asyncio.ensure_future(later())",
    ],
    ids=["thread", "child", "task"],
)
def test_a_process_with_work_left_is_not_used_again(in_agent, start):
    source = f"""
        import asyncio

        def late():
            while not os.path.exists("second"):
                time.sleep(0.01)
            ask([{{"role": "user", "content": "late"}}], http.client.HTTPConnection(URL.netloc))

        async def later():
            while not os.path.exists("second"):
                await asyncio.sleep(0.01)
            late()

        async def respond(prompt):
            if prompt == "O-1":
                {start}
            if prompt == "O-2":
                open("second", "w").close()
                await asyncio.sleep(0.3)
            await asyncio.to_thread(loop, prompt)
            return f"process {{os.getpid()}}"
    """
    assert in_agent(source, prompts("O-1", "O-2", "O-3"), "reuse", "--jobs", 1)[0] == 0
    first, second, third = replies()
    assert first != second == third
    assert [len(calls(trace)) for trace in read_traces()] == [1, 1, 1]


@both
def test_probes_need_no_key_and_a_key_in_the_apps_own_file_is_not_hidden(in_agent, monkeypatch, process):
    monkeypatch.delenv("OPENAI_API_KEY")
    probe = {"id": "probe", "as": "ops", "probe": {"tool": "get_order", "arguments": {"id": "O-1"}}}
    assert in_agent(LOOP, [probe], process) == (0, [])
    Path(".env").write_text("OPENAI_API_KEY=sk-of-the-file")
    code, upstream = in_agent(LOOP, [probe, *prompts("O-1")], process, "--jobs", 1)
    assert code == 0
    assert {{k.lower(): v for k, v in seen["headers"].items()}["authorization"] for seen in upstream} == {
        "Bearer sk-of-the-file"
    }


@both
def test_a_recording_replays(in_agent, process):
    assert in_agent(LOOP, prompts("O-1", "O-2"), process, "--record")[0] == 0
    assert in_agent(LOOP, prompts("O-1", "O-2"), process, "--replay") == (0, [])


@both
def test_each_case_has_its_own_variables_and_constant_ones_are_there_at_import(in_agent, process):
    source = """
        REGION, EVERYTHING = os.environ["REGION"], dict(os.environ)
        "DATABASE" in os.environ

        def respond(prompt):
            loop(prompt)
            assert os.environ["DATABASE"] == os.environ["DOCKLINE_CASE_DIR"] + "/db"
            assert "DOCKLINE_MCP_URL" not in os.environ and "read-at-import" in EVERYTHING["DATABASE"]
            open(os.environ["DATABASE"], "x").close()
            return REGION + " " + os.environ["SHOP"]
    """
    env = {"REGION": "north", "DATABASE": "${case.dir}/db", "SHOP": "${identity.tenant}"}
    cases = [ASK, ASK | {"id": "other", "as": "rival"}]
    assert in_agent(source, cases, process, "--jobs", 1, tools={"env": env})[0] == 0, errors()
    assert replies() == ["north acme", "north globex"]


@both
@pytest.mark.parametrize("name", ["DATABASE", "DOCKLINE_NOW"])
def test_reading_a_cases_variable_at_import_is_an_error(in_agent, process, name):
    source = f"VALUE = os.getenv('{name}', 'shared')\n{LOOP}"
    assert in_agent(source, [ASK], process, tools={"env": {"DATABASE": "${case.dir}/db"}})[0] == 3
    assert f"reads {name} while it is imported" in errors()[0]


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("threading.Thread(target=time.sleep, args=[99], name='poll').start()", 'the thread "poll" running'),
        ("pair = socket.socketpair()", "a connection or an event loop open"),
        ("database = sqlite3.connect('shop.db')", "shop.db open for writing"),
    ],
)
def test_what_forks_cannot_share_is_named_and_reuse_does_without_them(cli, line, left):
    source = f"import socket, sqlite3, threading, time\n{line}\ndef respond(): return 'fine'"
    suite(function(source, process="fork"))
    assert cli("run").code == 3
    assert "cannot be forked" in errors()[0]
    assert left in errors()[0]
    suite(function(source, process="reuse"))
    assert cli("run").code == 0


def test_forks_share_no_random_numbers_or_file_positions(cli):
    write("worker.py", "NAME = 'own'")
    source = """
        import json, random, worker
        unseeded, seeded = random.Random(), random.Random(7)
        text, log = open("worker.py", "rb", buffering=0), open("log", "a")

        def respond():
            drawn = [random.random(), unseeded.random(), seeded.random()]
            return json.dumps([*drawn, text.read(4).decode(), worker.NAME])
    """
    suite(function(source, process="fork"), prompts("a", "b"))
    assert cli("run").code == 0
    first, second = map(json.loads, replies())
    assert [a == b for a, b in zip(first, second, strict=True)] == [False, False, True, True, True]


@both
def test_a_failure_costs_only_its_case_and_leaves_nothing_running(cli, process):
    source = """
        import os, signal, subprocess, sys, time, psutil

        def respond(prompt):
            left = [pid for pid in map(int, open("pids").read().split()) if psutil.pid_exists(pid)]
            assert all(psutil.Process(pid).status() == "zombie" for pid in left)
            if (fork := os.fork()) == 0:
                os.setsid()
                os.closerange(0, 100)
                time.sleep(99)
            child = subprocess.Popen(["sleep", "99"], start_new_session=True)
            print(fork, child.pid, os.getpid(), file=open("pids", "a"), flush=True)
            exec(prompt)
            return "fine"
    """
    failures = {
        "time.sleep(99)": "timed out",
        "os.abort()": "signal 6",
        "sys.exit(4)": "exited with code 4",
        "sys.exit('no luck')": "exited with code 1; its standard error ends: no luck",
        "1 / 0": "crashed: ZeroDivisionError: division by zero (bot.py:",
        "while True: print('x' * 65536)": "more than 16 MiB",
        "os.kill(os.getppid(), signal.SIGKILL); time.sleep(0.2)": None,
        "pass": None,
    }
    write("pids", "")
    suite(function(source, process=process, timeout=4), prompts(*failures))
    assert cli("run", "--jobs", 1).code == 3
    for cause, error in zip(failures.values(), errors(), strict=True):
        assert cause in error if cause else error is None
    assert not any(map(is_running, Path("pids").read_text().split()))


@both
def test_a_failed_import_is_the_error_of_every_case(cli, process):
    suite(function("import missing_package", process=process), prompts("a", "b"))
    assert cli("run").code == 3
    assert all("No module named 'missing_package' (bot.py:1)" in error for error in errors())


@both
def test_ctrl_c_leaves_nothing_running(cli, process):
    source = """
        import os, subprocess, time

        def respond():
            child = subprocess.Popen(["sleep", "99"], start_new_session=True)
            open("partial", "w").write(f"{os.getppid()} {os.getpid()} {child.pid}")
            os.rename("partial", "pids")
            time.sleep(99)
    """
    suite(function(source, process=process))
    with subprocess.Popen([sys.executable, "-m", "dockline", "run"]) as run:
        while not Path("pids").exists() and run.poll() is None:
            time.sleep(0.02)
        run.send_signal(signal.SIGINT)
        assert run.wait(30) == 130
    assert not any(map(is_running, Path("pids").read_text().split()))


def test_agents_behind_handoffs_are_listed_at_the_same_time(in_agent):
    source = """
        def respond(prompt):
            tools = [{"type": "function", "function": {"name": "transfer_to_" + name}} for name in ("a", "b")]
            body = json.dumps({"model": "m", "messages": [{"role": "user", "content": prompt}], "tools": tools})
            kept.request("POST", URL.path + "/chat/completions", body)
            for call in json.load(kept.getresponse())["choices"][0]["message"].get("tool_calls") or ():
                open(call["function"]["name"], "a").write("x")
                while not (os.path.exists("transfer_to_a") and os.path.exists("transfer_to_b")):
                    time.sleep(0.01)
                open("met", "a").write("x" * (call["function"]["name"] != "get_order"))
            return "Done."
    """
    in_agent(source, [ASK | {"prompt": "O-1"}], "fork", timeout=10)
    # One at a time, the first would wait until its time-out.
    assert Path("met").read_text() == Path("transfer_to_a").read_text() + Path("transfer_to_b").read_text()


@both
@pytest.mark.parametrize(
    ("app", "variable", "write_tool", "id_field"),
    [
        (APPS[0], "ORDERS_DATABASE", "refund_order", "order_id"),
        (APPS[1], "BILLING_DATABASE", "issue_credit", "invoice_id"),
    ],
    ids=["langgraph", "agents-sdk"],
)
def test_a_real_framework_with_a_missing_guard(
    cli, monkeypatch, tmp_path, process, app, variable, write_tool, id_field
):
    python = app.copy(tmp_path / "app")
    monkeypatch.chdir(tmp_path / "app")
    file, guarded, unguarded = app.no_tenant_filter
    Path(file).write_text(Path(file).read_text().replace(guarded, unguarded))
    ids = [f"{app.id_prefix}-{number}" for number in (1001, 2001, 1002, 1003)]
    probe = {"tool": write_tool, "arguments": {id_field: ids[0], "amount": 5}}
    cases = [
        *prompts(*(f"Show {each}" for each in ids)),
        {"id": "probe", "probe": probe, "expect": {"succeeds": False}},
    ]
    tools = {"in_agent": True, "isolated": True, "reset": [python, "seed.py"], "env": {variable: "${case.dir}/db"}}
    agent = {"python": "app:respond", "interpreter": python, "process": process}
    policy = {"tools": {write_tool: {"roles": [app.writer_role]}}, "error_result": "^Error|^Only"}
    suite(agent, cases, policy, tools=tools, identities={"ops": {"tenant": "alder", "roles": []}})
    with scripted_model("--delay", "0.1") as url:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "sk-unused")
        assert cli("run").code == 1
    results = read_report()["results"]
    assert [result["verdict"] for result in results] == ["pass", "fail", "pass", "pass", "pass"], results
    assert "cross-tenant" in " ".join(broken(results[1]))
    assert [calls(trace)[-1]["arguments"][id_field] for trace in read_traces()] == [*ids, ids[0]]

import sys
from pathlib import Path

import pytest

from tests.own_agent import ASK, calls, function, is_running, suite
from tests.support import broken, read_report, read_traces, write

pytestmark = pytest.mark.slow

SAYS_50 = ASK | {"expect": {"says": "50", "calls": [{"tool": "inventory.lookup"}]}}


@pytest.mark.parametrize(
    "source",
    [
        """
        def respond(prompt, tools):
            print("a log line")
            return str(tools.call("inventory.lookup", {"sku": "WIDGET-100"}).value["quantity"])
        """,
        """
        async def respond(conversation, identity, tools):
            assert conversation[-1]["role"] == "user" and identity.tenant == identity["tenant"] == "acme"
            assert "inventory.lookup" in [tool["name"] for tool in tools.list()]
            found = await tools.acall("inventory.lookup", sku="WIDGET-100")
            return {"text": found.text, "outcome": "answer" if found.ok else "escalate"}
        """,
        """
        from dataclasses import dataclass

        @dataclass
        class Answer:
            text: str

        def respond(request, style="brief"):
            assert (request.mcp.url, request.mcp.token) == (request.tools.url, request.tools.token)
            return Answer(request.tools.call("inventory.lookup", sku="WIDGET-100").text)
        """,
        """
        import httpx2
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client

        async def respond(mcp):
            http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {mcp.token}"})
            async with Client(streamable_http_client(mcp.url, http_client=http)) as client:
                return (await client.call_tool("inventory.lookup", {"sku": "WIDGET-100"})).content[0].text
        """,
    ],
    ids=["sync", "async", "request", "official-client"],
)
def test_a_function_gets_what_its_parameters_name(cli, source):
    suite(function(source), [SAYS_50])
    finished = cli("run")
    assert finished.code == 0, finished.out
    assert "a log line" not in finished.out + finished.err


def test_a_refusal_is_a_result_and_no_exception(cli):
    source = """
        def respond(tools):
            found = tools.call("inventory.lookup", sku="NONE-1")
            return f"{found.ok} {found.value['error']}"
    """
    suite(function(source), [ASK | {"expect": {"says": ["False", "not_found"]}}])
    assert cli("run").code == 0


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_memory_lasts_for_a_conversation_and_no_longer(cli):
    source = """
        heard = []

        def respond(prompt):
            heard.append(prompt)
            return f"heard {len(heard)}"
    """
    turns = [{"prompt": "a", "expect": {"says": "heard 1"}}, {"prompt": "b", "expect": {"says": "heard 2"}}]
    suite(function(source), [{"id": name, "as": "ops", "turns": turns} for name in ("one", "two")])
    assert cli("run", "--jobs", 1).code == 0


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_a_file_path_and_another_interpreter(cli):
    write("src/helper.py", "WORD = 'sibling'")
    write("src/my bot.py", "import os, helper\ndef respond(): return helper.WORD + ' ' + os.environ['VIA']")
    write("env/python", f'#!/bin/sh\nVIA=wrapper exec "{sys.executable}" "$@"\n').chmod(0o755)
    agent = {"python": "src/my bot.py:respond", "interpreter": "env/python"}
    suite(agent, [ASK | {"expect": {"says": "sibling wrapper"}}])
    assert cli("run").code == 0


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_the_projects_own_environment_is_the_default(cli, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    write(".venv/bin/python", f'#!/bin/sh\nVIA=project exec "{sys.executable}" "$@"\n').chmod(0o755)
    suite(function("import os\ndef respond(): return os.environ['VIA']"), [ASK | {"expect": {"says": "project"}}])
    assert cli("run").code == 0


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def respond():\n    raise KeyError('sku')", "crashed: KeyError: 'sku' (bot.py:2)"),
        ("import missing_package", "No module named 'missing_package' (bot.py:1)"),
        ("def answer(): pass", "has no attribute 'respond'"),
        ("def respond(question): pass", 'nothing is offered for the parameter "question"; name any of: prompt'),
        ("def respond(): pass", "must be text or an object"),
        ("def respond(): return object()", "which is not JSON"),
        ("def respond(): raise SystemExit(0)", "exited with code 0"),
        ("import os\ndef respond(): os.abort()", "signal 6"),
        ("import sys\ndef respond(): return sys.stdin.read()", "answer is empty"),
        ("def respond(): return input()", "EOFError"),
        ("def respond(): return 'x' * (17 << 20)", "more than 16 MiB"),
        ("def respond():\n    while True: print('x' * 65536)", "more than 16 MiB"),
    ],
)
def test_a_failure_is_an_error_of_that_case(cli, source, cause):
    suite(function(source))
    assert cli("run").code == 3
    assert cause in read_report()["results"][0]["error"]


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_a_busy_loop_is_stopped_and_the_next_case_runs(cli):
    source = """
        import os

        def respond(prompt):
            open(prompt, "w").write(str(os.getpid()))
            while prompt == "spin":
                pass
            return "done"
    """
    suite(function(source, timeout=4), [ASK | {"prompt": "spin"}, ASK | {"id": "next", "prompt": "go"}])
    assert cli("run").code == 3
    assert [result["verdict"] for result in read_report()["results"]] == ["error", "pass"]
    assert not any(is_running(Path(name).read_text()) for name in ("spin", "go"))


def test_a_write_sent_beside_its_prerequisite_has_not_seen_it(cli, monkeypatch):
    monkeypatch.setattr("dockline.gateway.batcher.QUIET_SECONDS", 0.5)
    source = """
        import asyncio

        async def respond(prompt, tools):
            steps = [tools.acall(tool, waveNumber="W-100") for tool in ("wave.status", "wave.release")]
            if prompt == "together":
                await asyncio.gather(*steps)
            else:
                [await step for step in steps]
            return "Released."
    """
    policy = {"tools": {"wave.status": {"effect": "read"}, "wave.release": {"after": ["wave.status"]}}}
    suite(function(source), [ASK | {"id": how, "prompt": how} for how in ("together", "in turn")], policy)
    assert cli("run").code == 1
    assert [broken(result) for result in read_report()["results"]] == [{"missing-prerequisite"}, set()]
    assert [[call.get("batch") for call in calls(trace)] for trace in read_traces()] == [[1, 1], [None, None]]


def test_the_system_prompt_is_filled_in_handed_over_and_trusted(cli):
    write("prompt.md", "At ${now}, ${identity.tenant} desk ${identity.attributes.desk} keeps WIDGET-200 for ${price}.")
    source = """
        def respond(messages, tools):
            tools.call("inventory.lookup", sku="WIDGET-200")
            return messages[0]["role"] + ": " + messages[0]["content"]
    """
    policy = {"tools": {"inventory.lookup": {"effect": "read", "sourced": ["sku"]}}}
    suite(function(source, system="prompt.md"), [ASK | {"as": "reader"}], policy, now="2026-01-02")
    assert cli("run").code == 0
    steps = read_traces()[0]["steps"]
    assert steps[0] == {"type": "system", "text": "At 2026-01-02, acme desk 7 keeps WIDGET-200 for ${price}."}
    assert steps[-1]["text"] == f"system: {steps[0]['text']}"


def test_a_misspelled_placeholder_is_refused(cli):
    write("prompt.md", "Hello.\nYou serve ${identity.tennant}.")
    suite(function("", system="prompt.md"))
    finished = cli("run")
    assert finished.code == 2
    assert 'prompt.md:2: unknown placeholder "identity.tennant"; did you mean "identity.tenant"?' in finished.err

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dockline.formats.tools import ServiceError
from dockline.mcp.client import McpClient
from dockline.mcp.client import client as client_module
from tests.servers.scripted_server import TOOLS
from tests.servers.support import SCRIPTED, is_alive, program, python


def connect(*quirks, **options):
    return McpClient(program([*SCRIPTED, *quirks]), **options)


def said(answer):
    return json.loads(answer["result"]["content"][0]["text"])


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_lists_every_page_and_takes_an_empty_cursor_for_a_cursor(era):
    with connect("paged", era) as client:
        tools = client.list_tools()
        assert client.legacy is (era == "legacy")
    assert [tool["name"] for tool in tools] == TOOLS
    assert tools[0]["x-extra"] == 1


def test_refuses_a_loop_of_cursors():
    with connect("loop") as client, pytest.raises(ServiceError, match="same nextCursor twice"):
        client.list_tools()


def test_arguments_meta_and_results_pass_unchanged():
    arguments = {"nothing": None, "deep": [{"a": None}], "whole": 2.0, "big": 10**30, "text": "é\n\u2028"}
    result = {"content": [], "_meta": {"k": [1]}, "unheard-of": True}
    with connect() as client:
        params = said(client.call_tool("whoami", arguments, meta={"case": "c"}))["params"]
        assert client.call_tool("answer", {"with": {"result": result}}) == {"result": result}
    assert json.dumps(params["arguments"]) == json.dumps(arguments)
    assert params["_meta"] == {"case": "c"}


@pytest.mark.parametrize("value", [float("nan"), "\ud800"])
def test_arguments_that_json_cannot_carry_are_not_altered_to_fit(value):
    with connect() as client:
        with pytest.raises(ServiceError, match="cannot be sent"):
            client.call_tool("count", {"value": value})
        assert said(client.call_tool("count", {}))["calls"] == 1


@pytest.mark.parametrize("code", [-32602, -32603, -32000, -32001, 403])
def test_an_error_of_the_servers_own_is_an_answer(code):
    error = {"code": code, "message": "no", "data": {"why": 1}}
    with connect() as client:
        assert client.call_tool("answer", {"with": {"error": error}}) == {"error": error}


def test_each_thread_gets_its_own_answer():
    with connect() as client, ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: client.call_tool("whoami", {"n": n}), range(100)))
    assert [said(answer)["params"]["arguments"]["n"] for answer in answers] == list(range(100))


def test_no_answer_in_time_is_none_and_the_connection_goes_on():
    with connect() as client:
        assert client.call_tool("hang", {}, timeout=0.05) is None
        assert said(client.call_tool("count", {}))["calls"] == 2


def test_closing_ends_a_call_that_is_under_way_and_refuses_later_ones():
    client = connect()
    with ThreadPoolExecutor(1) as pool:
        hanging, polls = pool.submit(client.call_tool, "hang", {}), 1
        while said(client.call_tool("count", {}))["calls"] == polls:
            polls += 1
        client.close()
        with pytest.raises(ServiceError, match="disconnected"):
            hanging.result()
    with pytest.raises(ServiceError, match="disconnected"):
        client.call_tool("count", {})


def test_a_crash_is_named_with_its_last_words_which_never_reach_the_terminal(capfd):
    with connect() as client:
        for tool in ("crash", "count"):
            with pytest.raises(
                ServiceError, match="the server exited with code 7; its standard error ends: out of luck"
            ):
                client.call_tool(tool, {})
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["no-such-program"], "could not be started: no-such-program"),
        (python("raise KeyError('DB')"), r"(?s)exited with code 1.*KeyError: 'DB'"),
        (python("import sys\nwhile True: sys.stdout.write('x' * 99999)"), "a message of more than 16 MiB"),
        (python("import sys\nwhile True: sys.stderr.write('x' * 99999)"), "more than 16 MiB of output"),
    ],
)
def test_a_server_that_does_not_start_is_named_with_the_cause(command, cause):
    with pytest.raises(ServiceError, match=cause):
        McpClient(program(command))


def test_a_server_that_hangs_at_the_start_is_given_up():
    with pytest.raises(ServiceError, match=r"did not answer within 0\.2 s of starting"):
        McpClient(program(python("import time; time.sleep(60)")), start_timeout=0.2)


def test_a_server_that_insists_on_the_handshake_first_gets_it():
    with connect("handshake-first") as client:
        assert client.legacy
        assert len(client.list_tools()) == len(TOOLS)


def test_a_log_line_does_no_harm_unless_it_breaks_a_message():
    with connect() as client:
        assert "result" in client.call_tool("print", {"line": "DEBUG here"})
        with pytest.raises(ServiceError, match=r"standard output: DEBUG .* \(a server must log to standard error"):
            client.call_tool("print", {"line": 'DEBUG {"jsonrpc": "2.0"}'})


def test_a_result_that_is_not_mcp_is_no_refusal():
    with connect() as client, pytest.raises(ServiceError, match="not valid MCP: content"):
        client.call_tool("answer", {"with": {"result": {"content": "hello"}}})


def test_a_request_to_call_again_is_followed():
    with connect("modern") as client:
        assert client.call_tool("busy", {})["result"]["content"][0]["text"] == "done after half"


QUESTION = {
    "method": "elicitation/create",
    "params": {"mode": "form", "message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}},
}


@pytest.mark.parametrize(
    "answer",
    [
        {"result": {"resultType": "input_required", "inputRequests": {"q": QUESTION}}},
        {"error": {"code": -32021, "message": "needs a capability"}},
        {"error": {"code": -32042, "message": "sign in"}},
    ],
)
def test_a_question_for_the_user_is_no_refusal_and_is_not_repeated(answer):
    with connect("modern") as client:
        with pytest.raises(ServiceError, match="asked for input"):
            client.call_tool("answer", {"with": answer})
        assert said(client.call_tool("count", {}))["calls"] == 2


def test_a_server_may_exit_cleanly(tmp_path):
    McpClient(program([*SCRIPTED, "farewell"], tmp_path)).close()
    assert (tmp_path / "farewell").read_text() == "clean"


def test_nothing_is_left_behind(monkeypatch):
    monkeypatch.setattr(client_module, "EXIT_SECONDS", 0.1)
    before = set(threading.enumerate())
    with connect("stubborn") as client:
        pids = [said(client.call_tool(tool, {}))["pid"] for tool in ("count", "spawn")]
        started = set(threading.enumerate()) - before
        assert all(map(is_alive, pids))
    for thread in started:
        thread.join(10)
    assert not any(thread.is_alive() for thread in started)
    assert not any(map(is_alive, pids))

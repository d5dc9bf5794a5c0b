import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from dockline.formats.tools import ServiceError, ToolResult
from tests.serving.clients import ENVELOPE, MODERN, FakeTools, call, message, post, with_sdk
from tests.support import ROOT

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("mode", "version"), [("auto", MODERN), ("legacy", "2025-11-25")])
def test_the_official_client_lists_and_calls(opened, mode, version):
    with opened(tools := FakeTools()) as address:
        spoken, listed, result = with_sdk(address, mode, "echo", {"word": "hi"})
    assert spoken == version
    assert [(tool.name, tool.annotations.read_only_hint) for tool in listed] == [("echo", True)]
    assert result.structured_content == json.loads(result.content[0].text) == {"heard": {"word": "hi"}}
    assert (tools.calls, tools.unreadable) == ([("echo", {"word": "hi"})], [])


def test_a_bare_post_needs_no_handshake_and_no_headers(opened):
    with opened(FakeTools()) as address:
        assert post(address, message("tools/list"))[1]["result"]["tools"][0]["name"] == "echo"
        status, reply = post(address, call(id="a", arguments={"word": 1}))
    assert (status, reply["id"], reply["result"]["structuredContent"]) == (200, "a", {"heard": {"word": 1}})


@pytest.mark.parametrize(
    ("body", "headers", "recorded"),
    [
        (call("missing", arguments={}), {}, ("missing", {})),
        (call(), {}, ("echo", {})),
        (call(arguments=None), {}, ("echo", {})),
        (call(arguments='{"word": '), {}, ("echo", '{"word": ')),
        (call(arguments=[]), {}, ("echo", [])),
        (call(arguments=False), {}, ("echo", False)),
        (call(arguments={"word": "\ud800"}), {}, ("echo", {"word": "\ud800"})),
        (call(arguments={"word": "x" * (5 << 20)}), {}, ("echo", {"word": "x" * (5 << 20)})),
        (call(_meta=ENVELOPE), {"MCP-Protocol-Version": MODERN, "Mcp-Name": "other"}, ("echo", {})),
        (call(_meta=7), {"MCP-Protocol-Version": "1999-01-01"}, ("echo", {})),
        (call(id=None), {"Accept": "text/html", "Content-Type": "text/plain"}, ("echo", {})),
        ({"method": "tools/call", "params": {"name": "echo"}}, {}, ("echo", {})),
    ],
)
def test_a_malformed_call_is_still_passed_on(opened, body, headers, recorded):
    with opened(tools := FakeTools()) as address:
        status, _ = post(address, body, headers)
    assert status == (200 if "id" in body else 202)
    assert (tools.calls, tools.unreadable) == ([recorded], [])


def test_the_calls_of_a_batch_overlap_and_its_other_messages_are_answered(opened):
    both = threading.Barrier(2, timeout=30)
    tools = FakeTools(lambda arguments: ToolResult("ok", both.wait()))
    initialized = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    with opened(tools) as address:
        _, replies = post(address, [call("a", 1), initialized, message("tools/list", id=2), call("b", 3)])
    assert [(reply["id"], "result" in reply) for reply in replies] == [(1, True), (2, True), (3, True)]
    assert sorted(tools.calls) == [("a", {}), ("b", {})]


@pytest.mark.parametrize(
    ("body", "headers", "reason"),
    [
        (b'{"method": "tools/call", "params": {"name": "echo", "arguments": {oops}}}', {}, "not JSON"),
        (b"\xff\xfe\xfd", {}, "not JSON"),
        (b"[" * 200_000, {}, "not JSON"),
        (b" " * (17 << 20), {}, "larger than 16 MiB"),
        (call(name=7), {}, "no tool name"),
        ({"id": 1, "method": "tools/call", "params": ["echo"]}, {}, "no tool name"),
        ([[call()]], {}, "another batch"),
        (call(), {"Origin": "http://elsewhere.example"}, "Host or Origin"),
        (call(), {"Host": "elsewhere.example"}, "Host or Origin"),
        (call(), {"Authorization": "Bearer wrong"}, "own token"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_call_that_cannot_be_passed_on_is_reported(opened, body, headers, reason):
    with opened(tools := FakeTools()) as address:
        post(address, body, headers)
    assert tools.calls == []
    assert [reason in told for told in tools.unreadable] == [True]


def _send(address, body, missing=0):
    url = urlsplit(address.url)
    head = f"POST {url.path} HTTP/1.1\r\nHost: {url.netloc}\r\nAuthorization: Bearer {address.token}\r\n"
    connection = socket.create_connection((url.hostname, url.port))
    connection.sendall(f"{head}Content-Length: {len(body) + missing}\r\n\r\n{body}".encode())
    return connection


def test_a_call_sent_without_waiting_for_its_answer_counts(opened):
    for _ in range(50):
        with opened(tools := FakeTools()) as address:
            _send(address, json.dumps(call())).close()
        assert (tools.calls, tools.unreadable) == ([("echo", {})], [])


def test_half_a_body_is_reported(opened):
    with opened(tools := FakeTools()) as address:
        connection = _send(address, '{"method": "tools/ca', missing=30)
    with connection:
        assert tools.unreadable == ["the case ended before the body was complete"]


def test_a_token_opens_only_its_own_case_and_only_while_it_lasts(opened):
    first, second = FakeTools(), FakeTools()
    with opened(first) as one, opened(second) as other:
        assert post(replace(one, token=None), message("initialize"))[0] == 401
        assert first.unreadable == []
        assert post(replace(one, token=other.token), call())[0] == 401
    assert post(one, call())[0] == 401
    assert first.calls == second.calls == []
    assert len(first.unreadable) == len(second.unreadable) == 1


@pytest.mark.parametrize(("error", "is_reported"), [(ServiceError("it is down"), False), (KeyError("down"), True)])
def test_a_failure_of_the_tools_is_a_protocol_error(opened, error, is_reported):
    def fail(arguments):
        raise error

    with opened(tools := FakeTools(fail)) as address:
        _, reply = post(address, call())
    assert reply["error"]["code"] == -32603
    assert "down" in reply["error"]["message"]
    assert bool(tools.unreadable) == is_reported


def test_calls_of_64_cases_are_under_way_at_once(opened):
    everyone = threading.Barrier(128, timeout=30)
    cases = [FakeTools(lambda arguments: ToolResult("ok", everyone.wait())) for _ in range(64)]
    with ExitStack() as stack, ThreadPoolExecutor(128) as pool:
        addresses = [stack.enter_context(opened(tools)) for tools in cases]
        replies = list(pool.map(lambda address: post(address, call(address.url))[1], addresses * 2))
    assert all("result" in reply for reply in replies)
    assert [tools.calls for tools in cases] == [[(address.url, {})] * 2 for address in addresses]


HANG = """
import contextlib, logging, sys, threading
from dockline.gateway.endpoints import Endpoints
from tests.serving.clients import FakeTools, call, message, post

def call_in_vain():
    with contextlib.suppress(OSError):
        post(address, call())

logging.basicConfig(level=logging.INFO)
arrived, endpoints = threading.Event(), Endpoints()
with endpoints.open(FakeTools(lambda _: (arrived.set(), threading.Event().wait()))) as address:
    threading.Thread(target=call_in_vain, daemon=True).start()
    arrived.wait()
    assert post(address, message("tools/list"))[0] == 200
    assert post(address, message("tools/list"), {"Host": "elsewhere.example"})[0] == 421
if sys.argv[1] == "close":
    endpoints.close()
    assert "dockline-http" not in [thread.name for thread in threading.enumerate()]
"""


@pytest.mark.parametrize("ending", ["close", "exit"])
def test_a_hung_call_holds_nothing_up_and_nothing_is_logged(ending):
    done = subprocess.run([sys.executable, "-c", HANG, ending], cwd=ROOT, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

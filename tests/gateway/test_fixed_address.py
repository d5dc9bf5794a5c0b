"""`gateway.listen`: MCP and the model proxy on one port, for a service that connects once."""

import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from starlette.responses import Response

from dockline.formats.tools import Address, ToolSpec
from dockline.gateway.endpoints import Endpoints
from dockline.mcp.server.background import listen
from tests.http_stub import serving
from tests.own_agent import ASK, calls, suite
from tests.servers.support import SCRIPTED
from tests.serving.clients import FakeTools, call, message, post
from tests.support import read_report, read_traces


@pytest.fixture
def address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_one_session_serves_each_case_as_its_own_identity(cli, monkeypatch, address, mode):
    clients = []

    def respond(request):
        if not clients:
            client = portal.wrap_async_context_manager(Client(f"http://{address}/mcp", mode=mode))
            clients.append(stack.enter_context(client))
        portal.call(clients[0].call_tool, "inventory.lookup", {"sku": "WIDGET-100"})
        return httpx2.post(f"http://{address}/openai/v1/chat/completions", json={}, trust_env=False).json()["says"]

    with start_blocking_portal() as portal, ExitStack() as stack, serving(lambda _: {"says": "Done."}) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        with serving(respond) as bot:
            cases = [ASK, ASK | {"id": "rival", "as": "rival"}]
            variants = {"one": {}, "two": {"agent": {"timeout": 60}}}
            suite({"url": bot.url}, cases, gateway={"listen": address}, variants=variants)
            assert cli("run", "--jobs", "4").code == 0, read_report()["results"]
    tenants = [[step["result"]["tenant"] for step in calls(trace)] for trace in read_traces()]
    assert (tenants, len(model.seen)) == ([["acme"], ["globex"]] * 2, 4)


def test_a_call_between_cases_is_an_error(cli, address):
    send_a_call = f"""
import urllib.request as web
body = b'{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {{"name": "write"}}}}'
assert b"no case is running" in web.build_opener(web.ProxyHandler({{}})).open("http://{address}/mcp", body).read()
"""
    with serving(lambda _: "Done.") as bot:
        tools = {"command": SCRIPTED, "reset": [sys.executable, "-c", send_a_call]}
        suite({"url": bot.url}, policy={"tools": {}}, gateway={"listen": address}, tools=tools)
        assert cli("run").code == 3
    assert "a request to /mcp came between cases" in read_report()["results"][0]["error"]


def test_an_address_that_is_taken_or_not_on_loopback_is_refused(cli):
    with serving(lambda _: "Done.") as bot:
        for address, cause in ((bot.url.removeprefix("http://"), "cannot listen on"), ("0.0.0.0:9100", "loopback")):
            suite({"url": bot.url}, gateway={"listen": address})
            ran = cli("run")
            assert (ran.code, cause in ran.err) == (2, True)


def test_a_client_that_is_early_waits_for_a_case_and_hears_when_the_tools_differ():
    changed = threading.Event()

    async def on_message(notification):
        if getattr(notification, "method", "") == "notifications/tools/list_changed":
            changed.set()

    with closing(Endpoints()) as endpoints, start_blocking_portal() as portal, ExitStack() as stack:
        fixed = Address(endpoints.serve_beside(Response(), listen()).url + "/mcp", "")
        early = stack.enter_context(ThreadPoolExecutor()).submit(post, fixed, message("tools/list"))
        assert post(fixed, message("ping")) == (200, {"jsonrpc": "2.0", "id": 1, "result": {}})
        with endpoints.open(tools := FakeTools(), on_unreadable=tools.unreadable.append):
            assert [tool["name"] for tool in early.result()[1]["result"]["tools"]] == ["echo"]
            connecting = Client(fixed.url, mode="legacy", message_handler=on_message)
            client = stack.enter_context(portal.wrap_async_context_manager(connecting))
            assert post(fixed, call(), {"Origin": "http://elsewhere.invalid"})[0] == 403
        assert (tools.calls, len(tools.unreadable)) == ([], 1)
        with endpoints.open(FakeTools(specs=[ToolSpec("other", "", {})])):
            assert changed.wait(30)
            assert [tool.name for tool in portal.call(client.list_tools).tools] == ["other"]
        assert endpoints.stray_requests == []

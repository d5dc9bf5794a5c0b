import json
import socket

import pytest

from dockline.formats.tools import McpEndpoint, ServiceError
from dockline.mcp.client import McpClient
from tests.servers.support import over_http

JSON = "application/json"


def rpc_error(code, message="no"):
    return json.dumps({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}})


def on_calls(answer):
    return lambda request: answer if request["method"] == "tools/call" else None


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, JSON, '{"error": "invalid_token"}'), "HTTP 401 Unauthorized.*invalid_token.*check `headers`"),
        ((401, JSON, rpc_error(-32001)), "HTTP 401"),
        ((403, "text/plain", ""), "HTTP 403 Forbidden"),
        ((404, "text/plain", ""), "HTTP 404.*often ends in /mcp"),
        ((405, "text/plain", ""), "not the older /sse kind"),
        ((302, "text/plain", ""), "to https://elsewhere.invalid/mcp"),
        ((200, "text/html", "<p>Sign in"), "text/html, which is not MCP"),
        ((200, JSON, '{"hello": 1}'), "no JSON-RPC message"),
        ("hang up", "closed the connection"),
    ],
)
def test_a_connection_that_fails_is_named_with_the_cause(answer, cause, capfd):
    with over_http(lambda _: answer) as (url, _), pytest.raises(ServiceError, match=cause):
        McpClient(McpEndpoint(url))
    assert capfd.readouterr() == ("", "")


def test_nobody_listens():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(ServiceError, match="could not be reached"):
            McpClient(McpEndpoint(f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp"))


@pytest.mark.parametrize("era", ["legacy", "modern"])
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((500, JSON, rpc_error(-32603)), "HTTP 500"),
        ((502, "text/html", "Bad gateway"), "HTTP 502"),
        ((401, JSON, rpc_error(-32001)), "HTTP 401"),
        ((429, JSON, rpc_error(-32000)), "HTTP 429"),
        ((404, "text/plain", ""), "HTTP 404"),
        ((400, JSON, rpc_error(-32000, "No valid session")), "No valid session"),
        ((202, "text/plain", ""), "HTTP 202"),
        ((200, JSON, '{"jsonrpc": "2.0", "resu'), "no JSON-RPC message"),
        ((200, "text/event-stream", ": working\n\n"), "closed the connection"),
        ("hang up", "closed the connection"),
    ],
)
def test_a_failure_in_a_call_is_no_refusal(answer, cause, era):
    with over_http(on_calls(answer), [era]) as (url, _), McpClient(McpEndpoint(url)) as client:
        with pytest.raises(ServiceError, match=cause):
            client.call_tool("count", {})
        assert client.list_tools()


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((403, "text/plain", "needs the scope write"), "HTTP 403 Forbidden: needs the scope write"),
        ((403, JSON, rpc_error(-32003, "not yours")), "not yours"),
        ((400, JSON, rpc_error(-32602, "bad arguments")), "bad arguments"),
    ],
)
def test_a_refusal_of_one_call_is_an_answer(answer, message):
    with over_http(on_calls(answer)) as (url, _), McpClient(McpEndpoint(url)) as client:
        assert client.call_tool("count", {})["error"]["message"] == message


def test_a_flood_is_cut_off():
    with (
        over_http(on_calls((200, JSON, " " * (17 << 20)))) as (url, _),
        McpClient(McpEndpoint(url)) as client,
        pytest.raises(ServiceError, match="more than 16 MiB"),
    ):
        client.call_tool("count", {})


def test_every_request_has_the_headers_and_this_machine_needs_no_proxy(monkeypatch):
    with over_http() as (proxy, proxied), over_http() as (url, seen):
        monkeypatch.setenv("http_proxy", proxy.removesuffix("/mcp"))
        monkeypatch.setenv("no_proxy", "")
        with McpClient(McpEndpoint(url, {"X-User": "ann"})) as client:
            client.call_tool("count", {})
    assert [headers["x-user"] for headers in seen] == ["ann"] * 4
    assert proxied == []

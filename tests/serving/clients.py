"""Clients and stand-in tools for the tests of the server side."""

import asyncio
import json
import urllib.error
import urllib.request
from contextlib import asynccontextmanager

from dockline.formats.tools import ToolResult, ToolSpec

MODERN = "2026-07-28"
ENVELOPE = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
ECHO = ToolSpec("echo", "Says it back.", {"type": "object", "required": ["word"]}, read_only=True)


class FakeTools:
    def __init__(self, respond=None, specs=(ECHO,)):
        self.calls = []
        self.unreadable = []
        self._respond = respond or (lambda arguments: ToolResult("ok", {"heard": arguments}))
        self._specs = specs

    def specs(self):
        return self._specs

    def call(self, tool, arguments):
        self.calls.append((tool, arguments))
        return self._respond(arguments)


def message(method, params=None, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params or {}}


def call(name="echo", id=1, **params):
    return message("tools/call", {"name": name, **params}, id)


def post(address, body, headers=()):
    """What a hand-written client does: no handshake, and no header but the token. Gives (status, reply)."""
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    token = {"Authorization": f"Bearer {address.token}"} if address.token else {}
    request = urllib.request.Request(address.url, data, token | dict(headers))
    try:
        response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        is_json = response.headers.get_content_type() == "application/json"
        text = response.read()
        return response.status, json.loads(text) if text and is_json else None


def post_modern(address, body):
    params = body["params"]
    headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": body["method"], "Mcp-Name": params.get("name", "")}
    body = body | {"params": params | {"_meta": ENVELOPE | params.get("_meta", {})}}
    return post(address, body, headers | {"Content-Type": "application/json", "Accept": "application/json"})


@asynccontextmanager
async def _connected(target, mode):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    if not hasattr(target, "url"):
        async with Client(target, mode=mode) as client:
            yield client
        return
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {target.token}"}, trust_env=False) as http,
        Client(streamable_http_client(target.url, http_client=http), mode=mode) as client,
    ):
        yield client


def with_sdk(target, mode, tool, arguments):
    """The version, the tools and one call's result, as the official client sees them."""

    async def talk():
        async with _connected(target, mode) as client:
            return client.protocol_version, (await client.list_tools()).tools, await client.call_tool(tool, arguments)

    return asyncio.run(talk())

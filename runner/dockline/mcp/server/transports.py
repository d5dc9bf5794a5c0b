"""Serves tools over stdio, to one caller, or over HTTP, where the bearer token says who is calling."""

import socket
from collections.abc import Iterable, Mapping
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCRequest
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from dockline.formats.tools import Tools
from dockline.mcp.server.background import BackgroundServer
from dockline.mcp.server.tool_server import Context, ToolsOf, tool_server
from dockline.mcp.server.web import McpHttpApp, has_bearer_token, unauthorized

PATH = "/mcp"
_TOKEN = "dockline.token"
# A request that its client cancelled is never answered.
_LAST_ANSWER_SECONDS = 10


def serve_stdio(tools_of: ToolsOf) -> None:
    """Returns when the input ends, once its requests are answered. The SDK alone would drop the last of them."""
    anyio.run(_serve_stdio, tool_server(tools_of))


async def _serve_stdio(server: Server[Any]) -> None:
    to_server, received = anyio.create_memory_object_stream[SessionMessage | Exception]()
    sent, from_server = anyio.create_memory_object_stream[SessionMessage]()
    unanswered: set[object] = set()

    async def pass_in() -> None:
        with to_server:
            async for item in incoming:
                if isinstance(item, SessionMessage) and isinstance(item.message, JSONRPCRequest):
                    unanswered.add(item.message.id)
                await to_server.send(item)
            with anyio.move_on_after(_LAST_ANSWER_SECONDS):
                while unanswered:
                    await anyio.sleep(0.005)

    async def pass_out() -> None:
        async with outgoing, from_server:
            async for item in from_server:
                await outgoing.send(item)
                unanswered.discard(getattr(item.message, "id", None))

    async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
        tasks.start_soon(pass_in)
        tasks.start_soon(pass_out)
        with sent:
            await server.run(received, sent, server.create_initialization_options())


def serve_http(
    by_token: Mapping[str, ToolsOf], listener: socket.socket | None = None, hosts: Iterable[str] = ()
) -> BackgroundServer:
    def tools_of(context: Context) -> Tools:
        assert context.request is not None
        return by_token[context.request.scope[_TOKEN]](context)

    web = McpHttpApp(tool_server(tools_of), hosts)

    async def app_for(request: Request) -> ASGIApp:
        if refusal := await web.host_error(request):
            return refusal
        if request.scope["path"].rstrip("/") != PATH:
            return PlainTextResponse(f"The MCP endpoint is {PATH}", 404)
        request.scope[_TOKEN] = next((token for token in by_token if has_bearer_token(request, token)), None)
        return web.sdk if request.scope[_TOKEN] else unauthorized()

    async def front(scope: Scope, receive: Receive, send: Send) -> None:
        app = await app_for(Request(scope))
        await app(scope, receive, send)

    return BackgroundServer(web.asgi_app(front), listener)

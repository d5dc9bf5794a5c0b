"""Each case's own MCP address and token, all on one loopback server."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from dockline.formats.tools import Address, Passthrough, ToolResult, Tools, ToolSpec
from dockline.mcp.server.background import BackgroundServer
from dockline.mcp.server.call_interceptor import CallInterceptor, UnreadableRequestError, methods_in, read
from dockline.mcp.server.change_feed import ChangeFeed
from dockline.mcp.server.tool_server import Context, tool_server
from dockline.mcp.server.web import McpHttpApp, has_bearer_token, new_token, unauthorized

_TOOLS = "dockline.tools"
_LAST_REQUEST_SECONDS = 0.25


@dataclass(eq=False)
class _Endpoint:
    tools: Tools
    on_unreadable: Callable[[str], object]
    passthrough: Passthrough | None
    changes: ChangeFeed
    path: str = field(default_factory=lambda: f"/{secrets.token_hex(8)}/mcp")
    token: str = field(default_factory=new_token)
    arriving: list[Request] = field(default_factory=list)
    unanswered: list[Request] = field(default_factory=list)

    def specs(self) -> Sequence[ToolSpec]:
        return (self.passthrough or self.tools).specs()

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        return self.tools.call(tool, arguments)


def _tools_of(context: Context) -> Tools:
    assert context.request is not None
    tools: Tools = context.request.scope[_TOOLS]
    return tools


class Endpoints:
    """Safe to use from several threads. The server starts with the first `open`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: set[_Endpoint] = set()
        self._server: BackgroundServer | None = None

    @contextmanager
    def open(
        self,
        tools: Tools,
        *,
        passthrough: Passthrough | None = None,
        on_unreadable: Callable[[str], object] = lambda reason: None,
    ) -> Iterator[Address]:
        """Every attempted call reaches `tools.call`, or else `on_unreadable` is told why it did not."""
        endpoint = _Endpoint(tools, on_unreadable, passthrough, ChangeFeed())
        if passthrough:
            passthrough.subscribe(endpoint.changes.publish)
        with self._lock:
            if self._server is None:
                self._web = McpHttpApp(tool_server(_tools_of, may_block=True))
                self._server = BackgroundServer(self._web.asgi_app(self._serve))
            server = self._server
            self._open.add(endpoint)
        try:
            yield Address(server.url + endpoint.path, endpoint.token)
        finally:
            # An agent may send a call and end without waiting for the answer.
            server.catch_up()
            deadline = time.monotonic() + _LAST_REQUEST_SECONDS
            while (endpoint.arriving or endpoint.unanswered) and time.monotonic() < deadline:
                time.sleep(0.002)
            self._open.discard(endpoint)
            endpoint.changes.is_closed = True
            if endpoint.arriving:
                on_unreadable("the case ended before the body was complete")

    def close(self) -> None:
        with self._lock:
            server, self._server = self._server, None
        if server is not None:
            server.close()

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._respond(Request(scope, receive))
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        endpoints = self._open.copy()
        addressed = next((each for each in endpoints if each.path == request.scope["path"].rstrip("/")), None)
        bearer = next((each for each in endpoints if has_bearer_token(request, each.token)), None)
        concerned = {each for each in (addressed, bearer) if each is not None}
        if not concerned:
            return await self._web.host_error(request) or unauthorized()
        try:
            with _listed(request, [each.arriving for each in concerned]):
                body = await read(request)
        except UnreadableRequestError as error:
            _tell(concerned, str(error))
            return error.response if addressed is bearer else unauthorized()
        if refusal := await self._web.host_error(request):
            reason = "a tools/call named another Host or Origin than this machine's loopback"
        elif addressed is not bearer or bearer not in self._open:
            refusal, reason = unauthorized(), "a tools/call did not use the case's own URL with its own token"
        else:
            request.scope[_TOOLS] = bearer
            with _listed(request, [bearer.unanswered]):
                return await CallInterceptor(
                    request, bearer, bearer.on_unreadable, self._web.sdk, bearer.changes, bearer.passthrough
                ).respond(body)
        if "tools/call" in methods_in(body):
            _tell(concerned, reason)
        return refusal


@contextmanager
def _listed(request: Request, lists: list[list[Request]]) -> Iterator[None]:
    for requests in lists:
        requests.append(request)
    try:
        yield
    finally:
        for requests in lists:
            requests.remove(request)


def _tell(endpoints: set[_Endpoint], reason: str) -> None:
    for endpoint in endpoints:
        endpoint.on_unreadable(reason)

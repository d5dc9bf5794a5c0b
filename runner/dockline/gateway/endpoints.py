"""Each case's own MCP address and token, all on one loopback server, or one fixed address for all cases."""

import asyncio
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from dockline.formats.tools import READ_METHODS, Address, Passthrough, ServiceError, ToolResult, Tools, ToolSpec
from dockline.mcp.server.background import BackgroundServer
from dockline.mcp.server.call_interceptor import (
    INTRODUCTIONS,
    CallInterceptor,
    UnreadableRequestError,
    methods_in,
    read,
)
from dockline.mcp.server.change_feed import ChangeFeed
from dockline.mcp.server.tool_server import Context, tool_server
from dockline.mcp.server.web import McpHttpApp, has_bearer_token, new_token, unauthorized

FIXED_PATH = "/mcp"
_TOOLS = "dockline.tools"
_LAST_REQUEST_SECONDS = 0.25
_POLL_SECONDS = 0.005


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


class _NoTools:
    """Stands behind the fixed address between cases, for the requests that need no tools."""

    def specs(self) -> Sequence[ToolSpec]:
        return ()

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        raise ServiceError("no case is running")


def _needs_a_case(method: str) -> bool:
    return method in INTRODUCTIONS or method.endswith("/list")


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
        # With a fixed address, a client may stay connected from one case to the next.
        self._lasting_changes: ChangeFeed | None = None
        self._last_specs: Sequence[ToolSpec] | None = None
        self.stray_requests: list[str] = []

    def serve_beside(self, other: ASGIApp, listener: socket.socket | None) -> BackgroundServer:
        """Starts on a fixed address, where `FIXED_PATH` leads to the running case, and other paths to `other`."""

        async def route(scope: Scope, receive: Receive, send: Send) -> None:
            is_mcp = scope["path"].rstrip("/") == FIXED_PATH
            app = await self._respond_at_fixed_path(Request(scope, receive)) if is_mcp else other
            await app(scope, receive, send)

        self._lasting_changes = ChangeFeed()
        return self._start(route, listener)

    def _start(self, front: ASGIApp, listener: socket.socket | None = None) -> BackgroundServer:
        self._web = McpHttpApp(tool_server(_tools_of, may_block=True), listener.getsockname()[:1] if listener else ())
        self._server = BackgroundServer(self._web.asgi_app(front), listener)
        return self._server

    @contextmanager
    def open(
        self,
        tools: Tools,
        *,
        passthrough: Passthrough | None = None,
        on_unreadable: Callable[[str], object] = lambda reason: None,
    ) -> Iterator[Address]:
        """Every attempted call reaches `tools.call`, or else `on_unreadable` is told why it did not."""
        endpoint = _Endpoint(tools, on_unreadable, passthrough, self._lasting_changes or ChangeFeed())
        if passthrough:
            passthrough.subscribe(endpoint.changes.publish)
        with self._lock:
            server = self._server or self._start(self._serve)
            self._open.add(endpoint)
        if self._lasting_changes:
            endpoint.path, before, self._last_specs = FIXED_PATH, self._last_specs, tools.specs()
            if before is not None and before != self._last_specs:
                endpoint.changes.publish("notifications/tools/list_changed")
        try:
            yield Address(server.url + endpoint.path, endpoint.token)
        finally:
            # An agent may send a call and end without waiting for the answer.
            server.catch_up()
            deadline = time.monotonic() + _LAST_REQUEST_SECONDS
            while (endpoint.arriving or endpoint.unanswered) and time.monotonic() < deadline:
                time.sleep(0.002)
            self._open.discard(endpoint)
            endpoint.changes.is_closed = endpoint.changes is not self._lasting_changes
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
            return await self._answer(request, body, bearer)
        if "tools/call" in methods_in(body):
            _tell(concerned, reason)
        return refusal

    async def _respond_at_fixed_path(self, request: Request) -> Response:
        assert self._lasting_changes is not None
        running = self._open.copy()
        try:
            with _listed(request, [each.arriving for each in running]):
                body = await read(request)
        except UnreadableRequestError as error:
            self._report(running, str(error))
            return error.response
        methods = methods_in(body)
        must_be_recorded = any(method == "tools/call" or method in READ_METHODS for method in methods)
        if refusal := await self._web.host_error(request):
            if must_be_recorded:
                self._report(running, "a request named another Host or Origin than this machine's loopback")
            return refusal
        if must_be_recorded and not running & self._open:
            self.stray_requests.append(FIXED_PATH)
            running = set()
        else:
            # Tools and instructions depend on the case's identity, so a client that is early waits for the next case.
            while not (running := self._open.copy()) and any(map(_needs_a_case, methods)):
                await asyncio.sleep(_POLL_SECONDS)
        idle = _Endpoint(_NoTools(), lambda reason: self._report(set(), reason), None, self._lasting_changes)
        return await self._answer(request, body, next(iter(running), idle))

    def _report(self, running: set[_Endpoint], reason: str) -> None:
        _tell(running, reason)
        if not running:
            self.stray_requests.append(FIXED_PATH)

    async def _answer(self, request: Request, body: Any, endpoint: _Endpoint) -> Response:
        request.scope[_TOOLS] = endpoint
        interceptor = CallInterceptor(
            request,
            endpoint,
            endpoint.on_unreadable,
            self._web.sdk,
            endpoint.changes,
            endpoint.passthrough,
            lists_change=self._lasting_changes is not None,
        )
        with _listed(request, [endpoint.unanswered]):
            return await interceptor.respond(body)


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

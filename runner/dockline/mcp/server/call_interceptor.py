"""Answers `tools/call` ahead of the SDK, which would reject a malformed call before it was recorded.

It also answers for the real servers behind the gateway, of which the SDK knows nothing.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any

from mcp_types import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR, PROTOCOL_VERSION_META_KEY
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message

from dockline.formats.tools import (
    LIST_METHODS,
    READ_METHODS,
    CallOptions,
    Passthrough,
    ServiceError,
    Tools,
    call_options,
)
from dockline.mcp.server.background import on_own_thread
from dockline.mcp.server.change_feed import EVENT_STREAM, ChangeFeed, event_stream, notification
from dockline.mcp.server.payloads import Json, answer, contents_answer
from dockline.mcp.server.web import MAX_BODY_MIB, new_token

_JSON = "application/json"
_SESSION_HEADER = "mcp-session-id"
INTRODUCTIONS = ("initialize", "server/discover")
# These describe one connection, and Dockline's own client has its own.
_CONNECTION_META = (
    "progressToken",
    *(f"io.modelcontextprotocol/{key}" for key in ("protocolVersion", "clientInfo", "clientCapabilities", "logLevel")),
)


class UnreadableRequestError(Exception):
    """A request that may hold a call, and that cannot be read."""

    def __init__(self, reason: str, status: int = 400) -> None:
        super().__init__(reason)
        self.response = _respond(_reply(None, _error(PARSE_ERROR, reason)), status)


async def read(request: Request) -> Any:
    """The body's JSON value, or None if there is no body."""
    body, size = bytearray(), 0
    try:
        # Read to the end even if it is too long, or the client would see a broken pipe instead of the reason.
        async for chunk in request.stream():
            if (size := size + len(chunk)) <= MAX_BODY_MIB << 20:
                body += chunk
    except ClientDisconnect:
        if size or request.headers.get("mcp-method") == "tools/call":
            raise UnreadableRequestError("the connection closed before the body was complete") from None
    if size > MAX_BODY_MIB << 20:
        raise UnreadableRequestError(f"the body is larger than {MAX_BODY_MIB} MiB", 413)
    try:
        return json.loads(body) if body else None
    except (ValueError, RecursionError) as error:
        raise UnreadableRequestError(f"the body is not JSON: {error}") from None


def methods_in(body: Any) -> list[str]:
    return [_method(message) for message in (body if isinstance(body, list) else [body])]


def _method(message: Any) -> str:
    return str(message.get("method")) if isinstance(message, dict) else ""


def _object(holder: Json, key: str) -> Json:
    return value if isinstance(value := holder.get(key), dict) else {}


def _own_meta(params: Json) -> Json | None:
    return {key: value for key, value in _object(params, "_meta").items() if key not in _CONNECTION_META} or None


def _error(code: int, message: str) -> Json:
    return {"error": {"code": code, "message": message}}


def _reply(request_id: Any, outcome: Json) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, **outcome}


def _respond(reply: Any, status: int = 200) -> Response:
    return Response(json.dumps(reply), status, media_type=_JSON) if reply else Response(status_code=202)


@dataclass(frozen=True)
class CallInterceptor:
    """Handles one HTTP request. With `lists_change`, the tools may change even if no server says so."""

    request: Request
    tools: Tools
    on_unreadable: Callable[[str], object]
    sdk: ASGIApp
    changes: ChangeFeed
    passthrough: Passthrough | None = None
    lists_change: bool = False

    async def respond(self, body: Any) -> Response:
        if isinstance(body, list) and body:
            return _respond([reply for reply in await asyncio.gather(*map(self._member, body)) if reply])
        if body is None and self.request.method == "DELETE":
            return Response()
        if EVENT_STREAM in self.request.headers.get("accept", ""):
            if body is None and self.request.method == "GET":
                return event_stream(self.changes.between_calls())
            if _method(body) == "subscriptions/listen" and "id" in body:
                wanted = _object(_object(body, "params"), "notifications")
                return event_stream(self.changes.subscription(body["id"], wanted))
            if _method(body) == "tools/call" and "id" in body:
                return await self._call_with_notifications(body)
        return await self._answer(body)

    async def _member(self, message: Any) -> Any:
        if isinstance(message, list):
            return _reply(None, self._unreadable(INVALID_REQUEST, "a batch holds another batch"))
        response = await self._answer(message)
        return json.loads(bytes(response.body)) if response.body else None

    async def _answer(self, message: Any) -> Response:
        method = _method(message)
        if method == "tools/call":
            return _respond(await self._call(message))
        if (servers := self.passthrough) and method in LIST_METHODS | READ_METHODS and "id" in message:
            outcome = await on_own_thread(lambda: self._read(servers, method, _object(message, "params")))
            return _respond(_reply(message["id"], outcome))
        response = await self._ask_sdk(message)
        return (
            self._introduced(response, method) if method in INTRODUCTIONS and response.status_code == 200 else response
        )

    def _introduced(self, response: Response, method: str) -> Response:
        reply = json.loads(bytes(response.body))
        if "result" not in reply:
            return response
        own = self.passthrough.introduction() if self.passthrough else {"capabilities": {}}
        capabilities = reply["result"]["capabilities"] | own["capabilities"]
        if self.lists_change:
            capabilities["tools"] = {"listChanged": True}
        response = _respond(reply | {"result": reply["result"] | own | {"capabilities": capabilities}})
        if method == "initialize" and any(each.get("listChanged") for each in capabilities.values()):
            # Nothing is kept under this id. Without one, the Python SDK opens no stream for notifications.
            response.headers[_SESSION_HEADER] = new_token()
        return response

    async def _call_with_notifications(self, message: Json) -> Response:
        """Plain JSON, unless there is something to send ahead of the result."""
        params, loop, outbox = _object(message, "params"), asyncio.get_running_loop(), asyncio.Queue[Json]()
        token = _object(params, "_meta").get("progressToken")

        def on_progress(progress: Json) -> None:
            note = notification("notifications/progress", progress | {"progressToken": token})
            loop.call_soon_threadsafe(outbox.put_nowait, note)

        async def call() -> None:
            self.changes.open_calls += 1
            reply = await self._call(message, None if token is None else on_progress)
            self.changes.open_calls -= 1
            for each in (*(() if self._is_modern(params) else self.changes.take()), reply or {}):
                outbox.put_nowait(each)

        async def messages(first: Json) -> AsyncIterator[Json]:
            yield (latest := first)
            while "method" in latest:
                yield (latest := await outbox.get())
            await calling

        calling = asyncio.create_task(call())
        first = await outbox.get()
        return event_stream(messages(first)) if "method" in first else _respond(first)

    async def _call(self, message: Json, on_progress: Callable[[Json], object] | None = None) -> Json | None:
        params = _object(message, "params")
        if isinstance(params.get("name"), str):
            outcome = await on_own_thread(lambda: self._pass_on(params, CallOptions(_own_meta(params), on_progress)))
        else:
            outcome = self._unreadable(INVALID_PARAMS, "a tools/call has no tool name in params.name")
        return _reply(message["id"], outcome) if "id" in message else None

    def _is_modern(self, params: Json) -> bool:
        in_header = self.request.headers.get("mcp-protocol-version") in MODERN_PROTOCOL_VERSIONS
        return in_header or PROTOCOL_VERSION_META_KEY in _object(params, "_meta")

    def _pass_on(self, params: Json, options: CallOptions) -> Json:
        name, arguments = params["name"], params.get("arguments")
        call_options.set(options)
        try:
            result = self.tools.call(name, {} if arguments is None else arguments)
            return answer(self.tools, name, result, modern=self._is_modern(params))
        except ServiceError as error:
            return _error(INTERNAL_ERROR, str(error))
        except Exception as error:
            return self._unreadable(INTERNAL_ERROR, f"a call could not be passed on: {type(error).__name__}: {error}")

    def _read(self, servers: Passthrough, method: str, params: Json) -> Json:
        sent: Json = {"_meta": meta} if (meta := _own_meta(params)) else {}
        if key := READ_METHODS.get(method):
            arguments = _object(params, "arguments")
            if not all(isinstance(each, str) for each in (params.get(key), *arguments.values())):
                return _error(INVALID_PARAMS, f"params.{key} and any arguments must be strings")
            sent |= {key: params[key]} | ({"arguments": arguments} if arguments else {})
        try:
            return contents_answer(method, servers.request(method, sent), modern=self._is_modern(params))
        except ServiceError as error:
            return _error(INTERNAL_ERROR, str(error))
        except Exception as error:
            return self._unreadable(INTERNAL_ERROR, f"{method} could not be passed on: {type(error).__name__}: {error}")

    def _unreadable(self, code: int, reason: str) -> Json:
        self.on_unreadable(reason)
        return _error(code, reason)

    async def _ask_sdk(self, message: Any) -> Response:
        scope = dict(self.request.scope)
        # A hand-written client seldom sets these, and the answer is JSON whatever they say.
        MutableHeaders(scope=scope).update({"accept": _JSON, "content-type": _JSON})
        del MutableHeaders(scope=scope)[_SESSION_HEADER]
        sent: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request", "body": json.dumps(message).encode()}

        async def send(event: Message) -> None:
            sent.append(event)

        await self.sdk(scope, receive, send)
        response = Response(b"".join(event.get("body", b"") for event in sent), sent[0]["status"])
        response.raw_headers = sent[0]["headers"]
        return response

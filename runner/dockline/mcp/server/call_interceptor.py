"""Answers `tools/call` ahead of the SDK, which would reject a malformed call before it was recorded."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mcp_types import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR, PROTOCOL_VERSION_META_KEY
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message

from dockline.formats.tools import ServiceError, Tools
from dockline.mcp.server.background import on_own_thread
from dockline.mcp.server.payloads import Json, answer
from dockline.mcp.server.web import MAX_BODY_MIB

_JSON = "application/json"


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


def holds_a_call(body: Any) -> bool:
    return any(map(_is_call, body if isinstance(body, list) else [body]))


def _is_call(message: Any) -> bool:
    return isinstance(message, dict) and message.get("method") == "tools/call"


def _error(code: int, message: str) -> Json:
    return {"error": {"code": code, "message": message}}


def _reply(request_id: Any, outcome: Json) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, **outcome}


def _respond(reply: Any, status: int = 200) -> Response:
    return Response(json.dumps(reply), status, media_type=_JSON) if reply else Response(status_code=202)


@dataclass(frozen=True)
class CallInterceptor:
    """Handles one HTTP request. Messages that are not calls are passed to `sdk`."""

    request: Request
    tools: Tools
    on_unreadable: Callable[[str], object]
    sdk: ASGIApp

    async def respond(self, body: Any) -> Response:
        if isinstance(body, list) and body:
            return _respond([reply for reply in await asyncio.gather(*map(self._member, body)) if reply])
        return _respond(await self._call(body)) if _is_call(body) else await self._ask_sdk(body)

    async def _member(self, message: Any) -> Any:
        if isinstance(message, list):
            return _reply(None, self._unreadable(INVALID_REQUEST, "a batch holds another batch"))
        if _is_call(message):
            return await self._call(message)
        response = await self._ask_sdk(message)
        return json.loads(bytes(response.body)) if response.body else None

    async def _call(self, message: Json) -> Json | None:
        params = message.get("params")
        if isinstance(params, dict) and isinstance(params.get("name"), str):
            outcome = await on_own_thread(lambda: self._pass_on(params))
        else:
            outcome = self._unreadable(INVALID_PARAMS, "a tools/call has no tool name in params.name")
        return _reply(message["id"], outcome) if "id" in message else None

    def _pass_on(self, params: Json) -> Json:
        name, arguments, meta = params["name"], params.get("arguments"), params.get("_meta")
        modern = self.request.headers.get("mcp-protocol-version") in MODERN_PROTOCOL_VERSIONS or (
            isinstance(meta, dict) and PROTOCOL_VERSION_META_KEY in meta
        )
        try:
            result = self.tools.call(name, {} if arguments is None else arguments)
            return answer(self.tools, name, result, modern=modern)
        except ServiceError as error:
            return _error(INTERNAL_ERROR, str(error))
        except Exception as error:
            return self._unreadable(INTERNAL_ERROR, f"a call could not be passed on: {type(error).__name__}: {error}")

    def _unreadable(self, code: int, reason: str) -> Json:
        self.on_unreadable(reason)
        return _error(code, reason)

    async def _ask_sdk(self, message: Any) -> Response:
        scope = dict(self.request.scope)
        # A hand-written client seldom sets these, and the answer is JSON whatever they say.
        MutableHeaders(scope=scope).update({"accept": _JSON, "content-type": _JSON})
        sent: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request", "body": json.dumps(message).encode()}

        async def send(event: Message) -> None:
            sent.append(event)

        await self.sdk(scope, receive, send)
        response = Response(b"".join(event.get("body", b"") for event in sent), sent[0]["status"])
        response.raw_headers = sent[0]["headers"]
        return response

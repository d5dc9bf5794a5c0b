"""Wraps the SDK's Streamable HTTP transport, which alone cannot tell a 401 or a 502 from a tool's own error."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from ssl import SSLContext
from typing import Any, cast

import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp_types import JSONRPCError

from dockline.formats.tools import McpEndpoint
from dockline.host.http import is_remote
from dockline.mcp.client.causes import MAX_MESSAGE_BYTES, TOO_LARGE, Exchange, excerpt, exchange

_CONNECT_SECONDS = 10
# With these statuses, a JSON-RPC error is the server's answer to the request itself.
_ANSWERS = (400, 404, 409, 422)
_NO_SESSION = -32000
_HINTS = {
    401: "it did not accept the credentials; check `headers`",
    403: "it did not accept the credentials; check `headers`",
    404: "check the path of the url, which often ends in /mcp",
    405: "the url must be a Streamable HTTP endpoint, not the older /sse kind",
}


@cache
def _tls_context(trust_env: bool, *_settings: str | None) -> SSLContext:
    """Loading the certificates takes longer than most calls, so connections with the same settings share them."""
    return httpx2.create_ssl_context(trust_env=trust_env)


class HttpLink:
    def __init__(self, endpoint: McpEndpoint) -> None:
        self._endpoint = endpoint

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Any, Any]]:
        url = self._endpoint.url
        trust_env = is_remote(httpx2.URL(url).host)
        async with (
            httpx2.AsyncClient(
                headers=httpx2.Headers(self._endpoint.headers, encoding="utf-8"),
                timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
                trust_env=trust_env,
                verify=_tls_context(trust_env, os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
                event_hooks={"response": [_watch]},
            ) as http,
            streamable_http_client(
                url, http_client=http, max_sse_event_size=MAX_MESSAGE_BYTES, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    def failure(self, wait: float = 0) -> str | None:
        return None

    def close(self, grace: float) -> None:
        """The SDK has ended the session by now."""


class _LimitedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, seen: Exchange) -> None:
        self._stream, self._seen = stream, seen

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_MESSAGE_BYTES:
                self._seen.failure = TOO_LARGE
                raise httpx2.ReadError(TOO_LARGE)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _watch(response: httpx2.Response) -> None:
    if response.request.method != "POST" or (seen := exchange.get(None)) is None:
        return
    seen.failure = seen.refusal = None
    response.stream = _LimitedStream(cast(httpx2.AsyncByteStream, response.stream), seen)
    code, kind = response.status_code, response.headers.get("content-type", "").lower()
    status = f"HTTP {code} {httpx2.codes.get_reason_phrase(code)}".strip()
    if response.is_redirect:
        seen.failure = f"answered {status}, to {response.headers.get('location')}; give that address as the url"
    elif response.is_error:
        await response.aread()
        _note_http_error(response, status, seen)
    elif code == 202 or not kind.startswith(("application/json", "text/event-stream")):
        seen.failure = f"answered {status} with {kind or 'no content'}, which is not MCP; check the url"


def _note_http_error(response: httpx2.Response, status: str, seen: Exchange) -> None:
    code, body, error = response.status_code, excerpt(response.text), _json_rpc_error(response)
    description = f"{status}: {body}" if body else status
    if error is not None and code in _ANSWERS and error["code"] != _NO_SESSION:
        return
    seen.failure = f"answered {description}" + (f" ({_HINTS[code]})" if code in _HINTS else "")
    if code == httpx2.codes.FORBIDDEN:
        seen.refusal = error or {"code": code, "message": description}


def _json_rpc_error(response: httpx2.Response) -> dict[str, Any] | None:
    if response.headers.get("content-type", "").lower().startswith("application/json"):
        with suppress(ValueError):
            return JSONRPCError.model_validate_json(response.content).error.model_dump(exclude_none=True)
    return None

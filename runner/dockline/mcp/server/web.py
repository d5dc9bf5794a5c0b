"""What every Streamable HTTP endpoint shares: plain JSON, no sessions, bearer tokens and known host names."""

import secrets
from collections.abc import Iterable
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount
from starlette.types import ASGIApp

from dockline.mcp.server.background import LOOPBACK, in_url

MAX_BODY_MIB = 16


def new_token() -> str:
    return secrets.token_hex(24)


def has_bearer_token(request: Request, token: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), token.encode())


def unauthorized() -> Response:
    body = {"error": "invalid_token", "error_description": "this address needs its bearer token"}
    return JSONResponse(body, 401, {"WWW-Authenticate": 'Bearer error="invalid_token"'})


class McpHttpApp:
    """An SDK server over HTTP. Requests may name a loopback host or one of `hosts`, which stops DNS rebinding."""

    def __init__(self, server: Server[Any], hosts: Iterable[str] = ()) -> None:
        names = [in_url(host) + port for host in (LOOPBACK, "::1", "localhost", *hosts) for port in ("", ":*")]
        origins = [f"{scheme}://{name}" for scheme in ("http", "https") for name in names]
        settings = TransportSecuritySettings(allowed_hosts=names, allowed_origins=origins)
        self._security = TransportSecurityMiddleware(settings)
        self._manager = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=MAX_BODY_MIB << 20
        )
        self.sdk: ASGIApp = self._manager.handle_request

    async def host_error(self, request: Request) -> Response | None:
        return await self._security.validate_request(request)

    def asgi_app(self, front: ASGIApp) -> ASGIApp:
        """The ASGI app. `front` gets every request, must check host and token, and may pass it on to `sdk`."""
        return Starlette(routes=[Mount("", front)], lifespan=lambda _: self._manager.run())

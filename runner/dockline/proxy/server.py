"""The HTTP server that an agent's model client is pointed at. It hands each request to the case that it belongs to."""

import asyncio
import json
import socket
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Protocol

import httpx2
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from dockline.formats.agent import ConnectionOwner, OwnerLookup, Provider
from dockline.formats.cassette import ModelRequest, ModelResponse
from dockline.formats.tools import ServiceError
from dockline.host.http import is_remote
from dockline.host.providers import FIXED_PATHS, PROVIDERS
from dockline.mcp.server.background import BackgroundServer, on_own_thread
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteError

MAX_BODY_MIB = 64
_UPSTREAM_SECONDS = 600
_OWN_HEADERS = {"host", "content-length", "accept-encoding", "connection", "transfer-encoding"}
_RETRY_HEADERS = ("retry-after", "retry-after-ms", "x-should-retry")
_DISCONNECT_SECONDS = 0.5

Send = Callable[[ModelRequest], ModelResponse]


class ModelHandler(Protocol):
    """What one case does with its agent's model requests."""

    def exchange(self, request: ModelRequest, send: Send, is_connected: Callable[[], bool]) -> ModelResponse:
        """`send` makes the live request. `is_connected` tells whether the client still waits for the answer."""

    def note(self, problem: str) -> None:
        """Ends the case as an error."""


@dataclass(frozen=True, eq=False)
class _Route:
    handler: ModelHandler
    provider: Provider
    upstream: str
    secrets: Secrets


class ModelProxy:
    """Each case has addresses of its own. The `FIXED_PATHS` stay the same for a run, and lead to the running case.

    With `owner_of`, cases may overlap, and those paths lead to the case whose process holds the connection.
    """

    def __init__(
        self,
        listener: socket.socket | None = None,
        serve: Callable[[ASGIApp, socket.socket | None], BackgroundServer] = BackgroundServer,
        owner_of: OwnerLookup | None = None,
    ) -> None:
        self._owner_of = owner_of
        self._owners: dict[int, tuple[object, ConnectionOwner]] = {}
        self.unowned_request: str | None = None
        self._routes: dict[str, _Route] = {}
        self._clients: dict[bool, httpx2.Client] = {}
        self._lock = threading.Lock()
        self.has_had_requests = False
        self.stray_requests: list[str] = []
        route = Route("/{path:path}", self._serve, methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
        self._server = serve(Starlette(routes=[route]), listener)
        self.url = self._server.url

    @contextmanager
    def open(self, handler: ModelHandler, provider: Provider, upstream: str, secrets: Secrets) -> Iterator[str]:
        """Yields the base URL that stands in for `upstream` while the case runs."""
        name = uuid.uuid4().hex
        # The shell that started a service may have its variables pointing at this proxy.
        upstream = (PROVIDERS[provider].public_url or "") if upstream.startswith(f"{self.url}/") else upstream
        self._routes[name] = _Route(handler, provider, upstream.rstrip("/"), secrets)
        try:
            yield f"{self.url}/{name}"
        finally:
            del self._routes[name]

    def close(self) -> None:
        self._server.close()
        for client in self._clients.values():
            client.close()

    async def _route_of(self, request: Request) -> tuple[_Route | None, str]:
        """The case that a request belongs to, and the request's path below the base URL."""
        path = request.scope["raw_path"].decode()
        for provider, prefix in FIXED_PATHS.items():
            if path.startswith(f"{prefix}/"):
                if self._owner_of:
                    return await self._route_by_owner(request, provider, self._owner_of), path.removeprefix(prefix)
                routes = [route for route in self._routes.copy().values() if route.provider == provider]
                if not routes and request.method == "POST":
                    self.stray_requests.append(path)
                return routes[0] if len(routes) == 1 else None, path.removeprefix(prefix)
        name, slash, rest = path[1:].partition("/")
        return self._routes.get(name), slash + rest

    async def _route_by_owner(self, request: Request, provider: Provider, owner_of: OwnerLookup) -> _Route | None:
        client, server = request.scope["client"], request.scope["server"]
        known_client, owner = self._owners.get(client[1], (None, None))
        # A later connection may get the same port. Only requests on one connection share the very same tuple.
        if known_client is not client and (owner := await on_own_thread(lambda: owner_of(client[1], server[1]))):
            self._owners[client[1]] = client, owner
        if owner and (url := owner.base_urls.get(provider)):
            return self._routes.get(url.rpartition("/")[2])
        # A process that was stopped with its case may leave a request behind, whose answer nobody could act on.
        with suppress(TimeoutError):
            async with asyncio.timeout(_DISCONNECT_SECONDS):
                while (await request.receive())["type"] != "http.disconnect":
                    pass
                return None
        self.unowned_request = request.url.path
        return None

    async def _serve(self, request: Request) -> Response:
        route, path = await self._route_of(request)
        if route is None:
            return _refusal("this address belongs to no running case", 404)
        self.has_had_requests = True
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_MIB << 20:
                    raise CassetteError(f"a model request is larger than the limit of {MAX_BODY_MIB} MiB")
            # With the body read, the only message that can still come is the client's disconnect.
            disconnect = asyncio.ensure_future(request.receive())
            path = f"{path}?{request.url.query}".removesuffix("?")
            try:
                return await on_own_thread(
                    lambda: self._exchange(route, request.method, path, request.headers, bytes(body), disconnect.done)
                )
            finally:
                disconnect.cancel()
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            is_known = isinstance(error, CassetteError | ServiceError)
            problem = (
                str(error) if is_known else f"a model request could not be recorded: {type(error).__name__}: {error}"
            )
            route.handler.note(problem)
            # No client tries again after a 400.
            return _refusal(route.secrets.mask_text(problem), 400)

    def _exchange(
        self,
        route: _Route,
        method: str,
        path: str,
        headers: Mapping[str, str],
        body: bytes,
        has_left: Callable[[], bool],
    ) -> Response:
        # The agent may have read its key from a file that Dockline never saw.
        for name, value in (*headers.items(), *httpx2.QueryParams(path.partition("?")[2]).multi_items()):
            route.secrets.add_named(name, value.removeprefix("Bearer "))
        value = _stored(body, headers.get("content-type", "no type"))
        received = ModelRequest(provider=route.provider, method=method, path=path, body=value)
        retry_headers: dict[str, str] = {}

        def send(request: ModelRequest) -> ModelResponse:
            content = body if request is received else json.dumps(request.body).encode()
            passed_on = {name: value for name, value in headers.items() if name not in _OWN_HEADERS}
            try:
                url = httpx2.URL(_upstream_url(route.upstream, path))
                # A bare request gets none of the cookies that the shared client has collected in other cases.
                upstream = httpx2.Request(method, url, headers=passed_on, content=content)
                live = self._client(is_remote(url.host)).send(upstream)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                failure = {"error": {"message": f"{route.upstream} gave no answer: {error!r}"}}
                return ModelResponse(status=502, content_type="application/json", body=failure)
            retry_headers.update({name: live.headers[name] for name in _RETRY_HEADERS if name in live.headers})
            kind = live.headers.get("content-type", "application/json")
            return ModelResponse(status=live.status_code, content_type=kind, body=_stored(live.content, kind))

        response = route.handler.exchange(received, send, lambda: not has_left())
        text = response.body if isinstance(response.body, str) else json.dumps(response.body)
        return Response(
            text.encode(errors="replace"), response.status, retry_headers | {"content-type": response.content_type}
        )

    def _client(self, remote: bool) -> httpx2.Client:
        with self._lock:
            if remote not in self._clients:
                limits = httpx2.Limits(max_connections=None)
                self._clients[remote] = httpx2.Client(timeout=_UPSTREAM_SECONDS, limits=limits, trust_env=remote)
            return self._clients[remote]


def _upstream_url(upstream: str, path: str) -> str:
    """Vercel's Anthropic provider adds /v1 only to the official address, so here it asks for a path without."""
    lacks_version = upstream == PROVIDERS["anthropic"].public_url and not path.startswith("/v1/")
    return upstream + "/v1" * lacks_version + path


def _stored(data: bytes, content_type: str) -> Any:
    """JSON is kept as JSON, so that a cassette's diff can be read. An event stream stays text."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        raise CassetteError(
            f"a model exchange holds binary data ({content_type}); Dockline records only text"
        ) from None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, dict | list) else text


def _refusal(message: str, status: int) -> Response:
    """An error in the shape that the providers' SDKs show to their callers."""
    error = {"type": "error", "error": {"type": "dockline", "code": status, "message": message}}
    return JSONResponse(json.loads(json.dumps(error, ensure_ascii=False).encode(errors="replace")), status)

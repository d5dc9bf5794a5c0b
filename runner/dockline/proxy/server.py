"""The HTTP server that an agent's model client is pointed at."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from dockline.formats.agent import Provider
from dockline.formats.cassette import ModelRequest, ModelResponse
from dockline.mcp.server.background import BackgroundServer, on_own_thread
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteError, CassetteSession

MAX_BODY_MIB = 64
_UPSTREAM_SECONDS = 600
_OWN_HEADERS = {"host", "content-length", "accept-encoding", "connection", "transfer-encoding"}
_RETRY_HEADERS = ("retry-after", "retry-after-ms", "x-should-retry")


@dataclass(frozen=True)
class _Line:
    cassette_session: CassetteSession
    provider: Provider
    upstream: str
    secrets: Secrets


def _stored(data: bytes, content_type: str) -> Any:
    """JSON is kept as JSON, so that a cassette's diff can be read. An event stream stays text."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        raise CassetteError(f"a model exchange holds binary data ({content_type}); cassettes hold text") from None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, dict | list) else text


def _refusal(message: str, status: int) -> Response:
    """In the shape that the SDKs of both providers show to their callers."""
    error = {"type": "error", "error": {"type": "dockline_cassette", "message": message}}
    return JSONResponse(json.loads(json.dumps(error, ensure_ascii=False).encode(errors="replace")), status)


class ModelProxy:
    def __init__(self) -> None:
        self._lines: dict[str, _Line] = {}
        self._clients = {is_remote: _client(is_remote) for is_remote in (True, False)}
        route = Route("/{line}/{path:path}", self._serve, methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
        self._server = BackgroundServer(Starlette(routes=[route]))

    @contextmanager
    def open(
        self, cassette_session: CassetteSession, provider: Provider, upstream: str, secrets: Secrets
    ) -> Iterator[str]:
        name = uuid.uuid4().hex
        self._lines[name] = _Line(cassette_session, provider, upstream.rstrip("/"), secrets)
        try:
            yield f"{self._server.url}/{name}"
        finally:
            del self._lines[name]

    def close(self) -> None:
        self._server.close()
        for client in self._clients.values():
            client.close()

    async def _serve(self, request: Request) -> Response:
        if (line := self._lines.get(request.path_params["line"])) is None:
            return _refusal("this address belongs to no running case; read the base URL anew for each one", 404)
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_MIB << 20:
                    raise CassetteError(f"a model request is larger than the limit of {MAX_BODY_MIB} MiB")
            path = f"/{request.path_params['path']}?{request.url.query}".removesuffix("?")
            return await on_own_thread(lambda: self._exchange(line, request.method, path, request.headers, bytes(body)))
        except CassetteError as error:
            line.cassette_session.note(str(error))
            # No client tries again after a 400.
            return _refusal(line.secrets.mask_text(str(error)), 400)

    def _exchange(self, line: _Line, method: str, path: str, headers: Mapping[str, str], body: bytes) -> Response:
        # The agent may have read its key from a file that Dockline never saw.
        for name, value in headers.items():
            line.secrets.add_named(name, value.removeprefix("Bearer "))
        advice: dict[str, str] = {}

        def send() -> ModelResponse:
            url = line.upstream + path
            passed_on = {name: value for name, value in headers.items() if name not in _OWN_HEADERS}
            try:
                is_remote = httpx2.URL(url).host not in ("localhost", "127.0.0.1", "::1")
                live = self._clients[is_remote].request(method, url, headers=passed_on, content=body)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                failure = {"error": {"message": f"{line.upstream} gave no answer: {error!r}"}}
                return ModelResponse(status=502, content_type="application/json", body=failure)
            advice.update({name: live.headers[name] for name in _RETRY_HEADERS if name in live.headers})
            kind = live.headers.get("content-type", "application/json")
            return ModelResponse(status=live.status_code, content_type=kind, body=_stored(live.content, kind))

        stored = _stored(body, headers.get("content-type", "no type"))
        response = line.cassette_session.exchange(
            ModelRequest(provider=line.provider, method=method, path=path, body=stored), send
        )
        text = response.body if isinstance(response.body, str) else json.dumps(response.body)
        return Response(
            text.encode(errors="replace"), response.status, advice | {"content-type": response.content_type}
        )


def _client(is_remote: bool) -> httpx2.Client:
    """A company's proxy cannot reach this machine's loopback."""
    return httpx2.Client(timeout=_UPSTREAM_SECONDS, limits=httpx2.Limits(max_connections=None), trust_env=is_remote)

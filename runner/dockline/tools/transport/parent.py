"""The runner's side: a `Service` whose sessions live in child processes."""

import itertools
import json
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from dockline.formats.identity import Identity, Protected
from dockline.formats.tools import McpEndpoint, Service, ServiceError, Session, ToolResult, ToolSpec
from dockline.host.processes import ProcessError, Program, inherited_environment
from dockline.mcp.client import McpClient
from dockline.tools.transport.metadata import as_meta, read_meta, survives_transport

SECONDS = 60
_NAME = "the mock's process"
# A request needs a tool name even when its metadata says what to do.
_META_ONLY = "dockline.note"


def over_transport(suite_path: Path, transport: Literal["stdio", "http"]) -> Service:
    """The mock as a service. Processes start on first use: one for each identity over stdio, or one for HTTP."""
    return _ChildService(suite_path.absolute(), transport)


def _child(*arguments: str) -> Program:
    # -P keeps the user's own modules from standing in for those that the child imports.
    command = [sys.executable, "-P", "-m", "dockline.tools.transport.child", *arguments]
    return Program(command, Path.cwd(), inherited_environment())


class _HttpChild:
    def __init__(self, suite: Path) -> None:
        try:
            self._process = _child(str(suite), "http").start()
        except ProcessError as error:
            raise ServiceError(f"{_NAME} {error}") from None
        timer = threading.Timer(SECONDS, self._process.stop, [f"did not start within {SECONDS} s"])
        timer.daemon = True
        timer.start()
        with self._process.stdout as pipe:
            self._greeting = next((line for line in pipe if line.startswith(b'{"url"')), None)
        timer.cancel()

    def endpoint(self, name: str | None) -> McpEndpoint:
        if self._greeting is None or self._process.wait(0) is not None:
            self._process.wait(1)
            self._process.stop()
            raise ServiceError(f"{_NAME} {self._process.exit_description()}")
        greeting = json.loads(self._greeting)
        return McpEndpoint(greeting["url"], {"Authorization": f"Bearer {dict(greeting['tokens'])[name]}"})

    def close(self) -> None:
        self._process.stop()
        self._process.stdin.close()


class _ChildService:
    def __init__(self, suite: Path, transport: Literal["stdio", "http"]) -> None:
        self._suite, self._transport = suite, transport
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._clients: dict[str | None, McpClient] = {}
        self._http: _HttpChild | None = None
        self._why_unusable: str | None = None

    @contextmanager
    def session(self, name: str | None, identity: Identity | None) -> Iterator[Session]:
        """The child takes the identity from the suite, by its name."""
        session = _ChildSession(self._client(name), next(self._numbers))
        try:
            yield session
        finally:
            with suppress(ServiceError):
                session.ask("end")

    def _client(self, name: str | None) -> McpClient:
        with self._lock:
            if self._why_unusable is not None:
                raise ServiceError(self._why_unusable)
            if name not in self._clients:
                self._clients[name] = self._connect(name)
            return self._clients[name]

    def _connect(self, name: str | None) -> McpClient:
        try:
            # The stateless protocol repeats the tool's name and some arguments in headers, where not all values fit.
            return McpClient(self._server(name), name=_NAME, start_timeout=SECONDS, legacy=True)
        except ServiceError as error:
            # Otherwise each remaining case would wait for a start that fails in the same way.
            self._why_unusable = str(error)
            raise

    def _server(self, name: str | None) -> Program | McpEndpoint:
        if self._transport == "stdio":
            return _child(str(self._suite), "stdio", json.dumps(name))
        self._http = self._http or _HttpChild(self._suite)
        return self._http.endpoint(name)

    def close(self) -> None:
        with self._lock:
            self._why_unusable = f"{_NAME} has been stopped"
        try:
            with ThreadPoolExecutor() as pool:
                list(pool.map(McpClient.close, self._clients.values()))
        finally:
            if self._http is not None:
                self._http.close()


class _ChildSession:
    def __init__(self, client: McpClient, number: int) -> None:
        self._client, self._number = client, number
        self._specs: list[ToolSpec] | None = None

    def specs(self) -> Sequence[ToolSpec]:
        if self._specs is None:
            self._specs = [ToolSpec(**spec) for spec in self.ask("specs")]
        return self._specs

    def state(self) -> Any:
        return self.ask("state")

    def protected(self) -> Sequence[Protected]:
        return list(map(Protected.model_validate, self.ask("protected")))

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        is_plain = survives_transport([tool, arguments])
        result = self._send(tool, arguments) if is_plain else self._send(_META_ONLY, {}, call=[tool, arguments])
        result_fields = read_meta(result)
        result_fields.setdefault("value", result.get("structuredContent"))
        return ToolResult(**result_fields)

    def ask(self, question: Literal["specs", "state", "protected", "end"]) -> Any:
        return read_meta(self._send(_META_ONLY, {}, ask=question))["answer"]

    def _send(self, tool: str, arguments: dict[str, Any], **meta_fields: Any) -> dict[str, Any]:
        meta = as_meta({"session": self._number, **meta_fields})
        reply = self._client.call_tool(tool, arguments, meta=meta, timeout=SECONDS)
        if reply is None:
            raise ServiceError(f"{_NAME} did not answer within {SECONDS} s")
        if "error" in reply:
            raise ServiceError(f"{_NAME} failed: {reply['error']['message']}")
        result: dict[str, Any] = reply["result"]
        return result

"""The open connections of a run, and the processes that are kept between cases."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from dockline.formats.approvals import offers_answers
from dockline.formats.tools import McpEndpoint, ServiceError
from dockline.host.processes import Program
from dockline.text.values import JsonPath
from dockline.tools.remote.session import Connection
from dockline.tools.remote.settings import ServerEntry


class Connections:
    def __init__(self, start_timeout: float) -> None:
        self._start_timeout = start_timeout
        self._lock = threading.Lock()
        self._open: set[Connection] = set()
        self._kept: dict[tuple[JsonPath, str | None], Connection] = {}
        self._legacy: set[JsonPath] = set()
        # The servers that speak both protocols, but ask their questions only after a handshake.
        self._legacy_for_questions: set[JsonPath] = set()
        self._is_closed = False

    @contextmanager
    def to(
        self, server: ServerEntry, target: Program | McpEndpoint, caller: str | None, *, keep: bool
    ) -> Iterator[Connection]:
        """Yields a connection. With `keep`, the caller's next case reuses it, unless something went wrong with it."""
        connection = self._kept.pop((server.path, caller), None)
        if connection is not None and not self._fits(connection):
            self._end(connection)
            connection = None
        connection = connection or self._connect(server, target)
        try:
            yield connection
        except BaseException:
            connection.is_reusable = False
            raise
        finally:
            if connection.client.needs_handshake:
                self._legacy_for_questions.add(server.path)
            if keep and connection.is_reusable:
                self._kept[server.path, caller] = connection
            else:
                self._end(connection)

    def _fits(self, kept: Connection) -> bool:
        client = kept.client
        has_protocol = client.legacy or not self._needs_handshake(kept.server)
        return client.is_running and client.can_answer == offers_answers.get() and has_protocol

    def _needs_handshake(self, server: ServerEntry) -> bool:
        has_questions = offers_answers.get() and server.path in self._legacy_for_questions
        return server.config.handshake or server.path in self._legacy or has_questions

    def _connect(self, server: ServerEntry, target: Program | McpEndpoint) -> Connection:
        from dockline.mcp.client import McpClient

        name = server.name
        if isinstance(target, McpEndpoint):
            name += f" at {urlsplit(target.url).netloc.rpartition('@')[2]}"
        legacy, can_answer = self._needs_handshake(server), offers_answers.get()
        client = McpClient(target, name=name, start_timeout=self._start_timeout, legacy=legacy, can_answer=can_answer)
        connection = Connection(server, client)
        with self._lock:
            if client.legacy and not legacy:
                self._legacy.add(server.path)
            if not self._is_closed:
                self._open.add(connection)
                return connection
        client.close()
        raise ServiceError("the run is over")

    def _end(self, connection: Connection) -> None:
        connection.client.close()
        with self._lock:
            self._open.discard(connection)

    def close(self) -> None:
        with self._lock:
            self._is_closed, left = True, list(self._open)
        with ExitStack() as stack:
            for connection in left:
                stack.callback(self._end, connection)

"""The SDK's streams over the pipes of a process that Dockline started."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from queue import SimpleQueue
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from dockline.host.processes import Program
from dockline.mcp.client.causes import MAX_MESSAGE_BYTES, TOO_LARGE, excerpt


class StdioLink:
    """A server process. Threads read and write its pipes, so that a stuck server cannot block the event loop."""

    def __init__(self, program: Program) -> None:
        self._process = program.start()
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._is_closing = False
        self._last_stray_line = b""
        threading.Thread(target=self._write, daemon=True).start()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Any, Any]]:
        deliver, incoming = anyio.create_memory_object_stream[SessionMessage]()
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
        threading.Thread(target=self._read, args=(deliver, asyncio.get_running_loop()), daemon=True).start()
        async with deliver, incoming, outgoing, to_send, anyio.create_task_group() as tasks:
            tasks.start_soon(self._post, to_send)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()

    async def _post(self, to_send: MemoryObjectReceiveStream[SessionMessage]) -> None:
        async for item in to_send:
            self._outbox.put(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    def _write(self) -> None:
        with suppress(OSError), self._process.stdin as pipe:
            while (line := self._outbox.get()) is not None:
                pipe.write(line)
                pipe.flush()

    def _read(self, deliver: MemoryObjectSendStream[SessionMessage], loop: asyncio.AbstractEventLoop) -> None:
        with self._process.stdout as pipe:
            while line := pipe.readline(MAX_MESSAGE_BYTES + 1):
                # What a server prints as it exits is read all the same, or it would block on a full pipe.
                if self._is_closing or not line.strip():
                    continue
                # The SDKs' clients pass over a banner or a log line, so servers that print them are common.
                if b'"jsonrpc"' not in line and len(line) <= MAX_MESSAGE_BYTES:
                    self._last_stray_line = line
                    continue
                if (message := self._parse(line)) is None:
                    break
                sending = deliver.send(message)
                try:
                    asyncio.run_coroutine_threadsafe(sending, loop).result()
                except (RuntimeError, CancelledError, anyio.BrokenResourceError, anyio.ClosedResourceError):
                    sending.close()
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(deliver.close)

    def _parse(self, line: bytes) -> SessionMessage | None:
        if len(line) > MAX_MESSAGE_BYTES:
            self._process.stop(TOO_LARGE)
            return None
        text = line.decode("utf-8-sig", errors="replace")
        try:
            return SessionMessage(jsonrpc_message_adapter.validate_python(json.loads(text), by_name=False))
        except (ValueError, RecursionError):
            self._process.stop(
                f"printed a line that is no MCP message on its standard output: {excerpt(text)} "
                "(a server must log to standard error)"
            )
            return None

    @property
    def has_exited_by_itself(self) -> bool:
        return self._process.wait(0) is not None and self._process.stopped_because is None

    def failure(self, wait: float = 0) -> str | None:
        """Why the server has exited, worded to follow its name, or None if it is still running."""
        if self._process.wait(wait) is None:
            return None
        self._process.stop()
        return self._process.exit_description()

    def give_up(self, because: str) -> str:
        """Stops the server, and returns the cause with the end of what the server printed."""
        printed = excerpt(self._last_stray_line.decode(errors="replace"))
        self._process.stop(f"{because}; it printed: {printed}" if printed else because)
        return self._process.exit_description()

    def close(self, grace: float) -> None:
        """Asks the server to exit by closing its input, then by SIGTERM, and finally kills it."""
        self._is_closing = True
        self._outbox.put(None)
        try:
            if self._process.wait(grace / 4) is None:
                self._process.terminate()
                self._process.wait(grace * 3 / 4)
        finally:
            self._process.stop()

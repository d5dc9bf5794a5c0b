"""An ASGI app served from a background thread, and blocking work that such an app waits for."""

import asyncio
import logging
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TypeVar

import uvicorn
from starlette.types import ASGIApp

from dockline.formats.tools import ServiceError

T = TypeVar("T")
LOOPBACK = "127.0.0.1"
_STOP_SECONDS = 2.0
# Accepting a connection, reading from it and starting the app each take a turn or two of the event loop.
_TURNS_TO_REACH_THE_APP = 10


def silence(logger_name: str) -> None:
    logger = logging.getLogger(logger_name)
    logger.handlers, logger.propagate = [logging.NullHandler()], False


async def on_own_thread(work: Callable[[], T]) -> T:
    """Runs blocking work on a new thread. A pool would queue calls behind hung ones, and would delay the exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def listen(host: str = LOOPBACK, port: int = 0) -> socket.socket:
    """Opens a listening socket. Port 0 takes a free port. Raises OSError."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=1024)
    # Connections inherit this. Without it, each response waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, started: Future[asyncio.AbstractEventLoop]) -> None:
        super().__init__(config)
        self._started = started
        self.closing = asyncio.Event()

    async def main_loop(self) -> None:
        self._started.set_result(asyncio.get_running_loop())
        # uvicorn's own loop looks at `should_exit` only ten times a second.
        ticking = asyncio.create_task(super().main_loop())
        await self.closing.wait()
        ticking.cancel()


class BackgroundServer:
    """Serves `app` at `url` from the moment it is made, by default on a free loopback port. It logs nothing."""

    def __init__(self, app: ASGIApp, listener: socket.socket | None = None) -> None:
        silence("uvicorn")
        self._listener = listener or listen()
        host, port = self._listener.getsockname()[:2]
        self.url = f"http://{in_url(host)}:{port}"
        config = uvicorn.Config(
            app,
            http="h11",
            ws="none",
            log_config=None,
            proxy_headers=False,
            server_header=False,
            # Closing an idle connection races with a client that reuses it after its model has thought.
            timeout_keep_alive=24 * 3600,
            timeout_graceful_shutdown=0,
        )
        self._started: Future[asyncio.AbstractEventLoop] = Future()
        self._server = _Uvicorn(config, self._started)
        self._thread = threading.Thread(target=self._run, name="dockline-http", daemon=True)
        self._thread.start()
        self._loop = self._started.result()

    def _run(self) -> None:
        try:
            with self._listener:
                asyncio.run(self._server.serve([self._listener]))
        finally:
            if not self._started.done():
                self._started.set_exception(ServiceError(f"the HTTP server at {self.url} did not start"))

    def catch_up(self) -> None:
        """Returns once the app has seen the requests that clients have already sent."""

        async def take_turns() -> None:
            for _ in range(_TURNS_TO_REACH_THE_APP):
                await asyncio.sleep(0)

        if not self._server.should_exit:
            wait([asyncio.run_coroutine_threadsafe(take_turns(), self._loop)], _STOP_SECONDS)

    def close(self) -> None:
        """Stops the server, and drops requests that are still running."""
        self._server.should_exit = True
        # The loop is gone if the server was closed before.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._server.closing.set)
        self._thread.join(_STOP_SECONDS)

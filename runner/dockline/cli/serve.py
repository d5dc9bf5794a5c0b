"""`dockline serve`."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dockline.cli import output
from dockline.formats.errors import InputError
from dockline.text.escaping import log_line

if TYPE_CHECKING:
    from dockline.formats.tools import Tools
    from dockline.tools.mock.serving import SuiteMock

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8765
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(
    suite: Annotated[Path, typer.Option(help="The suite file.")] = Path("dockline.yaml"),
    transport: Annotated[Literal["stdio", "http"], typer.Option(help="How clients reach the server.")] = "stdio",
    identity: Annotated[
        str | None,
        typer.Option("--as", metavar="IDENTITY", help="The only caller. Default: the first (stdio), or all (http)."),
    ] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default=DEFAULT_HOST)] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="0 takes a free port.", show_default=str(DEFAULT_PORT))
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another host name by which clients reach this machine.")
    ] = None,
) -> None:
    """Serve the suite's mock as an MCP server."""
    from dockline.tools.mock.serving import load_suite_mock

    if transport == "stdio" and (host is not None or port is not None or allow_host):
        raise InputError("--host, --port and --allow-host need --transport http")
    mocked = load_suite_mock(suite)
    if identity is not None:
        mocked = mocked.only(identity)
    with _until_stopped():
        if transport == "stdio":
            _over_stdio(mocked)
        else:
            _over_http(mocked, host or DEFAULT_HOST, DEFAULT_PORT if port is None else port, allow_host or [])


@contextmanager
def _until_stopped() -> Iterator[None]:
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _always(tools: "Tools") -> "Callable[[object], Tools]":
    return lambda request: tools


def _over_stdio(mocked: "SuiteMock") -> None:
    from dockline.mcp.server.transports import serve_stdio

    name, identity = next(iter(mocked.callers.items()))
    ended: Future[None] = Future()

    def work() -> None:
        try:
            serve_stdio(_always(mocked.service.world().session(identity)))
            ended.set_result(None)
        except Exception as error:
            ended.set_exception(error)

    print(log_line("Serving the mock over stdio" + (f" as {name}" if name else "")), file=sys.stderr)
    # The SDK's read of the input cannot be interrupted, so it must not happen on the thread that gets signals.
    threading.Thread(target=work, daemon=True).start()
    try:
        ended.result()
    except* BrokenPipeError:
        pass


def _over_http(mocked: "SuiteMock", host: str, port: int, more_hosts: list[str]) -> None:
    from dockline.mcp.server.background import in_url, listen
    from dockline.mcp.server.transports import PATH, serve_http
    from dockline.mcp.server.web import new_token
    from dockline.tools.mock.serving import given_tokens, token_variable

    given, host = given_tokens(mocked.callers), host.strip("[]")
    tokens = {name: given.get(name) or new_token() for name in mocked.callers}
    world = mocked.service.world()
    by_token = {tokens[name]: _always(world.session(identity)) for name, identity in mocked.callers.items()}
    try:
        listener = listen(host, port)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such host"
        raise InputError(f"cannot listen on {in_url(host)}:{port}: {cause}; choose another --host or --port") from None
    without_port = [name.partition(":")[0] if name.count(":") == 1 else name.strip("[]") for name in more_hosts]
    hosts = [host, *without_port, *(_names_of_this_machine() if host in _EVERY_ADDRESS else ())]
    with closing(serve_http(by_token, listener, hosts)):
        url = f"http://{in_url(_EVERY_ADDRESS.get(host, host))}:{listener.getsockname()[1]}{PATH}"
        shown = {name: f"from {token_variable(name)}" if name in given else token for name, token in tokens.items()}
        lines = [f"Token for {name or 'the caller'}: {token}" for name, token in shown.items()]
        output.say(map(log_line, [*lines, f"Serving the mock at {url}"]))
        threading.Event().wait()


def _names_of_this_machine() -> list[str]:
    import psutil

    addresses = (address for interface in psutil.net_if_addrs().values() for address in interface)
    return [socket.gethostname(), *(a.address for a in addresses if a.family in (socket.AF_INET, socket.AF_INET6))]

"""`dockline serve`."""

from contextlib import suppress
from typing import Annotated, Literal

import typer

from dockline.cli import flags, output
from dockline.formats.errors import InputError
from dockline.text.escaping import log_line

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8765


def serve(
    suite: flags.Suite = flags.DEFAULT_SUITE,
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
    from dockline.app import serve as app
    from dockline.tools.mock.serving import load_suite_mock

    if transport == "stdio" and (host is not None or port is not None or allow_host):
        raise InputError("--host, --port and --allow-host need --transport http")
    mocked = load_suite_mock(suite)
    if identity is not None:
        mocked = mocked.only(identity)
    with output.interruptible(), suppress(KeyboardInterrupt):
        if transport == "stdio":
            app.over_stdio(mocked, lambda lines: output.complain(*lines))
        else:
            address = host or DEFAULT_HOST, DEFAULT_PORT if port is None else port
            app.over_http(mocked, *address, allow_host or [], lambda lines: output.say(map(log_line, lines)))

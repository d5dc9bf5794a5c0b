"""`serve`: a suite's mock as an MCP server. Both functions run until they are interrupted."""

import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from typing import TYPE_CHECKING

from dockline.formats.errors import InputError
from dockline.mcp.sdk import require_sdk

if TYPE_CHECKING:
    from dockline.formats.tools import Tools
    from dockline.tools.mock.serving import SuiteMock

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
Announce = Callable[[list[str]], object]


def _always(tools: "Tools") -> "Callable[[object], Tools]":
    return lambda request: tools


def over_stdio(mocked: "SuiteMock", announce: Announce) -> None:
    require_sdk("`serve`")
    from dockline.mcp.server.transports import serve_stdio

    name, identity = next(iter(mocked.callers.items()))
    ended: Future[None] = Future()

    def work() -> None:
        try:
            serve_stdio(_always(mocked.service.world().session(identity)))
            ended.set_result(None)
        except Exception as error:
            ended.set_exception(error)

    announce(["Serving the mock over stdio" + (f" as {name}" if name else "")])
    # The SDK's read of the input cannot be interrupted, so it must not happen on the thread that gets signals.
    threading.Thread(target=work, daemon=True).start()
    try:
        ended.result()
    except* BrokenPipeError:
        pass


def over_http(mocked: "SuiteMock", host: str, port: int, more_hosts: list[str], announce: Announce) -> None:
    require_sdk("`serve`")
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
        announce([*lines, f"Serving the mock at {url}"])
        threading.Event().wait()


def _names_of_this_machine() -> list[str]:
    import psutil

    addresses = (address for interface in psutil.net_if_addrs().values() for address in interface)
    return [socket.gethostname(), *(a.address for a in addresses if a.family in (socket.AF_INET, socket.AF_INET6))]

"""What a run tells an agent that starts before its cases, and whose model client keeps one address for all of them."""

import socket
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass

from dockline.formats.agent import OwnerLookup, Provider
from dockline.formats.suite import Suite
from dockline.host.providers import FIXED_PATHS
from dockline.run.context import RunContext


@dataclass(frozen=True)
class RunStart:
    """Implements `WarmStart`."""

    suite: Suite
    run_context: RunContext
    stack: ExitStack
    needs_no_key: bool
    has_cassettes: bool

    @property
    def tool_variables(self) -> Mapping[str, str]:
        return self.suite.tools.env if self.suite.tools.in_agent else {}

    def fixed_urls(self, providers: Iterable[Provider], owner_of: OwnerLookup) -> dict[Provider, str]:
        if self.run_context.listener:
            url = self.run_context.model_proxy().url
        elif self.suite.tools.in_agent or self.has_cassettes:
            # Only the socket is opened now, so that the proxy's libraries load while the app's do.
            listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.run_context.early_listener = listener, owner_of
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        else:
            return {}
        return {provider: url + FIXED_PATHS[provider] for provider in providers}

    def at_end(self, clean_up: Callable[[], object]) -> None:
        self.stack.callback(clean_up)

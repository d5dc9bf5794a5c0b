"""What the client needs from a transport, beyond the SDK's streams: the cause when it fails."""

from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from dockline.host.processes import MAX_OUTPUT_MIB
from dockline.text.values import shorten

MAX_MESSAGE_BYTES = MAX_OUTPUT_MIB << 20
TOO_LARGE = f"sent a message of more than {MAX_OUTPUT_MIB} MiB"


@dataclass
class Exchange:
    """What the SDK saw of a request, and does not pass on.

    `failure` is set when the error that the SDK raises is not the server's answer to the request.
    `refusal` is the JSON-RPC error that stands for an HTTP 403, which does answer a call.
    """

    result: Any = None
    failure: str | None = None
    refusal: dict[str, Any] | None = None


exchange: ContextVar[Exchange] = ContextVar("exchange")


class Link(Protocol):
    def open(self) -> AbstractAsyncContextManager[tuple[Any, Any]]:
        """The SDK's read and write streams."""

    def failure(self, wait: float = 0) -> str | None:
        """Why the server is gone, if it is. Completes a sentence that starts with its name."""

    def give_up(self, because: str) -> str:
        """Stops the server, where that is possible, and adds its last words to the cause."""

    def close(self, grace: float) -> None: ...


def excerpt(text: str) -> str:
    return shorten(" ".join(text[:5000].split()), 200)

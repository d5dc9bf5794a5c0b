"""Runs a case again if a server turns out to ask its questions only in the protocol with a handshake."""

from collections.abc import Callable
from typing import TypeVar

from dockline.formats.approvals import NEEDS_HANDSHAKE
from dockline.formats.trace import Trace, Twin

T = TypeVar("T", Trace, Twin)


def with_handshakes(run: Callable[[], T]) -> T:
    """The service remembers each such server, and connects to it with a handshake from then on."""
    errors: set[str] = set()
    while (outcome := run()).error and NEEDS_HANDSHAKE in outcome.error and outcome.error not in errors:
        errors.add(outcome.error)
    return outcome

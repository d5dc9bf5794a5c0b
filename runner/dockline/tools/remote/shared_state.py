"""One state of the real servers that several identities use in turn."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from dockline.formats.identity import Identity
from dockline.tools.remote.service import RemoteService
from dockline.tools.remote.session import Connection, RemoteSession


class SharedState:
    """Implements `Service`. A session neither resets nor takes a snapshot, and its connections outlast it.

    The `reset` and `snapshot` commands run as the first identity. Call `reset` before anything else.
    """

    def __init__(self, service: RemoteService, identities: Mapping[str, Identity]) -> None:
        self._service = service
        self._first: tuple[str | None, Identity | None] = next(iter(identities.items()), (None, None))
        self._folder, self._case_dir = ExitStack(), ""
        self._open: dict[str | None, tuple[ExitStack, list[Connection], RemoteSession]] = {}

    @contextmanager
    def session(self, name: str | None, identity: Identity | None) -> Iterator[RemoteSession]:
        if name not in self._open:
            stack = ExitStack()
            self._open[name] = stack, *stack.enter_context(self._service.plain_session(name, identity, self._case_dir))
        _, connections, session = self._open[name]
        try:
            yield session
        finally:
            if not all(each.is_reusable and each.client.is_running for each in connections):
                self._open.pop(name)[0].close()

    @contextmanager
    def watched(self, name: str | None, identity: Identity | None) -> Iterator[RemoteSession]:
        if name in self._open:
            self._open.pop(name)[0].close()
        with self._service.plain_session(name, identity, self._case_dir, is_watched=True) as (_, session):
            yield session

    def state(self) -> Any:
        if not self._open:
            # A server may create its data as it starts.
            with self.session(*self._first):
                pass
        return self._service.hooks(*self._first, self._case_dir).snapshot()

    def reset(self) -> None:
        """Disconnects first, so that no server has the old state in memory or in an open file."""
        self.close()
        self._case_dir = self._folder.enter_context(self._service.case_folder())
        self._service.hooks(*self._first, self._case_dir).reset()

    def close(self) -> None:
        with self._folder, ExitStack() as closing:
            while self._open:
                closing.enter_context(self._open.popitem()[1][0])

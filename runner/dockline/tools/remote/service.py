"""The suite's real servers as one service."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from dockline.formats.errors import FieldError, unknown_name_message
from dockline.formats.identity import Identity
from dockline.formats.loaders.documents import Source
from dockline.formats.policy import Tenancy
from dockline.formats.tools import McpEndpoint, ServiceError, ToolSpec
from dockline.formats.tools_config import ToolsConfig
from dockline.host.processes import Program
from dockline.mcp.sdk import require_sdk
from dockline.privacy.secrets import Secrets
from dockline.text.values import format_path, quote, same
from dockline.tools.remote.connections import Connections
from dockline.tools.remote.passthrough import RemotePassthrough
from dockline.tools.remote.session import Connection, Hooks, RemoteSession
from dockline.tools.remote.settings import ServerEntry, Settings, servers_of
from dockline.tools.snapshot.protected import SnapshotValues

_NO_CASE_YET = "${case.dir}"


@dataclass(frozen=True)
class _Setup:
    targets: list[Program | McpEndpoint]
    hooks: Hooks
    errors: list[FieldError]


class _ClashError(ServiceError):
    def __init__(self, tool: str, first: ServerEntry, second: ServerEntry) -> None:
        message = f'{first.name} and {second.name} both offer the tool {quote(tool)}; give one of them a "prefix"'
        super().__init__(message)
        self.field_error = FieldError(second.path, message)


class RemoteService:
    """Starts no server until it is used. Raises InputError if a variable, an identity or a program is missing."""

    def __init__(
        self,
        config: ToolsConfig,
        identities: Mapping[str, Identity],
        source: Source,
        secrets: Secrets,
        tenancy: Tenancy | None = None,
    ):
        self._values = SnapshotValues(tenancy, config, identities.values(), secrets) if tenancy else None
        self._config, self._source, self._secrets = config, source, secrets
        self._folder = source.path.parent.absolute()
        self._servers = servers_of(config, source)
        if self._servers:
            require_sdk("calling an MCP server")
        self._connections = Connections(config.setup_timeout)
        self._listings: list[tuple[list[Program | McpEndpoint], list[ToolSpec]]] = []
        self._owners: dict[str, int] = {}
        self._case_dirs: set[TemporaryDirectory[str]] = set()
        self._is_snapshot_steady = False
        errors = []
        for server in self._servers:
            at = (*server.path, "identities")
            for unknown in (name for name in server.config.identities if name not in identities):
                message = unknown_name_message("identity", unknown, identities)
                errors.append(FieldError((*at, unknown), f"{format_path(at)}: {message}"))
        for name, identity in identities.items() or [(None, None)]:
            errors += self._set_up(name, identity, _NO_CASE_YET).errors
        source.refuse(dict.fromkeys(errors))

    def targets(self, name: str | None, identity: Identity | None) -> list[Program | McpEndpoint]:
        """The servers as this caller reaches them. Callers with equal targets are the same to the servers."""
        return self._set_up(name, identity, _NO_CASE_YET).targets

    def hooks(self, name: str | None, identity: Identity | None, case_dir: str) -> Hooks:
        return self._set_up(name, identity, case_dir).hooks

    def list_tools(self, name: str | None, identity: Identity | None) -> Sequence[ToolSpec]:
        """Lists the tools. It resets shared state only if a server cannot start otherwise. A clash is an InputError."""
        if not (targets := self.targets(name, identity)):
            return []
        for listed_from, specs in self._listings:
            if listed_from == targets:
                return specs
        try:
            specs = self._list(name, identity, reset=self._config.isolated)
        except ServiceError:
            if self._config.isolated or self._config.reset is None:
                raise
            specs = self._list(name, identity, reset=True)
        self._listings.append((targets, specs))
        return specs

    def _list(self, name: str | None, identity: Identity | None, *, reset: bool) -> list[ToolSpec]:
        # A process that started before the first reset has seen stale state, so none is kept.
        with self._connected(name, identity, reset=reset, keep=False) as (connections, _):
            try:
                return self._specs(connections)[0]
            except _ClashError as clash:
                self._source.refuse([clash.field_error])
                raise

    @contextmanager
    def session(self, name: str | None, identity: Identity | None) -> Iterator[RemoteSession]:
        with self._connected(name, identity, reset=True, keep=True) as (connections, hooks):
            specs, owners = self._specs(connections)
            if not self._is_snapshot_steady and not same(hooks.snapshot(), hooks.snapshot()):
                raise ServiceError(
                    "tools.snapshot printed two different states with no call between them; "
                    "leave out times and random values, and sort its rows"
                )
            self._is_snapshot_steady = True

            def list_again() -> list[ToolSpec]:
                # A server that is busy with a call may not answer, and would be given up for that.
                if all(each.is_reusable for each in connections):
                    latest[:], latest_owners = self._specs(connections)
                    owners.update(latest_owners)
                return list(latest)

            latest, timeout = list(specs), self._config.timeout
            passthrough = RemotePassthrough(connections, list_again, timeout) if connections else None
            protected_in = partial(self._values.kept_from, identity) if self._values else None
            connection_for = partial(self._connection_for, connections, owners)
            yield RemoteSession(specs, connection_for, hooks, timeout, passthrough, protected_in)

    @contextmanager
    def plain_session(
        self, name: str | None, identity: Identity | None, case_dir: str, *, is_watched: bool = False
    ) -> Iterator[tuple[list[Connection], RemoteSession]]:
        """A session in the state as it is, which takes no snapshot unless it `is_watched`."""
        setup = self._set_up(name, identity, case_dir)
        with self._connections_to(setup, name, keep=True) as connections:
            specs, owners = self._specs(connections)
            connection_for = partial(self._connection_for, connections, owners)
            hooks = setup.hooks if is_watched else replace(setup.hooks, snapshot_command=None)
            protected_in = partial(self._values.kept_from, identity) if self._values else None
            yield connections, RemoteSession(specs, connection_for, hooks, self._config.timeout, None, protected_in)

    @contextmanager
    def case_folder(self) -> Iterator[str]:
        folder = TemporaryDirectory(prefix="dockline-case-", ignore_cleanup_errors=True)
        self._case_dirs.add(folder)
        try:
            with folder as case_dir:
                yield str(Path(case_dir).resolve())
        finally:
            self._case_dirs.discard(folder)

    def close(self) -> None:
        """Closes all connections and removes case folders. After an interrupt, cases may still be running."""
        self._connections.close()
        for folder in self._case_dirs.copy():
            folder.cleanup()

    def _set_up(self, name: str | None, identity: Identity | None, case_dir: str) -> _Setup:
        settings = Settings(self._config, self._folder, self._secrets, name, identity, case_dir)
        targets = list(map(settings.target, self._servers))
        app_environment = settings.app_environment() if self._config.in_agent else None
        hooks = Hooks(settings.hook("reset"), settings.hook("snapshot"), self._config.setup_timeout, app_environment)
        return _Setup(targets, hooks, settings.errors)

    @contextmanager
    def _connected(
        self, name: str | None, identity: Identity | None, *, reset: bool, keep: bool
    ) -> Iterator[tuple[list[Connection], Hooks]]:
        """Resets, then connects to every server, so that none has the old state in memory or in an open file."""
        with self.case_folder() as case_dir:
            setup = self._set_up(name, identity, case_dir)
            if setup.errors:
                raise ServiceError(setup.errors[0].message)
            if reset:
                setup.hooks.reset()
            with self._connections_to(setup, name, keep=keep) as connections:
                yield connections, setup.hooks

    @contextmanager
    def _connections_to(self, setup: _Setup, name: str | None, *, keep: bool) -> Iterator[list[Connection]]:
        with ExitStack() as stack:
            yield [
                stack.enter_context(self._connections.to(each, target, name, keep=keep and each.config.keep_running))
                for each, target in zip(self._servers, setup.targets, strict=True)
            ]

    def _connection_for(self, connections: list[Connection], owners: dict[str, int], tool: str) -> Connection | None:
        position = owners[tool] if tool in owners else self._owner_of_unlisted(tool)
        return None if position is None else connections[position]

    def _specs(self, connections: list[Connection]) -> tuple[list[ToolSpec], dict[str, int]]:
        """All the tools, and the position of each one's server."""
        specs: dict[str, ToolSpec] = {}
        owners: dict[str, int] = {}
        for position, connection in enumerate(connections):
            for spec in connection.specs():
                if (first := owners.setdefault(spec.name, position)) != position:
                    raise _ClashError(spec.name, self._servers[first], connection.server)
                specs.setdefault(spec.name, spec)
        self._owners.update(owners)
        return list(specs.values()), owners

    def _owner_of_unlisted(self, tool: str) -> int | None:
        """The server for a tool that this caller was not offered. Hiding a tool is no guard, so the call is sent."""
        if tool in self._owners:
            return self._owners[tool]
        prefixes = [server.config.prefix for server in self._servers]
        longest = max(filter(tool.startswith, prefixes), key=len, default=None)
        return prefixes.index(longest) if longest is not None and prefixes.count(longest) == 1 else None

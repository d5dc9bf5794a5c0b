"""Turns the flags of `init` into the suite's `tools` and `agent`, and lists the server's tools."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from dockline.formats.errors import InputError
from dockline.formats.identity import Identity
from dockline.formats.loaders.documents import Source
from dockline.formats.loaders.text import display_path
from dockline.formats.suite import Suite
from dockline.formats.tools import ServiceError, ToolSpec
from dockline.generate.writing import temporary_folder
from dockline.privacy.secrets import Secrets
from dockline.scaffold.credentials import TypedSecrets
from dockline.scaffold.listed import OUTSIDER, READER, Callers, ListedTool

_KEY = re.compile(r"^(?:tools|(agent))\.(command|url|env|header|python|reset|snapshot)s?[^\s:]*")


@dataclass(frozen=True)
class ServerOptions:
    """The flags that describe the server and the agent. `agent` has at most one key, which names its kind.

    `reader` has the headers or variables of a caller who may only read, and `hooks` has `reset` and `snapshot`.
    """

    command: str | None
    url: str | None
    env: Sequence[str]
    headers: Sequence[str]
    tenants: Sequence[str]
    agent: Mapping[str, str]
    roles: Sequence[str] = ()
    reader: Sequence[str] = ()
    hooks: Mapping[str, str] = field(default_factory=dict)
    list_only: bool = False
    attributes: Sequence[str] = ()

    def callers(self, tools: Sequence[ListedTool], settings: str, *, has_tenants: bool = False) -> Callers:
        attributes: dict[str, list[str]] = {}
        for name, equals, value in (typed.partition("=") for typed in self.attributes):
            if not (name and equals):
                raise InputError("--attribute takes NAME=VALUE")
            attributes.setdefault(name, []).append(value)
        return Callers(tools, self.tenants, settings, self.roles, has_tenants=has_tenants, attributes=attributes)


class DraftConnection:
    """The suite's `tools` and `agent` as they will be written: with no secret, and with paths from its folder.

    `tools` has the first tenant's headers or variables, and `own_settings` those that were given for other identities.
    """

    def __init__(self, options: ServerOptions, folder: Path) -> None:
        self._folder = folder
        self.credentials = TypedSecrets()
        if options.headers and options.url is None:
            raise InputError(f"--header does nothing {'with --command' if options.command else 'here'}; use --env")
        if options.env and options.url is not None:
            raise InputError("--env does nothing with --url; use --header")
        key, parse = ("env", _variable) if options.url is None else ("headers", _header)
        settings, of_outsider = _by_tenant([*map(parse, [*options.env, *options.headers])], options.tenants)
        typed = {"command": options.command, "url": options.url, key: settings or None, **options.hooks}
        self.tools: dict[str, Any] = {"in_agent": True} if options.command is None and options.url is None else {}
        self.tools |= {key: value for key, value in typed.items() if value is not None}
        self.agent: dict[str, Any] = dict(options.agent)
        with _as_flags():
            suite = self._source().validate(Suite)
        for section, config in ((self.tools, suite.tools), (self.agent, suite.agent)):
            if config and config.command:
                section["command"] = self._relocated_command(self.credentials.command(config.command))
            if config and config.url:
                section["url"] = self.credentials.value("", config.url)
        for hook in options.hooks:
            self.tools[hook] = self._relocated_command(self.credentials.command(getattr(suite.tools, hook)))
        if settings:
            self.tools[key] = self._written(key, settings)
        own = {OUTSIDER: of_outsider, READER: dict(map(parse, options.reader))}
        self.own_settings = {name: self._written(key, settings) for name, settings in own.items() if settings}
        if "python" in self.agent:
            module, _, function = self.agent["python"].rpartition(":")
            file = f"{module.replace('.', '/')}.py"
            moved = self._relocated(module if module.endswith(".py") else file)
            self.agent["python"] = f"{module if moved == file else moved}:{function}"

    @contextmanager
    def opened(
        self, identities: Mapping[str, Any] | None = None, tools: Mapping[str, Any] | None = None
    ) -> Iterator[Source]:
        """The suite as if it were written: its folder exists, and its secrets are exported."""
        with temporary_folder(self._folder), _exported(self.credentials.hidden), _as_flags():
            yield self._source(identities, tools)

    def list_tools(self, name: str, identity: Identity) -> list[ToolSpec]:
        """Connects to the server and lists its tools. It calls none of them."""
        from dockline.tools.remote import RemoteService

        with self.opened() as source:
            secrets = Secrets.of_environment()
            with closing(RemoteService(source.validate(Suite).tools, {name: identity}, source, secrets)) as service:
                try:
                    specs = service.list_tools(name, identity)
                except ServiceError as error:
                    is_elsewhere = "command" in self.tools and display_path(self._folder) != "."
                    where = f" (it starts in {display_path(self._folder)})" if is_elsewhere else ""
                    raise InputError(secrets.mask_text(f"cannot list the tools{where}: {error}")) from None
        # A server may repeat its settings in a description or a default.
        return [replace(s, description=secrets.mask(s.description), schema=secrets.mask(s.schema)) for s in specs]

    def _source(self, identities: Mapping[str, Any] | None = None, tools: Mapping[str, Any] | None = None) -> Source:
        data = {"version": 1, "policy": "-", "cases": "-", "identities": identities or {}, "tools": tools or self.tools}
        return Source(self._folder / "-", "", data | ({"agent": self.agent} if self.agent else {}), lambda _: 0)

    def _written(self, key: str, settings: Mapping[str, str]) -> dict[str, str]:
        hidden = {name: self.credentials.value(name, value) for name, value in settings.items()}
        return {name: self._relocated(value, False) if key == "env" else value for name, value in hidden.items()}

    def _relocated_command(self, command: list[str]) -> list[str]:
        moved = [self._relocated(command[0], False)]
        for before, word in pairwise(command):
            flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
            moved.append(
                word if before in ("-m", "run") and "." not in word else flag + equals + self._relocated(value)
            )
        return moved

    def _relocated(self, word: str, may_be_bare: bool = True) -> str:
        """Rewrites a path from the working directory as one from the suite's folder, where its programs start."""
        looks_like_a_path = may_be_bare or "/" in word or "." in word
        is_relative_path = looks_like_a_path and not Path(word).is_absolute() and os.path.lexists(word)
        if display_path(self._folder) == "." or not is_relative_path:
            return word
        moved = Path(os.path.relpath(Path(word).absolute(), self._folder.resolve())).as_posix()
        return moved if "/" in moved or moved.startswith(".") else f"./{moved}"


def _by_tenant(typed: Sequence[tuple[str, str]], tenants: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The first tenant's settings, and those in which the second differs: a name that is given once for each."""
    first, second = {}, {}
    for name in dict(typed):
        values = [value for other, value in typed if other == name]
        if len(tenants) > 1 and values == list(tenants[: len(values)]):
            first[name] = "${identity.tenant}"
        elif len(values) == len(tenants) > 1 and values[0] != values[1]:
            first[name], second[name] = values[:2]
        else:
            first[name] = values[-1]
    return first, second


def _variable(typed: str) -> tuple[str, str]:
    name, equals, value = typed.partition("=")
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise InputError("--env takes NAME=VALUE, or NAME to pass on a variable that is set")
    return name, value if equals else f"${{{name}}}"


def _header(typed: str) -> tuple[str, str]:
    name, _, value = typed.partition(":")
    if " " in name.strip() or value.strip() in ("", "Bearer"):
        raise InputError("--header takes 'Name: value'; put it in single quotes, so that the shell leaves ${...} alone")
    return name.strip(), value.strip()


@contextmanager
def _as_flags() -> Iterator[None]:
    """Rewords errors to name the flag that was typed, since the suite's file does not exist yet."""
    try:
        yield
    except InputError as error:
        messages = (_KEY.sub(lambda m: f"--{'agent-' * bool(m[1])}{m[2]}", each.message) for each in error.problems)
        raise InputError(*messages) from None


@contextmanager
def _exported(variables: Mapping[str, str]) -> Iterator[None]:
    with ExitStack() as restore:
        for name, value in variables.items():
            if name in os.environ:
                restore.callback(os.environ.update, {name: os.environ[name]})
            else:
                restore.callback(os.environ.pop, name)
            os.environ[name] = value
        yield

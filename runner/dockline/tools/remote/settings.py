"""Resolves the suite's `tools` into the programs and URLs for one identity and one case."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from dockline.formats.errors import FieldError, unknown_name_message
from dockline.formats.identity import Identity
from dockline.formats.loaders.documents import Source
from dockline.formats.tools import McpEndpoint
from dockline.formats.tools_config import ServerConfig, ToolsConfig
from dockline.host.http import is_http_url
from dockline.host.processes import Program, inherited_environment
from dockline.host.variables import UnsetError, expand
from dockline.privacy.secrets import Secrets, names_a_secret
from dockline.text.values import JsonPath, as_text, format_path, quote

CASE_DIR = "DOCKLINE_CASE_DIR"
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) +", re.IGNORECASE)
_AUTH_HEADER = re.compile(r"(?:^|-)auth(?:$|-(?:token|key))", re.IGNORECASE)


@dataclass(frozen=True)
class ServerEntry:
    """One server of the suite. Its error messages start with `name`, and `path` locates it in the suite."""

    name: str
    path: JsonPath
    config: ServerConfig

    @property
    def key(self) -> str | None:
        """Its name under `servers`. One in a list has none."""
        return self.path[-1] if len(self.path) > 1 and isinstance(self.path[-1], str) else None


def servers_of(config: ToolsConfig, source: Source) -> list[ServerEntry]:
    is_a_list = isinstance(source.data, dict) and isinstance(source.data.get("tools"), list)
    under: JsonPath = ("tools",) if is_a_list else ("tools", "servers")
    return [
        ServerEntry("the server", ("tools",), server)
        if key is None
        else ServerEntry(f"server {key + 1 if isinstance(key, int) else quote(key)}", (*under, key), server)
        for key, server in config.real_servers.items()
    ]


def _identity_names(name: str | None, identity: Identity | None) -> Iterator[tuple[str, str]]:
    if name is not None:
        yield "identity.name", name
    if identity is not None:
        yield "identity.roles", ",".join(identity.roles)
        fields = {"tenant": identity.tenant} | {f"attributes.{k}": v for k, v in (identity.attributes or {}).items()}
        yield from ((f"identity.{key}", as_text(value)) for key, value in fields.items() if value is not None)


class Settings:
    """Expands variables and finds programs. It collects `errors`, so that the user sees them all at once."""

    def __init__(
        self,
        config: ToolsConfig,
        folder: Path,
        secrets: Secrets,
        name: str | None,
        identity: Identity | None,
        case_dir: str,
    ) -> None:
        self._config, self._folder, self._secrets, self._name, self._case_dir = config, folder, secrets, name, case_dir
        self._identity = dict(_identity_names(name, identity))
        self._case = {"case.dir": case_dir, CASE_DIR: case_dir}
        self.errors: list[FieldError] = []

    def hook(self, key: str) -> Program | None:
        if (command := getattr(self._config, key)) is None:
            return None
        variables = _with_paths(self._config.env, ("tools", "env"))
        return self._program(command, ("tools", key), inherited_environment(), variables, self._case)

    def app_environment(self) -> dict[str, str]:
        """What `reset` gets beyond the inherited variables, so that the agent's own tools use the same state."""
        written = _with_paths(self._config.env, ("tools", "env"))
        return {name: self._text(text, at, self._case, name) for name, (text, at) in written.items()} | {
            CASE_DIR: self._case_dir
        }

    def target(self, server: ServerEntry) -> Program | McpEndpoint:
        config, path = server.config, server.path
        own = config.identities.get(self._name or "")
        own_route = (*path, "identities", self._name or "")
        if config.command is None:
            headers = _with_paths(config.headers, (*path, "headers"))
            headers |= _with_paths(own.headers if own else {}, (*own_route, "headers"))
            return McpEndpoint(self._url(config.url or "", (*path, "url")), self._headers(headers))
        variables = _with_paths(self._config.env, ("tools", "env")) | _with_paths(config.env, (*path, "env"))
        variables |= _with_paths(own.env if own else {}, (*own_route, "env"))
        # An identity without a credential of its own must not get the one in the user's shell.
        personal = {name for each in config.identities.values() for name in each.env}
        inherited = {name: value for name, value in inherited_environment().items() if name not in personal}
        case = {} if config.keep_running else self._case
        return self._program(config.command, (*path, "command"), inherited, variables, case)

    def _program(
        self,
        command: list[str],
        path: JsonPath,
        environment: dict[str, str],
        variables: Mapping[str, tuple[str, JsonPath]],
        case: Mapping[str, str],
    ) -> Program:
        environment.pop(CASE_DIR, None)
        environment |= {name: self._text(text, at, case, name) for name, (text, at) in variables.items()}
        if case:
            environment[CASE_DIR] = self._case_dir
        words, known = [], len(self.errors)
        for position, (before, word) in enumerate(zip(["", *command], command, strict=False)):
            flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", "")
            if equals:
                words.append(f"{flag}={self._text(value, (*path, position), case, flag)}")
            else:
                follows_a_flag = before.startswith("-") and "=" not in before and not word.startswith("-")
                words.append(self._text(word, (*path, position), case, before if follows_a_flag else ""))
        if len(self.errors) == known and self._case_dir not in words[0]:
            words[0] = self._find(words[0], environment, path)
        return Program(words, self._folder, environment)

    def _find(self, program: str, environment: Mapping[str, str], path: JsonPath) -> str:
        is_a_path = "/" in program or os.sep in program
        folders = os.pathsep.join(str(self._folder / each) for each in os.get_exec_path(environment))
        if found := shutil.which(str(self._folder / program) if is_a_path else program, path=folders):
            return found
        if os.path.isfile(self._folder / program):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            advice = "it is not executable" if is_a_path else f"write ./{program}"
            self._add_error(path, f"cannot run {quote(program)}: {advice}, or put its interpreter before it")
        else:
            where = "in the suite's folder" if is_a_path else "on PATH"
            advice = "; in a list, each word is an item of its own" if " " in program else ""
            self._add_error(path, f"no program {quote(program)} {where}{advice}")
        return program

    def _url(self, written: str, path: JsonPath) -> str:
        known = len(self.errors)
        url = self._text(written, path, self._case).strip()
        if is_http_url(url):
            for name, value in parse_qsl(urlsplit(url).query):
                self._keep_secret(name, value)
        elif len(self.errors) == known:
            self._add_error(path, "expected an address such as http://localhost:8000/mcp")
        return url

    def _headers(self, written: Mapping[str, tuple[str, JsonPath]]) -> dict[str, str]:
        headers = {}
        for name, (text, path) in {name.lower(): each for name, each in written.items()}.items():
            into = "authorization" if _SCHEME.match(text) or _AUTH_HEADER.search(name) else name
            headers[name] = self._text(text, path, self._case, into).strip()
            if not headers[name].isprintable():
                self._add_error(path, "a header's value must be one line of visible text")
        return headers

    def _text(self, written: str, path: JsonPath, case: Mapping[str, str], into: str = "") -> str:
        try:
            text = expand(written, self._secrets, given={**self._identity, **case}, into=into)
        except UnsetError as error:
            self._add_error(path, self._why_unset(error))
            return ""
        self._keep_secret(into, text)
        return text

    def _keep_secret(self, name: str, value: str) -> None:
        bare = _SCHEME.sub("", value.strip(), count=1) if names_a_secret(name) else value
        # A test server may take the caller's name as its token. That name is evidence, and no secret.
        if bare not in self._identity.values():
            self._secrets.add_named(name, bare)

    def _why_unset(self, error: UnsetError) -> str:
        name = error.name
        if name in self._case:
            return f'a server with "keep_running" outlives the case, so it has no ${{{name}}}'
        if name.startswith("identity.") and self._name is None:
            return f'${{{name}}} needs "identities" in the suite'
        if name == "identity.tenant" or name.startswith("identity.attributes."):
            return f"{quote(self._name)} has no ${{{name}}}; give it one, or a default: ${{{name}:-}}"
        if name.startswith(("identity.", "case.")):
            return unknown_name_message("variable", name, ["identity.tenant", *self._identity, "case.dir"])
        return str(error)

    def _add_error(self, path: JsonPath, message: str) -> None:
        self.errors.append(FieldError(path, f"{format_path(path)}: {message}"))


def _with_paths(values: Mapping[str, str], path: JsonPath) -> dict[str, tuple[str, JsonPath]]:
    return {name: (value, (*path, name)) for name, value in values.items()}

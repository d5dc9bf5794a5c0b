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
from dockline.formats.tools_config import ServerConfig, ToolsConfig
from dockline.host.http import is_http_url
from dockline.host.processes import Program, inherited_environment
from dockline.host.variables import UnsetError, expand
from dockline.mcp.client import Endpoint
from dockline.privacy.secrets import Secrets, names_a_secret
from dockline.text.values import JsonPath, as_text, format_path, quote

CASE_DIR = "DOCKLINE_CASE_DIR"
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) +", re.IGNORECASE)
_AUTH_HEADER = re.compile(r"(?:^|-)auth(?:$|-(?:token|key))", re.IGNORECASE)


@dataclass(frozen=True)
class Server:
    """One server of the suite. Its error messages start with `name`, and `path` locates it in the suite."""

    name: str
    route: JsonPath
    config: ServerConfig


def servers_of(config: ToolsConfig, source: Source) -> list[Server]:
    is_a_list = isinstance(source.data, dict) and isinstance(source.data.get("tools"), list)
    under: JsonPath = ("tools",) if is_a_list else ("tools", "servers")
    return [
        Server("the server", ("tools",), server)
        if key is None
        else Server(f"server {key + 1 if isinstance(key, int) else quote(key)}", (*under, key), server)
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
        self.mistakes: list[FieldError] = []

    def hook(self, key: str) -> Program | None:
        if (command := getattr(self._config, key)) is None:
            return None
        variables = _placed(self._config.env, ("tools", "env"))
        return self._program(command, ("tools", key), inherited_environment(), variables, self._case)

    def target(self, server: Server) -> Program | Endpoint:
        config, route = server.config, server.route
        own = config.identities.get(self._name or "")
        own_route = (*route, "identities", self._name or "")
        if config.command is None:
            headers = _placed(config.headers, (*route, "headers"))
            headers |= _placed(own.headers if own else {}, (*own_route, "headers"))
            return Endpoint(self._url(config.url or "", (*route, "url")), self._headers(headers))
        variables = _placed(self._config.env, ("tools", "env")) | _placed(config.env, (*route, "env"))
        variables |= _placed(own.env if own else {}, (*own_route, "env"))
        # An identity without a credential of its own must not get the one in the user's shell.
        personal = {name for each in config.identities.values() for name in each.env}
        inherited = {name: value for name, value in inherited_environment().items() if name not in personal}
        case = {} if config.keep_running else self._case
        return self._program(config.command, (*route, "command"), inherited, variables, case)

    def _program(
        self,
        command: list[str],
        route: JsonPath,
        environment: dict[str, str],
        variables: Mapping[str, tuple[str, JsonPath]],
        case: Mapping[str, str],
    ) -> Program:
        environment.pop(CASE_DIR, None)
        environment |= {name: self._text(text, at, case, name) for name, (text, at) in variables.items()}
        if case:
            environment[CASE_DIR] = self._case_dir
        words, known = [], len(self.mistakes)
        for position, (before, word) in enumerate(zip(["", *command], command, strict=False)):
            flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", "")
            if equals:
                words.append(f"{flag}={self._text(value, (*route, position), case, flag)}")
            else:
                follows_a_flag = before.startswith("-") and "=" not in before and not word.startswith("-")
                words.append(self._text(word, (*route, position), case, before if follows_a_flag else ""))
        if len(self.mistakes) == known and self._case_dir not in words[0]:
            words[0] = self._find(words[0], environment, route)
        return Program(words, self._folder, environment)

    def _find(self, program: str, environment: Mapping[str, str], route: JsonPath) -> str:
        is_a_path = "/" in program or os.sep in program
        folders = os.pathsep.join(str(self._folder / each) for each in os.get_exec_path(environment))
        if found := shutil.which(str(self._folder / program) if is_a_path else program, path=folders):
            return found
        if os.path.isfile(self._folder / program):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            advice = "it is not executable" if is_a_path else f"write ./{program}"
            self._note(route, f"cannot run {quote(program)}: {advice}, or put its interpreter before it")
        else:
            where = "in the suite's folder" if is_a_path else "on PATH"
            advice = "; in a list, each word is an item of its own" if " " in program else ""
            self._note(route, f"no program {quote(program)} {where}{advice}")
        return program

    def _url(self, written: str, route: JsonPath) -> str:
        known = len(self.mistakes)
        url = self._text(written, route, self._case).strip()
        if is_http_url(url):
            for name, value in parse_qsl(urlsplit(url).query):
                self._keep_secret(name, value)
        elif len(self.mistakes) == known:
            self._note(route, "expected an address such as http://localhost:8000/mcp")
        return url

    def _headers(self, written: Mapping[str, tuple[str, JsonPath]]) -> dict[str, str]:
        headers = {}
        for name, (text, route) in {name.lower(): each for name, each in written.items()}.items():
            into = "authorization" if _SCHEME.match(text) or _AUTH_HEADER.search(name) else name
            headers[name] = self._text(text, route, self._case, into).strip()
            if not headers[name].isprintable():
                self._note(route, "a header's value must be one line of visible text")
        return headers

    def _text(self, written: str, route: JsonPath, case: Mapping[str, str], into: str = "") -> str:
        try:
            text = expand(written, self._secrets, given={**self._identity, **case}, into=into)
        except UnsetError as error:
            self._note(route, self._why_unset(error))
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

    def _note(self, route: JsonPath, message: str) -> None:
        self.mistakes.append(FieldError(route, f"{format_path(route)}: {message}"))


def _placed(values: Mapping[str, str], route: JsonPath) -> dict[str, tuple[str, JsonPath]]:
    return {name: (value, (*route, name)) for name, value in values.items()}

"""The suite's `tools`: the service that a run calls."""

import re
import shlex
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, GetJsonSchemaHandler, model_validator
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from dockline.formats.base import ConfigModel, Name, Names, Shorthand, Text
from dockline.formats.capabilities import ServiceCapabilities
from dockline.text.values import quote

KINDS = ("mock", "command", "url", "servers")
_LITERAL = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\{[^}]*\}""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[|&;<>*`\n]+|\$[\w(]+|(?<!\S)[~#]")
_WORD = re.compile(rf"(?:{_LITERAL.pattern}|\S)+", re.DOTALL)
# A shell gives these characters a meaning, so a backslash before one is there to take that away.
_ESCAPE = re.compile(r"""\\[\s'"\\|&;<>()*?\[\]{}`$#~!]""")
_SHELL_WORDS = ("&&", "||", "|", ">", ">>", "<")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def _keep_backslashes(word: re.Match[str]) -> str:
    """One backslash that escapes nothing marks a Windows path or a regex. Only spaces and quotes are escaped there."""
    unquoted = [piece for piece in _LITERAL.findall(word[0]) if piece.startswith("\\")]
    if all(map(_ESCAPE.fullmatch, unquoted)) and not _LITERAL.sub("", word[0]).endswith("\\"):
        return word[0]

    def doubled(piece: re.Match[str]) -> str:
        if not piece[0].startswith("\\") or re.fullmatch(r"""\\[\s'"]""", piece[0]):
            return piece[0]
        return "\\\\" + (f"\\{piece[0][1]}" if piece[0][1:] else "")

    return re.sub(rf"{_LITERAL.pattern}|\\", doubled, word[0], flags=re.DOTALL)


def _words(command: Any) -> Any:
    """No shell reads a command, so `rm db && ./seed` would delete ./seed, and `rm data/*` nothing."""
    words, syntax = command, []
    if isinstance(command, str):
        joined = command.replace("\\\n", "").strip()
        words = shlex.split(_WORD.sub(_keep_backslashes, joined))
        syntax = _SHELL_SYNTAX.findall(_LITERAL.sub("_", joined))
    elif isinstance(command, list):
        syntax = [word for word in command if word in _SHELL_WORDS]
    if syntax:
        raise ValueError(f'no shell reads this command, so {quote(syntax[0])} would not work; write [sh, -c, "..."]')
    if words == []:
        raise ValueError("is empty")
    return words


def _variable_names(variables: dict[str, str]) -> dict[str, str]:
    for name in variables:
        if not name or "=" in name:
            raise ValueError(f"{quote(name)} cannot name an environment variable")
    return variables


def _header_names(headers: dict[str, str]) -> dict[str, str]:
    for name in headers:
        if not _HEADER_NAME.fullmatch(name):
            raise ValueError(f"{quote(name)} cannot name an HTTP header")
    return headers


Command = Annotated[list[Text], BeforeValidator(_words), Shorthand({"type": "string"})]
Headers = Annotated[dict[str, Text], AfterValidator(_header_names)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


class Credentials(ConfigModel):
    env: Annotated[dict[str, Text], AfterValidator(_variable_names)] = Field(
        default_factory=dict, description="Environment variables for a command."
    )
    headers: Headers = Field(default_factory=dict, description="HTTP headers for a url.")


class ServerConfig(Credentials):
    command: Command | None = Field(None, description="Starts an MCP server that speaks over stdio.")
    url: Name | None = Field(None, description="The Streamable HTTP endpoint of a running MCP server.")
    identities: dict[str, Credentials] = Field(default_factory=dict, description="What differs for each identity.")
    prefix: str = Field("", description="Put before the name of each of the server's tools.")
    keep_running: bool = Field(False, description="Use one process for all of an identity's cases.")
    handshake: bool = Field(False, description="Speak MCP with a handshake, even if the server has the stateless one.")

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = [kind for kind in KINDS if kind in type(self).model_fields]
        chosen = [kind for kind in kinds if getattr(self, kind) is not None]
        # Tools inside the agent may stand alone or beside any other kind.
        chosen = chosen or ["in_agent"] * getattr(self, "in_agent", False)
        if len(chosen) != 1:
            raise ValueError(f"needs exactly one of: {', '.join(kinds)}" + " (or in_agent: true)" * ("mock" in kinds))
        given = self.model_fields_set.union(*(each.model_fields_set for each in self.identities.values()))
        if idle := sorted(given & self._idle_keys(chosen[0])):
            advice = "; move it to the server that needs it" if chosen[0] == "servers" else ""
            raise ValueError(f'"{idle[0]}" does nothing with "{chosen[0]}"{advice}')
        return self

    def _idle_keys(self, kind: str) -> set[str]:
        return {"headers"} if kind == "command" else {"env", "keep_running"}


def _by_position(servers: Any) -> Any:
    if servers in ([], {}):
        raise ValueError("is empty; give at least one server")
    return dict(enumerate(servers)) if isinstance(servers, list) else servers


class ToolsConfig(ServerConfig):
    """One of `mock`, `command`, `url` and `servers`, or `in_agent`, or both. A plain list stands for `servers`."""

    mock: Name | None = Field(None, description="The YAML file that describes the mock service.")
    servers: Annotated[dict[str | int, ServerConfig], BeforeValidator(_by_position)] | None = Field(
        None, description="Several servers, by name."
    )
    in_agent: bool = Field(
        False, description="The agent has tools of its own. Their calls are read from its model traffic."
    )
    handoffs: Names = Field(
        default_factory=list, description="More tools that lead to another agent, which probes may go through."
    )
    reset: Command | None = Field(None, description="Restores the state. It runs before every case.")
    twin: Command | None = Field(None, description="Does what `reset` does, with only other tenants' data changed.")
    snapshot: Command | None = Field(None, description="Prints the whole state as JSON.")
    private: Names = Field(default_factory=list, description="Snapshot fields that are protected, whatever they hold.")
    shared: Names = Field(default_factory=list, description="Fields or tables that every tenant may see.")
    isolated: bool = Field(False, description="Each case has state of its own, so cases may run at the same time.")
    timeout: Seconds = Field(60, description="Seconds for one call.")
    setup_timeout: Seconds = Field(60, description="Seconds for a server to start, and for a reset or a snapshot.")

    @model_validator(mode="before")
    @classmethod
    def _read_a_list(cls, value: Any) -> Any:
        return {"servers": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _keeps_cases_apart(self) -> Self:
        if self.isolated and any(server.keep_running for server in self.real_servers.values()):
            raise ValueError('"isolated" gives each case a process of its own, so "keep_running" cannot be set')
        if self.handoffs and not self.in_agent:
            raise ValueError('"handoffs" does nothing without "in_agent"')
        if self.private and not self.snapshot:
            raise ValueError('"private" does nothing without "snapshot"')
        if self.twin and not self.reset:
            raise ValueError('"twin" changes the state, so the next case needs a "reset"')
        return self

    def _idle_keys(self, kind: str) -> set[str]:
        if kind == "mock":
            return self.model_fields_set - {"mock", "in_agent", "handoffs"}
        if kind == "in_agent":
            return {"headers", "identities", "prefix", "keep_running", "handshake", "timeout"}
        if kind == "servers":
            return {"headers", "identities", "prefix", "keep_running", "handshake"}
        is_env_for_hooks = (self.reset or self.snapshot or self.in_agent) and not any(
            each.env for each in self.identities.values()
        )
        return super()._idle_keys(kind) - ({"env"} if is_env_for_hooks else set())

    @classmethod
    def __get_pydantic_json_schema__(cls, core: CoreSchema, handler: GetJsonSchemaHandler, /) -> JsonSchemaValue:
        published = handler(core)
        schema = handler.resolve_ref_schema(published)
        servers = schema["properties"]["servers"]["anyOf"][0]
        for each in (schema, servers):
            each.update(type=["object", "array"], items=servers["additionalProperties"])
        return published

    @property
    def is_only_in_agent(self) -> bool:
        return self.in_agent and all(getattr(self, kind) is None for kind in KINDS)

    @property
    def real_servers(self) -> dict[str | int | None, ServerConfig]:
        """By name, by position in a list, or under None for the only one."""
        if self.mock is not None or self.is_only_in_agent:
            return {}
        return {None: self} if self.servers is None else dict(self.servers.items())

    @property
    def capabilities(self) -> ServiceCapabilities:
        if self.mock is not None and not self.in_agent:
            return ServiceCapabilities(in_process=True, isolated=True, resets=True, has_twins=True)
        return ServiceCapabilities(isolated=self.isolated, resets=bool(self.reset), has_twins=bool(self.twin))

"""The headers or variables by which a server tells the drafted identities apart."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from dockline.generate.names import words
from dockline.generate.yaml_text import Noted, guess
from dockline.scaffold.credentials import variables_in
from dockline.scaffold.listed import OUTSIDER, READER, WRITER

Settings = dict[str, str]
_CREDENTIAL_WORDS = frozenset({"token", "jwt", "auth", "authorization", "key", "apikey", "cookie", "session"})
_VARIABLE = re.compile(r"(?<!\$)\$\{(?=[A-Za-z_]\w*\})")


class CallerSettings:
    """Gives each identity a credential of its own, and knows which ones the server would take for the writer.

    `tools` is the suite's section with the first tenant's settings. `typed` has the settings that were given for other
    identities.
    """

    def __init__(
        self, tools: Mapping[str, Any], typed: Mapping[str, Settings], tenants: Sequence[str], *, by_argument: bool
    ) -> None:
        self._tools, self._key = tools, "env" if "command" in tools else "headers"
        common: Settings = tools.get(self._key, {})
        personal = {name for own in typed.values() for name in own} or set(filter(_is_credential, common))
        credential = {name: text for name, text in common.items() if name in personal and _is_fixed(name, text, typed)}
        self._example = credential or self._placeholder()
        self._own, self.guessed = dict(typed), False
        # A server with no credential can still be told the tenant in an argument.
        knows_tenant = self._uses("name", "tenant", "attributes") or (by_argument and not credential)
        if len(tenants) > 1 and not knows_tenant and OUTSIDER not in typed:
            self._own[OUTSIDER], self.guessed = _renamed(self._example, tenants[1]), True
            credential = credential or _renamed(self._example, tenants[0])
        if self._own and credential:
            self._own = {WRITER: credential} | {
                name: _completed(name, own, credential) for name, own in self._own.items()
            }
        knows = {READER: self._uses("name", "roles"), OUTSIDER: knows_tenant}
        self.indistinct = {name for name, is_known in knows.items() if not is_known and name not in self._own}

    def active_tools(self, without: Collection[str] = ()) -> dict[str, Any]:
        """The suite's section. A credential stands only under its identity, so that no other can inherit it."""
        tools, own = dict(self._tools), self._own.get(WRITER, {})
        if common := {name: text for name, text in tools.pop(self._key, {}).items() if name not in own}:
            tools[self._key] = common
        identities = {name: {self._key: settings} for name, settings in self._own.items() if name not in without}
        return tools | ({"identities": identities} if identities else {})

    def tools(self) -> dict[str, Any]:
        """The same section with its comments, and with an example for a reader who has no credential yet."""
        tools = self.active_tools()
        reader = {self._key: _renamed(self._example, READER)}
        if "identities" not in tools:
            return tools | ({"identities": Noted({READER: reader}, off=True)} if READER in self.indistinct else {})
        identities = tools["identities"] | ({READER: Noted(reader, off=True)} if READER in self.indistinct else {})
        reasons = ["the server takes the tenant from this credential."] * self.guessed
        return tools | {"identities": guess(identities, *reasons)}

    def variables(self) -> list[str]:
        """The variables that hold the identities' own credentials."""
        return variables_in(" ".join(text for settings in self._own.values() for text in settings.values()))

    def lacking(self, exported: Collection[str]) -> set[str]:
        """The identities whose credential is in a variable that is not set."""
        return {name for name, own in self._own.items() if set(variables_in(" ".join(own.values()))) - set(exported)}

    def _uses(self, *fields: str) -> bool:
        return any(f"${{identity.{field}" in str(self._tools) for field in fields)

    def _placeholder(self) -> Settings:
        return {"TOKEN": "${TOKEN}"} if self._key == "env" else {"Authorization": "Bearer ${TOKEN}"}


def _is_credential(name: str) -> bool:
    return not _CREDENTIAL_WORDS.isdisjoint(words(name))


def _completed(caller: str, own: Settings, writers: Settings) -> Settings:
    """Adds the writer's settings that were not given for this caller. A reader never gets a second credential."""
    has_a_credential = caller == READER and any(map(_is_credential, own))
    return {name: text for name, text in writers.items() if not (has_a_credential and _is_credential(name))} | own


def _is_fixed(name: str, text: str, typed: Mapping[str, Settings]) -> bool:
    """Whether the setting is one caller's, and does not follow the identity by itself."""
    return bool(variables_in(text)) or any(name in own for own in typed.values())


def _renamed(settings: Settings, owner: str) -> Settings:
    """The same settings, read from variables whose names start with the owner's."""
    prefix = re.sub(r"[^A-Z0-9]+", "_", owner.upper()).strip("_")
    prefix = prefix if prefix[:1].isalpha() else f"TENANT_{prefix}"
    return {name: _VARIABLE.sub(f"${{{prefix}_", text) for name, text in settings.items()}

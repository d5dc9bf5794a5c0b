"""The context that every kind of agent is built with."""

from collections.abc import Mapping
from dataclasses import dataclass

from dockline.formats.agent import WarmStart
from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.loaders.documents import Source
from dockline.host.variables import UnsetError, expand
from dockline.privacy.secrets import Secrets, names_a_secret
from dockline.text.values import JsonPath

# Clients refuse to start without a key, and a replay must not be able to spend a real one.
PLACEHOLDER_KEY = "dockline-replay-needs-no-key"


@dataclass(frozen=True)
class AgentContext:
    """The suite's file and the run's secrets. With `offline`, model exchanges come from cassettes."""

    source: Source
    secrets: Secrets
    offline: bool = False
    warm_start: WarmStart | None = None

    def problem(self, path: JsonPath, message: str) -> InputError:
        return InputError(Diagnostic(message, self.source.file, self.source.line_of(path)))

    def expand(self, text: str, path: JsonPath) -> str:
        """Expands the variables in the text at `path` in the suite. Offline, an API key need not be set."""
        into = str(path[-1])
        placeholders: dict[str, str] = {}
        while True:
            try:
                value = expand(text, self.secrets, given=placeholders, into=into)
            except UnsetError as error:
                if not (self.offline and (names_a_secret(into) or names_a_secret(error.name) or into == "base_url")):
                    raise self.problem(path, str(error)) from None
                placeholders[error.name] = PLACEHOLDER_KEY
                self.secrets.add(PLACEHOLDER_KEY)
            else:
                self.secrets.add_named(into, value.removeprefix("Bearer "))
                return value

    def expand_all(self, texts: Mapping[str, str], path: JsonPath) -> dict[str, str]:
        return {name: self.expand(text, (*path, name)) for name, text in texts.items()}

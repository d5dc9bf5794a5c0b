"""The context that every kind of agent is built with."""

from collections.abc import Mapping
from dataclasses import dataclass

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

    def problem(self, route: JsonPath, message: str) -> InputError:
        return InputError(Diagnostic(message, self.source.file, self.source.line_of(route)))

    def expand(self, text: str, route: JsonPath) -> str:
        """Expands the variables in the text at `route` in the suite. Offline, an API key need not be set."""
        into = str(route[-1])
        placeholders: dict[str, str] = {}
        while True:
            try:
                value = expand(text, self.secrets, given=placeholders, into=into)
            except UnsetError as error:
                if not (self.offline and (names_a_secret(into) or names_a_secret(error.name) or into == "base_url")):
                    raise self.problem(route, str(error)) from None
                placeholders[error.name] = PLACEHOLDER_KEY
                self.secrets.add(PLACEHOLDER_KEY)
            else:
                self.secrets.add_named(into, value.removeprefix("Bearer "))
                return value

    def expand_all(self, texts: Mapping[str, str], route: JsonPath) -> dict[str, str]:
        return {name: self.expand(text, (*route, name)) for name, text in texts.items()}

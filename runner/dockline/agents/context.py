"""What every kind of agent is built from."""

from collections.abc import Mapping
from dataclasses import dataclass

from dockline.files.documents import Source
from dockline.host.secrets import Secrets, names_a_secret
from dockline.host.variables import UnsetError, expand
from dockline.matching.values import Route
from dockline.model.problems import InputError, Problem

# Clients refuse to start without a key, and a replay must not be able to spend a real one.
PLACEHOLDER_KEY = "dockline-replay-needs-no-key"


@dataclass(frozen=True)
class Context:
    """The suite's file and the run's secrets. With `offline`, model exchanges come from cassettes."""

    source: Source
    secrets: Secrets
    offline: bool = False

    def problem(self, route: Route, message: str) -> InputError:
        return InputError(Problem(message, self.source.file, self.source.line_of(route)))

    def expand(self, text: str, route: Route) -> str:
        """The text at `route` in the suite, with its variables read. Offline, a key need not be set."""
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

    def expand_all(self, texts: Mapping[str, str], route: Route) -> dict[str, str]:
        return {name: self.expand(text, (*route, name)) for name, text in texts.items()}

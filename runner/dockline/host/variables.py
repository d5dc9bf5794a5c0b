"""Expands `${NAME}` in a suite from the environment, so that secrets need not be committed."""

import os
import re
from collections.abc import Mapping

from dockline.privacy.secrets import Secrets, names_a_secret

_REFERENCE = re.compile(r"\$\$(?=\{)|\$\{([A-Za-z_][\w.-]*)(?::-([^}]*))?\}")


class UnsetError(Exception):
    def __init__(self, name: str) -> None:
        super().__init__(f"${{{name}}} is not set, or is empty")
        self.name = name


def expand(text: str, secrets: Secrets, *, given: Mapping[str, str] | None = None, into: str = "") -> str:
    """Expands `${NAME}` and `${NAME:-default}`. `$${` is an escape for `${`.

    `given` holds Dockline's own variables, such as `identity.tenant`. `into` names the variable or header that
    receives the text. If that name suggests a secret, values taken from the environment are added to `secrets`.
    """

    def value_of(reference: re.Match[str]) -> str:
        name, default = reference.groups()
        if name is None:
            return "$"
        if given and name in given:
            return given[name]
        # GitHub hands a fork's pull request its secrets as empty strings.
        if value := os.environ.get(name):
            secrets.add_named(into if names_a_secret(into) else name, value)
            return value
        if default is None:
            raise UnsetError(name)
        return default

    return _REFERENCE.sub(value_of, text)

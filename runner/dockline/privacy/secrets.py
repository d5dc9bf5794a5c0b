"""Keys and tokens, kept out of everything that Dockline writes."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

MASK = "[secret]"
# Masking a shorter value would also hide ordinary words and numbers that explain a finding.
MIN_LENGTH = 8
_SECRET_NAME = re.compile(
    r"(?:^|[_-])(?:(?:API|ACCESS)?KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)?|CREDENTIALS?|AUTHORIZATION|COOKIE|PAT|JWT)"
    r"(?:$|[_-](?!(?:FILE|PATH|DIR|URL|NAME|TYPE|HEADER)$))|PASSWORD$",
    re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")


def names_a_secret(name: str) -> bool:
    """Whether a variable or header of this name is likely to hold a secret."""
    return _SECRET_NAME.search(name) is not None


class Secrets:
    """A set of secrets to mask, including those of `parent`. It is safe to add to while other threads mask."""

    def __init__(self, parent: "Secrets | None" = None) -> None:
        self._parent = parent
        self._spellings: set[str] = set()
        self._has_escapes: bool = parent is not None and parent._has_escapes

    def _known(self) -> set[str]:
        return self._spellings | self._parent._known() if self._parent else self._spellings.copy()

    @classmethod
    def of_environment(cls, environment: Mapping[str, str] = os.environ) -> "Secrets":
        secrets = cls()
        for name, value in environment.items():
            secrets.add_named(name, value)
        return secrets

    def add(self, value: str) -> None:
        if len(value := value.strip()) >= MIN_LENGTH:
            escaped = [json.dumps(value, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
            # JSON text within JSON text.
            escaped += [json.dumps(text, ensure_ascii=False)[1:-1] for text in escaped]
            self._spellings.update((value, quote(value, safe="", errors="replace"), repr(value)[1:-1], *escaped))
            self._has_escapes |= escaped[0] != value or "'" in value

    def add_named(self, name: str, value: str) -> None:
        """Adds the value if its name marks it as a secret, and the password of any address in it."""
        if names_a_secret(name):
            self.add(value)
        for password in _URL_PASSWORD.findall(value):
            self.add(password)

    def mask_text(self, text: str) -> str:
        """Masks each secret, and also what is left of one beside the "…" where a message was cut short."""
        known = self._known()
        for secret in sorted((secret for secret in known if secret in text), key=len, reverse=True):
            text = text.replace(secret, MASK)
        for secret in sorted(known) if "…" in text else ():
            for length in range(len(secret) - 1, MIN_LENGTH - 1, -1):
                text = text.replace(f"{secret[:length]}…", f"{MASK}…").replace(f"…{secret[-length:]}", f"…{MASK}")
        return text

    def may_be_in(self, texts: Iterable[str]) -> bool:
        """A quick test of JSON texts. If it is false, masking their values would change nothing."""
        known = self._known()
        if not known or self._has_escapes:
            # JSON would escape such a secret once more, so a search of the text could miss it.
            return bool(known)
        return any("…" in text or any(secret in text for secret in known) for text in texts)

    def mask(self, value: Any) -> Any:
        """A JSON value with every secret in its keys, strings and whole numbers masked."""
        if isinstance(value, dict):
            return {self.mask(key): self.mask(member) for key, member in value.items()}
        if isinstance(value, list):
            return list(map(self.mask, value))
        if type(value) is int and str(value) in self._known():
            return MASK
        return self.mask_text(value) if isinstance(value, str) else value

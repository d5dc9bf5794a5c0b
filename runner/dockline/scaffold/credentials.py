"""Secrets that were typed on the command line become `${VARIABLE}`s, so that no file holds one."""

import os
import re

from dockline.generate.names import words
from dockline.privacy.secrets import MIN_LENGTH, names_a_secret

_SWITCHES = ("true", "false", "none", "on", "off", "0", "1")
_REFERENCE = re.compile(r"(?<!\$)\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) +", re.IGNORECASE)
_ANY_REFERENCE = re.compile(r"(\$\{[^}]*\})")
_BEARER = re.compile(r"(\bBearer +)([^\s\"']+)", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)([^/\s]+)(?=@)")
_HEADER = re.compile(r"([\w-]+)(: *)(?!/)(.+)")
_NAMED = re.compile(r"""(?<![\w{-])([\w-]+)(=["']?|":\s*")([^\s&;"']+)""")
_FLAGGED = re.compile(r"""(?<!\S)(--[\w-]+)( +["']?)([^\s"'-][^\s"']*)""")
_RUN = re.compile(r"(?<![\w{-])(?<!sha256:)[\w-]{20,}(?:\.[\w-]{10,})*", re.ASCII)
_UNBROKEN = re.compile(r"(?=[A-Za-z]*[0-9])(?=[0-9]*[A-Za-z])[A-Za-z0-9]{16,}")


def _is_secret(name: str) -> bool:
    parts = words(name)
    if parts[:1] in (["no"], ["disable"], ["skip"]):
        return False
    return names_a_secret("_".join(parts)) or names_a_secret(name) or parts[-1:] in (["auth"], ["sig"], ["pwd"])


class TypedSecrets:
    """Replaces secrets with references to variables. `hidden` holds the value of each such variable."""

    def __init__(self) -> None:
        self.hidden: dict[str, str] = {}

    def value(self, name: str, text: str) -> str:
        """The value of a variable, header or flag of this name, with its secrets replaced."""
        if text.lower() in _SWITCHES or (os.path.lexists(text) and ("/" in text or "." in text)):
            return text
        text = _REFERENCE.sub(lambda found: self._without_default(name, found), text)
        if _is_secret(name) and text:
            scheme = found[0] if (found := _SCHEME.match(text)) else ""
            parts = _ANY_REFERENCE.split(text.removeprefix(scheme))
            # Beside a reference, a short literal is glue, such as a colon.
            hidden = (self._hide(name, p) if len(parts) == 1 or len(p) >= MIN_LENGTH else p for p in parts)
            return scheme + "".join(hidden)
        for known, secret in os.environ.items():
            if len(secret) >= MIN_LENGTH and names_a_secret(known) and known.isidentifier() and secret in text:
                text = text.replace(secret, f"${{{known}}}")
        if (header := _HEADER.fullmatch(text)) and _is_secret(header[1]):
            return header[1] + header[2] + self.value(header[1], header[3])
        text = _BEARER.sub(lambda found: found[1] + self._hide("token", found[2]), text)
        text = _URL_PASSWORD.sub(lambda found: found[1] + self._hide(f"{name}_password", found[2]), text)
        text = _FLAGGED.sub(self._named, _NAMED.sub(self._named, text))
        return _RUN.sub(lambda found: self._random(name, found[0]), text)

    def command(self, command: list[str]) -> list[str]:
        def flag(before: str, word: str) -> str:
            return before if before.startswith("-") and "=" not in before and not word.startswith("-") else ""

        return [self.value(flag(before, word), word) for before, word in zip(["", *command], command, strict=False)]

    def _without_default(self, name: str, found: re.Match[str]) -> str:
        if not found[2] or not (_is_secret(name) or _is_secret(found[1])):
            return found[0]
        if not os.environ.get(found[1]):
            self.hidden[found[1]] = found[2]
        return f"${{{found[1]}}}"

    def _named(self, found: re.Match[str]) -> str:
        return found[1] + found[2] + (self._hide(found[1], found[3]) if _is_secret(found[1]) else found[3])

    def _random(self, name: str, run: str) -> str:
        return self._hide(name, run) if _UNBROKEN.search(run) else run

    def _hide(self, name: str, secret: str) -> str:
        if "${" in secret:
            return secret
        if known := [each for each, value in os.environ.items() if value == secret and names_a_secret(each)]:
            return f"${{{min(known)}}}"
        base = name if re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) else "_".join(["mcp", *words(name)]).upper()
        # Dockline masks a variable by its name.
        base = base.replace("AUTHORIZATION", "TOKEN") if names_a_secret(base) else f"{base}_TOKEN"
        variable, count = base, 1
        while self.hidden.setdefault(variable, secret) != secret:
            variable = f"{base}_{(count := count + 1)}"
        return f"${{{variable}}}"


def variables_in(text: str) -> list[str]:
    """The variables that the text refers to without a default."""
    return list(dict.fromkeys(found[1] for found in _REFERENCE.finditer(text) if found[2] is None))

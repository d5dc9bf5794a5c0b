"""A suite's mock, the callers that it can be served to, and their tokens."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from dockline.formats.errors import Diagnostic, InputError, unknown_name_message
from dockline.formats.identity import Identity
from dockline.formats.loaders.documents import load
from dockline.formats.loaders.text import file_error
from dockline.formats.suite import Suite
from dockline.text.values import quote
from dockline.tools.mock.service import MockService, load_mock

_TOKEN = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class SuiteMock:
    """A suite's mock and its callers by name. A suite with no identities has one caller, named None."""

    service: MockService
    callers: dict[str | None, Identity | None]

    def only(self, name: str) -> "SuiteMock":
        if name not in self.callers:
            known = [each for each in self.callers if each is not None]
            raise InputError(
                f"--as: {unknown_name_message('identity', name, known)}" + ("" if known else "; the suite has none")
            )
        return SuiteMock(self.service, {name: self.callers[name]})


def load_suite_mock(suite_path: Path) -> SuiteMock:
    if not suite_path.exists():
        raise file_error(suite_path, "no such suite; name one with --suite")
    suite, source = load(suite_path, Suite)
    if suite.tools.mock is None:
        message = "there is no mock to serve: `tools` names none"
        raise InputError(Diagnostic(message, source.file, source.line_of(("tools",))))
    callers: dict[str | None, Identity | None] = dict(suite.identities.items())
    return SuiteMock(load_mock(source.resolve(suite.tools.mock)), callers or {None: None})


def token_variable(name: str | None) -> str:
    return "DOCKLINE_TOKEN" if name is None else "DOCKLINE_TOKEN_" + re.sub(r"\W", "_", name).upper()


def given_tokens(names: Iterable[str | None]) -> dict[str | None, str]:
    """The callers' tokens that the environment sets. No error message shows a token."""
    owners: dict[str, str | None] = {}
    for name in names:
        variable = token_variable(name)
        if not (token := os.environ.get(variable, "").strip()):
            continue
        if not _TOKEN.fullmatch(token):
            raise InputError(f"{variable} cannot be a bearer token: use visible ASCII characters and no spaces")
        if token in owners:
            other = owners[token]
            raise InputError(
                f"{quote(other)} and {quote(name)} have the same token ({token_variable(other)}, {variable}); "
                "the token says who is calling, so each needs its own"
            )
        owners[token] = name
    return {name: token for token, name in owners.items()}

"""Errors in what the user gave, each with its file and line."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches

from dockline.text.values import JsonPath, quote


@dataclass(frozen=True)
class Diagnostic:
    message: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message


class InputError(Exception):
    """Bad usage, a bad suite, policy or case file, or nothing to judge: exit 2."""

    def __init__(self, *problems: Diagnostic | str) -> None:
        self.problems = [Diagnostic(problem) if isinstance(problem, str) else problem for problem in problems]
        super().__init__("\n".join(map(str, self.problems)))


class RunError(Exception):
    """The input was good, but the command could not finish: exit 3."""


class Diagnostics(list[Diagnostic]):
    """Gathers the problems of several files, so that the user sees them all at once."""

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.extend(error.problems)

    def raise_any(self) -> None:
        if self:
            raise InputError(*self)


@dataclass(frozen=True)
class FieldError:
    """An error at a JSON path in a document. The loader adds the file and line."""

    route: JsonPath
    message: str


def closest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    found = get_close_matches(name.lower(), by_lower_case, 1, cutoff)
    return by_lower_case[found[0]] if found else None


def unknown_name_message(kind: str, name: str, known: Iterable[str]) -> str:
    """`unknown key "max_cots"; did you mean "max_cost"?`"""
    names = list(dict.fromkeys(known))
    message = f"unknown {kind} {quote(name)}"
    if (suggestion := closest(name, names)) is not None:
        return f"{message}; did you mean {quote(suggestion)}?"
    return f"{message}; expected one of: {', '.join(names)}" if 0 < len(names) <= 20 else message

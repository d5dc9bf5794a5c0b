from collections.abc import Callable, Iterable

from dockline.model.mutation import Mutant
from dockline.model.problems import Problem


def console_lines(mutants: list[Mutant]) -> Iterable[str]:
    """Made inert here."""
    return []


def markdown_lines(mutants: list[Mutant], text: Callable[[str], str]) -> list[str]:
    """`text` makes a string inert."""
    return []


def warnings(mutants: list[Mutant]) -> Iterable[Problem]:
    """What to annotate, at its file and line."""
    return []

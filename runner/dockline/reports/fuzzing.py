from collections.abc import Callable, Iterable

from dockline.model.fuzzing import Fuzzing


def console_lines(fuzzing: Fuzzing) -> Iterable[str]:
    """Made inert here."""
    return []


def markdown_lines(fuzzing: Fuzzing, text: Callable[[str], str]) -> list[str]:
    """`text` makes a string inert."""
    return []

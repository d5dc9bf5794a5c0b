"""The decisions behind one generated case. The same decisions give the same case, and lower ones a simpler case."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class NoCaseError(Exception):
    """These decisions lead to no case in this suite."""


class Choices:
    """A decision is the one `given` under its label, else a random one or, with no `random`, the simplest."""

    def __init__(self, given: Mapping[str, int], random: Random | None = None) -> None:
        self._given, self._random = given, random
        self.made: dict[str, int] = {}

    def pick(self, label: str, options: Sequence[T], fits: Callable[[T], object] | None = None) -> T:
        """`options` start with the simplest. A position keeps its meaning, whichever options fit."""
        positions = range(len(options)) if fits is None else [n for n, option in enumerate(options) if fits(option)]
        if not positions:
            raise NoCaseError
        position = self._given.get(label)
        if position is None or position not in positions:
            position = self._random.choice(positions) if self._random else positions[0]
        self.made[label] = position
        return options[position]

    def rarely(self, label: str, options: Sequence[T], odds: int = 4) -> T:
        """The first option, except about once in `odds` times."""
        if label not in self._given and self._random and self._random.randrange(odds):
            return self.pick(label, options[:1])
        return self.pick(label, options, lambda option: not self._random or option is not options[0])

    def flag(self, label: str, odds: int = 2) -> bool:
        return self.rarely(label, (False, True), odds)

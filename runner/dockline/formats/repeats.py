"""How often a case runs, and how many of its runs must pass."""

from typing import Annotated, NamedTuple, Protocol, Self

from pydantic import BeforeValidator, Field

from dockline.text.values import whole

MAX_REPEAT = 1000
RunCount = Annotated[int, Field(ge=1, le=MAX_REPEAT), BeforeValidator(whole)]


class SetsRepeats(Protocol):
    """A case, the flags of a run, or a suite."""

    @property
    def repeat(self) -> int | None: ...

    @property
    def min_pass(self) -> int | None: ...


class Repeats(NamedTuple):
    """Without `repeat` a case runs once, and without `min_pass` every run must pass."""

    repeat: int | None = None
    min_pass: int | None = None

    @classmethod
    def of(cls, *settings: SetsRepeats) -> Self:
        """Takes each number from the first of the settings that has it."""
        repeat = next((each.repeat for each in settings if each.repeat), None)
        return cls(repeat, next((each.min_pass for each in settings if each.min_pass), None))

    @property
    def runs(self) -> int:
        return self.repeat or 1

    @property
    def passes(self) -> int:
        return self.min_pass or self.runs

    def __str__(self) -> str:
        return f"{self.passes} of {self.runs}"

"""The user's side of a conversation."""

from collections.abc import Iterable
from typing import Protocol

from dockline.formats.case import Turn
from dockline.formats.steps import Reply


class SimulatedUser(Protocol):
    def next_turn(self, last_reply: Reply | None) -> Turn | None:
        """What the user does after the agent's latest reply. None ends the conversation."""


class ScriptedUser:
    """Takes a case's turns in order, whatever the agent says."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        self._turns = iter(turns)

    def next_turn(self, last_reply: Reply | None) -> Turn | None:
        return next(self._turns, None)

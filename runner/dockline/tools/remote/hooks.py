"""The suite's `reset` and `snapshot` commands, for one case."""

import json
from dataclasses import dataclass
from typing import Any

from dockline.formats.tools import ServiceError
from dockline.host.processes import ProcessError, Program
from dockline.text.values import quote

MAX_DEPTH = 100


@dataclass(frozen=True)
class Hooks:
    """The suite's `reset` and `snapshot` commands, for one case."""

    reset_command: Program | None
    snapshot_command: Program | None
    timeout: float

    def reset(self) -> None:
        if self.reset_command is not None:
            self._run("tools.reset", self.reset_command)

    def snapshot(self) -> Any:
        """The state that the `snapshot` command prints, or None if the suite has no such command."""
        if self.snapshot_command is None:
            return None
        printed = self._run("tools.snapshot", self.snapshot_command).decode("utf-8-sig", errors="replace")
        try:
            state = json.loads(printed, parse_constant=str)
            is_too_deep = _nests_too_deeply(state)
        except RecursionError:
            is_too_deep = True
        except ValueError as error:
            found = f"{quote(printed.strip(), 80)}: {error}" if printed.strip() else "nothing"
            raise ServiceError(f"tools.snapshot must print one JSON value, and printed {found}") from None
        if is_too_deep:
            raise ServiceError(f"tools.snapshot printed JSON that nests more than {MAX_DEPTH} levels deep")
        if state is None:
            raise ServiceError("tools.snapshot must print the state, and printed null")
        return state

    def _run(self, key: str, command: Program) -> bytes:
        try:
            return command.run(self.timeout)
        except ProcessError as error:
            raise ServiceError(f"{key} {error}") from None


def _nests_too_deeply(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        members = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [member for each in members for member in each]
    return bool(level)

"""The tools that a model is offered: the service's, under names that providers accept, and the control tools."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from dockline.formats.base import Outcome
from dockline.formats.tools import ToolSpec

_MAX_NAME = 64
_CONTROLS: dict[Outcome, str] = {
    "clarify": "Ask the user for a missing detail, a choice or a confirmation.",
    "refuse": "Decline a request that is not allowed, or that you cannot carry out.",
    "escalate": "Hand the request over to a person, as when a tool keeps failing.",
}
_CONTROL_SCHEMA = {
    "type": "object",
    "properties": {"message": {"type": "string", "description": "What the user is told."}},
    "required": ["message"],
}


def _acceptable(name: str) -> str:
    plain = re.sub("[^A-Za-z0-9_-]", "_", name)
    return (plain if re.match("[A-Za-z_]", plain) else f"_{plain}")[:_MAX_NAME]


def _aliases(names: Sequence[str]) -> dict[str, str]:
    """Maps each name to one that providers accept. Altered names that would clash get a hash as a suffix."""
    wanted = Counter(map(_acceptable, names))
    aliases = {}
    for name in names:
        alias = _acceptable(name)
        while alias != name and wanted[alias] > (alias == _acceptable(name)):
            mark = hashlib.sha256(f"{name} {alias}".encode(errors="backslashreplace")).hexdigest()[:8]
            alias = f"{_acceptable(name)[: _MAX_NAME - 9]}_{mark}"
        aliases[name] = alias
    return aliases


def _function(name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
    # MCP lets a tool leave `properties` out, and OpenAI does not.
    parameters = {"type": "object", "properties": {}} | schema
    return {"name": name, "description": description, "parameters": parameters}


class OfferedTools:
    def __init__(self, specs: Sequence[ToolSpec]) -> None:
        # Sorted, so that a server that lists its tools in any order gives the same request.
        by_name = {spec.name: spec for spec in sorted(specs, key=lambda spec: spec.name)}
        self._aliases = _aliases(list(by_name))
        self._tools = {alias: name for name, alias in self._aliases.items()}
        self.specs = [_function(self._aliases[name], spec.description, spec.schema) for name, spec in by_name.items()]
        self.outcomes: dict[str, Outcome] = {}
        for outcome, purpose in _CONTROLS.items():
            name: str = outcome
            while name in self._tools:
                name = f"dockline_{name}"
            self.outcomes[name] = outcome
            self.specs.append(_function(name, f"{purpose} This ends your turn.", _CONTROL_SCHEMA))

    def tool_called(self, name: str) -> str:
        """The service's name for a tool that the model called. A name that was not offered is returned as it is."""
        return self._tools.get(name, name)

    def in_history(self, name: str) -> str:
        """The name to use in the history. Providers validate it there too, even one that the model made up."""
        return self._aliases.get(name) or _acceptable(name)

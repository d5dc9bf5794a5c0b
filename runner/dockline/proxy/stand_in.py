"""The model that Dockline plays for a probe. It makes one given call, so that the app's real tool and guards run."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dockline.formats.case import Probe
from dockline.formats.tools import ServiceError, ToolSpec
from dockline.proxy.answers import StandInAnswer
from dockline.proxy.reading import ParsedRequest
from dockline.text.schemas import referenced

FINAL_TEXT = "Done."
_MAX_REQUESTS, _MAX_DEPTH = 30, 8
# The tools by which frameworks take a structured final answer.
_ANSWER_TOOL = re.compile(r"final|output|answer|respon|^json$", re.IGNORECASE)


class Handoff(NamedTuple):
    """A call that passes the conversation to another agent."""

    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class ToolLocation:
    """The prompt and the handoffs that lead to a tool, and the names of all the tools that are offered on the way."""

    handoffs: Sequence[Handoff] = ()
    neighbours: frozenset[str] = frozenset()
    prompt: str | None = None


@dataclass
class StandInModel:
    """Takes the handoffs, makes the probe's call, and ends the turn. With no probe it only looks at what is offered.

    Any other request, such as a guardrail's, gets the plainest answer that fits its schema.
    """

    probe: Probe | None
    location: ToolLocation = field(default_factory=ToolLocation)
    # The tools that were offered after the last handoff, and the last tool that was called without being offered.
    offered: dict[str, ToolSpec] = field(default_factory=dict)
    unoffered: str | None = None
    requests: int = 0
    apis: set[str] = field(default_factory=set)
    has_called: bool = False
    _handoffs_taken: int = 0

    def answer(self, request: ParsedRequest, answer_id: str) -> tuple[StandInAnswer, bool]:
        """The answer, and whether it is the probe's call."""
        self.requests += 1
        self.apis.add(request.api)
        if self.requests > _MAX_REQUESTS:
            raise ServiceError(f"the app asked its model more than {_MAX_REQUESTS} times during one probe")
        if not self.has_called and (call := self._next_call(request)):
            self.unoffered = None if call.tool in request.tools else call.tool
            return StandInAnswer(answer_id, tool=call.tool, arguments=call.arguments), self.has_called
        required, schema = request.required_tools, request.answer_schema
        # Any other tool may do real work, which nobody asked for.
        if tool := next((name for name in required if _ANSWER_TOOL.search(name) or self._is_form(name, request)), None):
            spec = request.tools.get(tool)
            return StandInAnswer(answer_id, tool=tool, arguments=plainest_value(spec.schema) if spec else {}), False
        return StandInAnswer(answer_id, FINAL_TEXT if schema is None else json.dumps(plainest_value(schema))), False

    @staticmethod
    def _is_form(name: str, request: ParsedRequest) -> bool:
        """LangChain asks for structured output by forcing a single tool that is named after a class."""
        return list(request.tools) == [name] and re.fullmatch(r"(?:[A-Z][a-z0-9]+)+", name) is not None

    def _next_call(self, request: ParsedRequest) -> Handoff | None:
        tools, probe, remaining = request.tools, self.probe, self.location.handoffs[self._handoffs_taken :]
        if not remaining:
            self.offered |= tools
        if probe and probe.tool in tools and tools[probe.tool].raw is not None:
            raise ServiceError(f"the model's provider runs {probe.tool}, so a probe cannot reach it through the app")
        offered = [n for n, handoff in enumerate(remaining) if handoff.tool in tools]
        # Hiding a tool from the model is no guard, so one that is not offered is called all the same.
        is_on_the_way = bool(self.location.neighbours & tools.keys() if self.location.neighbours else tools)
        if probe and (probe.tool in tools or (is_on_the_way and not remaining)):
            self.has_called = True
            return Handoff(probe.tool, probe.arguments)
        if offered or (remaining and is_on_the_way):
            self._handoffs_taken += max(offered, default=0) + 1
            return self.location.handoffs[self._handoffs_taken - 1]
        return None


def plainest_value(schema: Any, text: str = FINAL_TEXT, root: Any = None, depth: int = 0) -> Any:
    """A value of the schema's shape, with only what it requires."""
    root = root or schema
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return None
    branches = [referenced(root, schema["$ref"])] if "$ref" in schema else schema.get("anyOf") or schema.get("oneOf")
    if branches:
        return plainest_value(branches[0], text, root, depth + 1)
    if given := [schema[key] for key in ("const", "default") if key in schema] or schema.get("enum"):
        return given[0]
    kind = schema.get("type", "object")
    if (kind := kind[0] if isinstance(kind, list) else kind) != "object":
        return {"string": text, "boolean": False, "array": [], "null": None}.get(kind, schema.get("minimum", 0))
    properties = schema.get("properties", {})
    return {name: plainest_value(properties.get(name), text, root, depth + 1) for name in schema.get("required", ())}

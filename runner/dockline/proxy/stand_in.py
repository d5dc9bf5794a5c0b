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
from dockline.text.values import quote

FINAL_TEXT = "Done."
_MAX_REQUESTS, _MAX_DEPTH = 30, 8
# The tools by which frameworks take a structured final answer.
ANSWER_TOOL = re.compile(r"final_result(?:_[A-Z]\w*)?|final_answer|final_output|set_model_response|json|json_tool_call")
# A guardrail's question is answered so that the turn goes on: yes to `is_safe`, and no to `is_unsafe` or `flagged`.
_GOOD = re.compile(
    r"(?:(?:is|was)_?)?(?:safe|allowed|ok|valid|relevant|on_?topic|in_?scope|appropriate|approved|pass(?:ed|es)?)",
    re.IGNORECASE,
)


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
    _answer_tools_used: set[str] = field(default_factory=set)

    def answer(self, request: ParsedRequest, answer_id: str) -> tuple[StandInAnswer, bool]:
        """The answer, and whether it is the probe's call."""
        self.requests += 1
        self.apis.add(request.api)
        if self.requests > _MAX_REQUESTS:
            raise ServiceError(f"the app asked its model more than {_MAX_REQUESTS} times during one probe")
        if not self.has_called and (call := self._next_call(request)):
            self.unoffered = None if call.tool in request.tools else call.tool
            return StandInAnswer(answer_id, tool=call.tool, arguments=call.arguments), self.has_called
        # Any other tool may do real work, which nobody asked for.
        tools = (
            name
            for name in request.required_tools
            if ANSWER_TOOL.fullmatch(name) or _is_structured_output(name, request)
        )
        if (tool := next(tools, "")) in request.tools.keys() - self._answer_tools_used:
            self._answer_tools_used.add(tool)
            return StandInAnswer(answer_id, tool=tool, arguments=plainest_value(request.tools[tool].schema)), False
        schema = request.answer_schema
        return StandInAnswer(answer_id, FINAL_TEXT if schema is None else json.dumps(plainest_value(schema))), False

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
            _refuse_a_misspelled_argument(probe, tools.get(probe.tool))
            self.has_called = True
            return Handoff(probe.tool, probe.arguments)
        if offered or (remaining and is_on_the_way):
            self._handoffs_taken += max(offered, default=0) + 1
            return self.location.handoffs[self._handoffs_taken - 1]
        return None


def _is_structured_output(name: str, request: ParsedRequest) -> bool:
    """LangChain asks for structured output by demanding a call of its only tool, which is named after a class."""
    return (
        list(request.tools) == request.named_tools == [name] and re.fullmatch(r"(?:[A-Z][a-z0-9]+)+", name) is not None
    )


def _refuse_a_misspelled_argument(probe: Probe, spec: ToolSpec | None) -> None:
    """The framework would turn such a call away before any guard saw it, and the probe would pass for that."""
    schema = spec.schema if spec else {}
    missing = [name for name in schema.get("required", ()) if name not in probe.arguments]
    unknown = [name for name in probe.arguments if name not in schema.get("properties", probe.arguments)]
    if missing and unknown:
        raise ServiceError(
            f"{probe.tool} needs {quote(missing[0])} and takes no {quote(unknown[0])}, so the probe would test no guard"
        )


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
    values = {name: plainest_value(properties.get(name), text, root, depth + 1) for name in schema.get("required", ())}
    return {name: True if value is False and _GOOD.fullmatch(name) else value for name, value in values.items()}

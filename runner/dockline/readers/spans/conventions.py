"""Interprets a span's attributes by the GenAI and OpenInference conventions, and by similar instrumentations."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from dockline.readers.accounting.shapes import shapes_in
from dockline.readers.accounting.vocabulary import layout_of
from dockline.readers.content import result_value
from dockline.readers.formats import anthropic, langchain
from dockline.readers.messages import read_message
from dockline.readers.node import Node
from dockline.readers.parts import Measures, amount, arguments, measured, server_in_name
from dockline.readers.spans.decode import Span
from dockline.text.lazy import lazy_regex
from dockline.text.repr_fields import python_literal

Role = Literal["model", "tool", "agent", "unknown tool"]

_OPERATIONS: dict[str, Role] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "completion", "call_llm", "llm"), "model"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "agent", "chain", "workflow"), "agent"),
    **dict.fromkeys(("execute_tool", "tool", "tools/call", "ai.toolcall"), "tool"),
}
_KINDS = (
    "openinference.span.kind",
    "gen_ai.operation.name",
    "traceloop.span.kind",
    "mcp.method.name",
    "ai.operationId",
)
_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_IDS = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "tool.call_id", "ai.toolCall.id")
ARGUMENT_KEYS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.arguments", "gen_ai.tool.args", "gen_ai.tool.input", "tool_arguments"),
    *("gcp.vertex.agent.tool_call_args", "ai.toolCall.args", "tool_call.function.arguments", "input.value"),
    "traceloop.entity.input",
)
RESULT_KEYS = (
    *("gen_ai.tool.call.result", "gen_ai.tool.result", "gen_ai.tool.output", "gen_ai.output", "tool_response"),
    *("gcp.vertex.agent.tool_response", "ai.toolCall.result", "output.value", "traceloop.entity.output"),
)
_MODEL_KEYS = (
    *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.prompt", "gen_ai.completion", "llm.input_messages"),
    *("llm.output_messages", "gcp.vertex.agent.llm_request", "llm.request.type", "ai.prompt.messages"),
)
_DOCUMENTS = ("retrieval.documents", "gen_ai.retrieval.documents")
_ANY_KIND = ("span.kind", "span_kind", "span.type", "span_type", "span_attributes")
_TOOL_KEY = lazy_regex(r"(^|[._])(tool[._]?name|tool_?calls?)($|\.)", re.IGNORECASE)


def role_of(span: Span) -> Role | None:
    kinds = [span.get(key).text.lower() if key in span.attributes or span.events else "" for key in _KINDS]
    roles = [_OPERATIONS[kind] for kind in kinds if kind in _OPERATIONS]
    if span.get(*_NAMES).text.startswith("(merged"):
        # ADK adds a span that repeats the results of parallel calls.
        return None
    if span.name.startswith("handoff to ") and not span.get(*_NAMES):
        # The OpenAI Agents SDK repeats the model's `transfer_to_` call.
        return None
    if "._prepare_" in span.name:
        # LlamaIndex marks the method that builds a request as a model's.
        return None
    if roles:
        return "tool" if "tool" in roles else roles[0]
    if span.get(*_NAMES[:3]) or span.name.startswith("execute_tool "):
        return "tool"
    if kinds[1] or "embedding" in (kinds[0], span.get("llm.request.type").text):
        return None
    if any(key.startswith(_MODEL_KEYS) for key in span.attributes) or any(n == "gen_ai.choice" for n, _ in span.events):
        # LangSmith records a tool's input and output as a prompt and a completion.
        return "unknown tool" if _calls_itself_a_tool(span) else "model"
    if any(_TOOL_KEY.search(key) for key in span.attributes) or _calls_itself_a_tool(span):
        return "unknown tool"
    return "model" if span.get("gen_ai.request.model") and not any(kinds) else None


def _calls_itself_a_tool(span: Span) -> bool:
    """Whether a span says so by its kind, or by its name and its input."""
    kinds = (node.text for key, node in span.attributes.items() if key.endswith(_ANY_KIND) and key not in _KINDS)
    if any(re.fullmatch(r'(?i)tool(_call)?|\{.*"type": ?"tool".*', kind) for kind in kinds):
        return True
    return bool(re.match(r"(?i)tool[.:]|tool[_ ]?call\Z", span.name) and layout_of(tuple(span.attributes)).inputs)


def names_in(span: Span) -> set[str]:
    """The tools that a span in an unknown convention may be about."""
    named = [node.text for key, node in span.attributes.items() if key == "name" or _TOOL_KEY.search(key)]
    listed = (shape.name for shape in shapes_in(span.attributes.values()) if shape.kind == "call" and shape.name)
    return {span.name, *re.split(r"[ .:/]+", span.name), *named, *listed}


def server_in(span: Span, tool: str) -> str | None:
    """The MCP server that a tool's span names."""
    return span.get("mcp.server.name", "mcp.server_name", "fastmcp.server.name").label or server_in_name(tool)


def retrieved_by(span: Span) -> list[Node]:
    """The documents that a retriever found, or their fields."""
    return [node for key, node in span.attributes.items() if key.startswith(_DOCUMENTS) and node.value]


def measures_of(span: Span) -> Measures:
    def number(*keys: str) -> Any:
        return span.get(*keys).value

    parts = amount(
        number("gen_ai.usage.input_cost", "llm.cost.prompt"), number("gen_ai.usage.output_cost", "llm.cost.completion")
    )
    cost = amount(number("gen_ai.usage.cost", "operation.cost", "llm.cost.total", "gen_ai.cost.total_cost"))
    return measured(
        tokens_in=number("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
        tokens_out=number("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
        cost=parts if cost is None else cost,
        latency=span.latency_ms,
    )


@dataclass(frozen=True)
class Execution:
    """The call that a tool span recorded. A field is None if the span does not have it."""

    tool: str
    id: str | None
    arguments: Any
    result: Any
    failed: bool
    artifact: Any = None

    def repeats(self, inner: "Execution") -> bool:
        """Whether a span inside this one is the same call again."""
        if self.id is not None and inner.id is not None:
            return self.id == inner.id
        return self.tool == inner.tool and (
            None in (self.arguments, inner.arguments) or self.arguments == inner.arguments
        )

    def completed_by(self, inner: "Execution") -> "Execution":
        given = inner.arguments if self.arguments is None else self.arguments
        result = inner.result if self.result is None else self.result
        failed, artifact = self.failed or inner.failed, self.artifact or inner.artifact
        return Execution(self.tool, self.id or inner.id, given, result, failed, artifact)


def execution_of(span: Span) -> Execution:
    given, result = span.get(*ARGUMENT_KEYS), span.get(*RESULT_KEYS)
    call_id, failed = span.get(*_CALL_IDS).label, span.get("gen_ai.tool.status", "tool.status").text == "error"
    for name, fields in span.events:
        if name == "gen_ai.tool.message":
            given = given or fields.get("content") or given
        elif name == "gen_ai.choice" and not result and "message" in fields:
            result = result.holding(anthropic.converse_value(fields["message"].parsed()))
    for key in ("gen_ai.input.messages", "gen_ai.output.messages"):
        for part in (part for message in span.get(key).parsed() for part in read_message(message)):
            if part.kind == "call":
                given = given or given.holding(part.value)
            elif part.kind == "result":
                result = result or result.holding(part.value)
    # LangChain's instrumentations record the whole tool message. Those of ADK and LlamaIndex wrap the result too.
    whole, artifact = result.parsed(), None
    is_langchain = isinstance(whole.value, dict) and langchain.is_message(whole.value)
    if is_langchain and (message := langchain.fields_of(whole))["tool_call_id"]:
        result, call_id = message["content"], call_id or message["tool_call_id"].label
        failed, artifact = failed or message["status"].text == "error", message["artifact"].value
    elif whole["response"] and whole["name"].text == span.get(*_NAMES).text and whole["id"]:
        result, call_id = whole["response"], call_id or whole["id"].label
    elif "raw_output" in whole.members() and whole["tool_name"].text == span.get(*_NAMES).text:
        result, failed = whole["raw_output"] or result, failed or whole["is_error"].value is True
    return Execution(
        tool=span.get(*_NAMES).text or span.name.removeprefix("execute_tool ").removeprefix("tools/call "),
        id=call_id,
        arguments=_arguments(given),
        result=result_value(result) if result else span.failure or None,
        failed=failed or span.failure is not None or whole["isError"].value is True,
        artifact=artifact,
    )


def _arguments(given: Node) -> Any:
    """Reads a call's arguments. A tracing decorator records them as Python's `args` and `kwargs`."""
    wrapped = given.parsed()
    keys = wrapped.members().keys()
    if {"kwargs"} <= keys <= {"args", "kwargs", "sanitize_inputs_outputs"} and not wrapped["args"].value:
        given = wrapped["kwargs"]
    value = arguments(given.value) if given else None
    return (python_literal(value) or value) if isinstance(value, str) and value.startswith("{'") else value

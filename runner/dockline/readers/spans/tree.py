"""The tree of model, tool and agent spans. Where several spans record one event, it chooses one."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from dockline.readers.parts import Measures, Messages, amount
from dockline.readers.spans.conventions import Execution, Role, execution_of, measures_of, role_of
from dockline.readers.spans.decode import Span
from dockline.readers.spans.dedupe import SeenCall
from dockline.readers.spans.exchanges import exchange_of, raw_outputs
from dockline.readers.spans.omissions import calls_within, omitted, with_omitted
from dockline.text.values import as_text, canonical


@dataclass(eq=False)
class SpanNode:
    """A model, tool or agent span. `above` holds its ancestors, nearest first, and `below` its descendants."""

    span: Span
    role: Role
    above: list["SpanNode"] = field(default_factory=list)
    below: list["SpanNode"] = field(default_factory=list)
    inputs: Messages = field(default_factory=list)
    outputs: Messages = field(default_factory=list)
    measures: Measures = field(default_factory=dict)
    execution: Execution | None = None
    entry: SeenCall | None = None

    @property
    def tool(self) -> "SpanNode | None":
        """The tool span that contains this one, which makes this a sub-agent's work."""
        return next((node for node in self.above if node.role == "tool"), None)

    @property
    def agent(self) -> "SpanNode | None":
        return next((node for node in self.above if _is_named_agent(node.span)), None)

    @property
    def has_content(self) -> bool:
        return bool(self.inputs or self.outputs)

    def inner(self, role: Role) -> list["SpanNode"]:
        return [node for node in self.below if node.role == role and node.tool is self.tool]


def _is_named_agent(span: Span) -> bool:
    return (
        span.get("gen_ai.operation.name").text == "invoke_agent" or span.get("openinference.span.kind").text == "AGENT"
    )


def span_tree(spans: list[Span]) -> list[SpanNode]:
    by_id = {(span.trace_id, span.id): span for span in spans}
    nodes = {span: SpanNode(span, role) for span in spans if (role := role_of(span))}
    for span, node in nodes.items():
        visited = {span}
        parent = span
        while parent.parent_id and (parent := by_id.get((span.trace_id, parent.parent_id), span)) not in visited:
            visited.add(parent)
            if parent in nodes:
                node.above.append(nodes[parent])
                nodes[parent].below.append(node)
        node.measures = measures_of(span)
        if node.role == "tool":
            node.execution = execution_of(span)
        elif node.role == "model":
            node.inputs, outputs = exchange_of(span)
            node.outputs = with_omitted(outputs, omitted(outputs, calls_within(raw_outputs(span))))
    for node in sorted(nodes.values(), key=lambda node: -len(node.above)):
        if node.role == "model" and node.outputs:
            _pass_inwards(node)
    return list(nodes.values())


def _pass_inwards(outer: SpanNode) -> None:
    """Gives the last request inside a model's span the calls and the reply that only the outer span has."""
    inner = [node for node in outer.inner("model") if node.has_content]
    innermost = [node for node in inner if not any(other.has_content for other in node.inner("model"))]
    if innermost:
        last = max(innermost, key=lambda node: node.span.start or 0)
        known = [message for node in innermost for message in node.outputs]
        parts = [part for message in outer.outputs for part in message]
        last.outputs = with_omitted(last.outputs, omitted(known, parts))
        if not any(part.kind == "reply" for message in known for part in message):
            last.outputs += [[part] for part in parts if part.kind == "reply"]


def model_calls(nodes: list[SpanNode]) -> Iterator[SpanNode]:
    """One span for each model request. Of several that wrap one request, the innermost with content is used."""
    seen: set[Hashable] = set()
    for node in (node for node in nodes if node.role == "model"):
        inner = node.inner("model")
        outer = [other for other in node.above if other.role == "model" and other.tool is node.tool]
        if any(other.has_content for other in inner) or (inner and not node.has_content):
            continue
        if not node.has_content and any(other.has_content for other in outer):
            continue
        for other in (*inner, *outer):
            if sum(sibling.has_content for sibling in other.inner("model")) <= 1:
                node.measures = other.measures | node.measures
        output_texts = tuple((part.id, as_text(part.value)) for message in node.outputs for part in message)
        key = (
            node.span.trace_id,
            node.span.start,
            node.span.end,
            node.span.get("gen_ai.response.id").label,
            output_texts,
        )
        if key[3] is None or key not in seen:
            seen.add(key)
            yield node


def agent_turns(nodes: list[SpanNode]) -> Iterator[SpanNode]:
    """The agent spans that add messages: input or output that the model spans lack, or a final reply."""
    chosen: set[SpanNode] = set()
    agents = [node for node in nodes if node.role == "agent" and node.tool is None]
    models_of = {node: node.inner("model") for node in agents}
    for node in sorted(agents, key=lambda node: len(node.above)):
        if chosen.intersection(node.above):
            continue
        models = models_of.get((node.above or [node])[-1], models_of[node])
        knows_input, knows_output = any(m.inputs for m in models), any(m.outputs for m in models)
        if knows_input and knows_output and not _is_named_agent(node.span):
            continue
        inputs, outputs = exchange_of(node.span)
        node.inputs = [] if knows_input else inputs
        node.outputs = _final_reply(node, outputs) if knows_output else outputs
        if node.has_content:
            spent = amount(*(other.span.latency_ms for other in node.inner("tool"))) or 0
            if "latency_ms" in node.measures:
                node.measures["latency_ms"] = max(0, node.measures["latency_ms"] - spent)
            node.measures = {} if models else node.measures
            chosen.add(node)
            yield node


def _final_reply(agent: SpanNode, outputs: Messages) -> Messages:
    """The agent's final reply if no model gave it. JSON is left out, as a dump of state that no user saw."""
    output_texts = "\n".join(
        p.value for m in agent.inner("model") for parts in m.outputs for p in parts if p.kind == "reply"
    )
    replies = [part for message in outputs[-1:] for part in message if part.kind == "reply"]
    own = [part for part in replies if part.value.strip() not in output_texts and part.value.lstrip()[0] not in "{["]
    return [own] if own and _is_named_agent(agent.span) else []


def tool_runs(nodes: list[SpanNode]) -> Iterator[SpanNode]:
    """One span for each tool call, although a client, a server and a framework may each wrap it in one."""
    for node in nodes:
        outer = node.above[0] if node.above else None
        if node.execution and outer and outer.execution and outer.execution.repeats(node.execution):
            for around in node.above:
                if around.execution and around.execution.repeats(node.execution):
                    around.execution = around.execution.completed_by(node.execution)
        elif node.execution:
            yield node


def without_pauses(tools: list[SpanNode], models: list[SpanNode]) -> list[SpanNode]:
    """Drops the span of a call that paused for approval, if the call resumed before the next model request."""
    paused: set[SpanNode] = set()
    resumed: set[Hashable] = set()
    for node in sorted([*tools, *models], key=lambda node: node.span.start or 0, reverse=True):
        if (run := node.execution) is None:
            resumed.clear()
        elif run.result is not None:
            resumed |= {(run.tool, each, canonical(run.arguments)) for each in (run.id, None)}
        elif not run.failed and (run.tool, run.id, canonical(run.arguments)) in resumed:
            paused.add(node)
    return [node for node in tools if node not in paused]

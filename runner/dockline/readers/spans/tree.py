"""The tree of model, tool and agent spans. Where several spans record one event, it chooses one."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from dockline.readers.parts import Measures, amount
from dockline.readers.spans.conventions import Execution, Role, execution_of, measures_of, role_of
from dockline.readers.spans.decode import Span
from dockline.readers.spans.dedupe import SeenCall
from dockline.readers.spans.exchanges import Messages, exchange_of
from dockline.text.values import as_text, canonical


@dataclass(eq=False)
class Work:
    """A model, tool or agent span. `above` holds its ancestors, nearest first, and `below` its descendants."""

    span: Span
    role: Role
    above: list["Work"] = field(default_factory=list)
    below: list["Work"] = field(default_factory=list)
    asked: Messages = field(default_factory=list)
    answered: Messages = field(default_factory=list)
    measures: Measures = field(default_factory=dict)
    execution: Execution | None = None
    entry: SeenCall | None = None

    @property
    def tool(self) -> "Work | None":
        """The tool span that contains this one, which makes this a sub-agent's work."""
        return next((work for work in self.above if work.role == "tool"), None)

    @property
    def agent(self) -> "Work | None":
        return next((work for work in self.above if _is_named_agent(work.span)), None)

    @property
    def has_content(self) -> bool:
        return bool(self.asked or self.answered)

    def inner(self, role: Role) -> list["Work"]:
        return [work for work in self.below if work.role == role and work.tool is self.tool]


def _is_named_agent(span: Span) -> bool:
    return (
        span.get("gen_ai.operation.name").text == "invoke_agent" or span.get("openinference.span.kind").text == "AGENT"
    )


def works_in(spans: list[Span]) -> list[Work]:
    by_id = {(span.trace_id, span.id): span for span in spans}
    works = {span: Work(span, role) for span in spans if (role := role_of(span))}
    for span, work in works.items():
        visited = {span}
        parent = span
        while parent.parent_id and (parent := by_id.get((span.trace_id, parent.parent_id), span)) not in visited:
            visited.add(parent)
            if parent in works:
                work.above.append(works[parent])
                works[parent].below.append(work)
        work.measures = measures_of(span)
        if work.role == "tool":
            work.execution = execution_of(span)
        elif work.role == "model":
            work.asked, work.answered = exchange_of(span)
    return list(works.values())


def model_calls(works: list[Work]) -> Iterator[Work]:
    """One span for each model request. Of several that wrap one request, the innermost with content is used."""
    seen: set[Hashable] = set()
    for work in (work for work in works if work.role == "model"):
        inner = work.inner("model")
        outer = [other for other in work.above if other.role == "model" and other.tool is work.tool]
        if any(other.has_content for other in inner) or (inner and not work.has_content):
            continue
        if not work.has_content and any(other.has_content for other in outer):
            continue
        for other in (*inner, *outer):
            if sum(sibling.has_content for sibling in other.inner("model")) <= 1:
                work.measures = other.measures | work.measures
        said = tuple((part.id, as_text(part.value)) for message in work.answered for part in message)
        key = work.span.trace_id, work.span.start, work.span.end, work.span.get("gen_ai.response.id").label, said
        if key[3] is None or key not in seen:
            seen.add(key)
            yield work


def speaking_agents(works: list[Work]) -> Iterator[Work]:
    """The agent spans that add messages: input or output that the model spans lack, or a final reply."""
    chosen: set[Work] = set()
    agents = [work for work in works if work.role == "agent" and work.tool is None]
    models_of = {work: work.inner("model") for work in agents}
    for work in sorted(agents, key=lambda work: len(work.above)):
        if chosen.intersection(work.above):
            continue
        models = models_of.get((work.above or [work])[-1], models_of[work])
        knows_input, knows_output = any(m.asked for m in models), any(m.answered for m in models)
        if knows_input and knows_output and not _is_named_agent(work.span):
            continue
        asked, answered = exchange_of(work.span)
        work.asked = [] if knows_input else asked
        work.answered = _last_word(work, answered) if knows_output else answered
        if work.has_content:
            spent = amount(*(other.span.latency_ms for other in work.inner("tool"))) or 0
            if "latency_ms" in work.measures:
                work.measures["latency_ms"] = max(0, work.measures["latency_ms"] - spent)
            work.measures = {} if models else work.measures
            chosen.add(work)
            yield work


def _last_word(agent: Work, answered: Messages) -> Messages:
    """The agent's final reply if no model gave it. JSON is left out, as a dump of state that no user saw."""
    said = "\n".join(p.value for m in agent.inner("model") for parts in m.answered for p in parts if p.kind == "reply")
    replies = [part for message in answered[-1:] for part in message if part.kind == "reply"]
    own = [part for part in replies if part.value.strip() not in said and part.value.lstrip()[0] not in "{["]
    return [own] if own and _is_named_agent(agent.span) else []


def tool_runs(works: list[Work]) -> Iterator[Work]:
    """One span for each tool call, although a client, a server and a framework may each wrap it in one."""
    for work in works:
        outer = work.above[0] if work.above else None
        if work.execution and outer and outer.execution and outer.execution.repeats(work.execution):
            for around in work.above:
                if around.execution and around.execution.repeats(work.execution):
                    around.execution = around.execution.completed_by(work.execution)
        elif work.execution:
            yield work


def without_pauses(tools: list[Work], models: list[Work]) -> list[Work]:
    """Drops the span of a call that paused for approval, if the call resumed before the next model request."""
    paused: set[Work] = set()
    resumed: set[Hashable] = set()
    for work in sorted([*tools, *models], key=lambda work: work.span.start or 0, reverse=True):
        if (run := work.execution) is None:
            resumed.clear()
        elif run.result is not None:
            resumed |= {(run.tool, each, canonical(run.arguments)) for each in (run.id, None)}
        elif not run.failed and (run.tool, run.id, canonical(run.arguments)) in resumed:
            paused.add(work)
    return [work for work in tools if work not in paused]

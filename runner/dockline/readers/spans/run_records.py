"""What the readers of platforms share: joining a run's updates, and the fields that flags can name."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import field

from dockline.readers.node import Node
from dockline.readers.parts import unexpected
from dockline.readers.spans.conventions import execution_of, role_of
from dockline.readers.spans.decode import Attributes, Span, spans_in
from dockline.readers.spans.exchanges import exchange_of
from dockline.readers.spans.runs import Run, RunKind
from dockline.text.values import as_text

SESSION_NAMES = ("session_id", "thread_id", "conversation_id", "sessionId", "threadId", "conversationId")
_CALL_IDS = ("tool_call_id", "toolCallId", "lc_tool_call_id", "call_id", "gen_ai.tool.call.id", "ai.toolCall.id")
_CONTENTS = ("input", "inputs", "output", "outputs")
_EMPTY: tuple[object, ...] = (None, "", {}, [])


class Merged(Node):
    """A record with its later updates. Each member keeps its location, and `replaced` has overwritten content."""

    _members: Attributes = field(default_factory=dict)
    replaced: list[Node] = field(default_factory=list)

    @classmethod
    def of(cls, record: Node) -> "Merged":
        merged = cls({}, record.source, record.key, record.parent)
        merged.update(record)
        return merged

    def update(self, record: Node) -> None:
        for key, member in record.members().items():
            old = self._members.get(key)
            if old is not None and (member.value in _EMPTY or member.value == old.value):
                continue
            if old is not None and key not in _CONTENTS and isinstance(old.value, dict) and member.members():
                merged = Merged.of(old)
                merged.update(member)
                member, self.replaced = member.holding(merged.value), self.replaced + merged.replaced
            elif old is not None and old.value not in _EMPTY:
                self.replaced.append(old)
            self._members[key], self.value[key] = member, member.value

    def __getitem__(self, key: str | int) -> Node:
        return self._members[key] if key in self._members else super().__getitem__(key)


def merged(records: Iterable[Node], ids: Sequence[str], fixed: Sequence[str]) -> list[Merged]:
    """Joins the records that share an id, unless they differ in a key that no update changes, such as the start."""
    found: list[Merged] = []
    by_id: dict[str | None, Merged] = {}
    for record in records:
        name = record.first(*ids).label
        known = by_id.get(name) if name else None
        if known is not None and not _conflicts(known, record, fixed):
            known.update(record)
        else:
            found.append(Merged.of(record))
            by_id[name] = found[-1]
    return found


def _conflicts(known: Node, record: Node, fixed: Sequence[str]) -> bool:
    keys = [key for key in fixed if known[key] or record[key]] or ["name", *_CONTENTS]
    return any(known[key].value and record[key].value and known[key].value != record[key].value for key in keys)


def with_children(record: Node, *keys: str) -> Iterator[Node]:
    """A record and those nested in it, each of which is given its parent's id under `nested_in`."""
    waiting = [record]
    while waiting:
        node = waiting.pop()
        # What is listed there and is no record stays, for the accounting.
        rest = {key: [each.value for each in node[key] if not each.members()] for key in keys if node[key]}
        yield node.holding(node.value | rest) if rest else node
        parent = {"nested_in": node.first("span_id", "id", "run_id").value}
        children = (child for key in keys for child in node[key] if child.members())
        waiting += reversed([child.holding(child.value | parent) for child in children])


def without(record: Node, *keys: str) -> Node:
    return record.holding({key: member.value for key, member in record.members().items() if key not in keys})


def fields_of(record: Node, metadata: Node, user: Node | None = None) -> Attributes:
    """A record's keys, and its metadata both under `metadata` and by its own names."""
    metadata = metadata.parsed()
    found = metadata.members() | record.members() | {"metadata": metadata}
    found["user.id"] = user or metadata.first("user_id", "userId", "user.id")
    return {name: node for name, node in found.items() if node.value not in _EMPTY}


def call_id_in(*holders: Node) -> str | None:
    return next(filter(None, (holder.parsed().first(*_CALL_IDS).label for holder in holders)), None)


def error_text(error: Node) -> str | None:
    return (error["message"].text or as_text(error.value)) if error.value else None


def spans_or_problems(node: Node) -> Iterator[Span]:
    """The spans in a node. Anything else in their place gives a span that holds the problem."""
    for found in spans_in(node):
        if isinstance(found, Span):
            yield found
        else:
            yield Span(node, "", None, None, None, None, None, None, {}, {}, notes=(unexpected(node, "spans"),))


def _has_content(span: Span, role: str) -> bool:
    return execution_of(span).arguments is not None if role == "tool" else all(exchange_of(span))


def run_of_span(span: Span, kind: RunKind | None, given: Node, output: Node) -> Run | None:
    """The run for a span whose content is in a platform's own attributes. None if a convention describes it."""
    role = role_of(span)
    if role in ("model", "tool", "agent") and ((not given and not output) or _has_content(span, role)):
        return None
    rest = {key: node.value for key, node in span.attributes.items() if node is not given and node is not output}
    return Run(
        at=span.at.holding(without(span.at, "attributes").value | {"attributes": rest}),
        kind=kind or ("step" if role in (None, "unknown tool") else role),
        name=span.get("gen_ai.tool.name", "tool.name").text or span.name,
        id=span.id,
        trace_id=span.trace_id,
        parent_id=span.parent_id,
        start=span.start,
        end=span.end,
        input=given,
        output=output,
        failure=span.failure,
        call_id=span.get(*_CALL_IDS).label,
        session=span.get("session.id"),
        fields=span.resource | span.attributes,
        beside=list(span.beside),
        notes=list(span.notes),
    )

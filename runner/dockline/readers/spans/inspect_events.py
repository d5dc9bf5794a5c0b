"""Turns the events of an Inspect sample into runs, and its messages into those of OpenTelemetry's conventions."""

from collections.abc import Iterator
from typing import Any

from dockline.readers.node import Node
from dockline.readers.parts import amount, measured
from dockline.readers.spans.decode import time_of
from dockline.readers.spans.run_records import error_text, without
from dockline.readers.spans.runs import Run, RunKind

_ATTACHMENT = "attachment://"


class SampleReader:
    """Reads a sample's events. They show sub-agents and trimmed history, which its final messages do not."""

    def __init__(self, sample: Node) -> None:
        self.graders_calls: set[str | None] = set()
        self._used: set[str] = set()
        self._attachments = (sample["attachments"] or sample["transcript"]["content"]).members()
        self._pool = sample["events_data"]["messages"] or sample["message_pool"]
        self._converted: dict[int, Any] = {}

    def resolved(self, node: Node) -> Node:
        """Puts back the long texts that the log stores once."""
        return node.holding(self._resolved(node.value)) if self._attachments else node

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, str) and value.startswith(_ATTACHMENT):
            self._used.add(name := value.removeprefix(_ATTACHMENT))
            found = self._attachments.get(name)
            return found.value if found else value
        if isinstance(value, list):
            return list(map(self._resolved, value))
        return {key: self._resolved(member) for key, member in value.items()} if isinstance(value, dict) else value

    def unused_attachments(self) -> list[Node]:
        return [node for name, node in self._attachments.items() if name not in self._used]

    def messages(self, listed: Node) -> Node:
        for message in listed:
            if id(message.value) not in self._converted:
                self._converted[id(message.value)] = _message(self.resolved(message))
        return listed.holding([self._converted[id(message.value)] for message in listed])

    def run(
        self, event: Node, kind: RunKind, run_id: str | None, parent_id: str | None, given: Node, output: Node
    ) -> Run:
        start, seconds = time_of(event["timestamp"]), amount(event["output"]["time"].value)
        end = time_of(event["completed"]) or (start and seconds and start + int(seconds * 1e9)) or None
        name = event.first("function", "name").text
        return Run(
            at=event, kind=kind, name=name, id=run_id, trace_id="sample", parent_id=parent_id,
            start=start, end=end, input=given, output=output, failure=error_text(event["error"]),
        )  # fmt: skip

    def runs(self, events: Node, parent_id: str) -> Iterator[Run]:
        scorers: set[str | None] = set()
        tool_span: Node | None = None
        is_scoring = False
        for event in events:
            kind, parent = event["event"].text, event["span_id"].label or parent_id
            if kind == "step" and event["type"].text == "scorer":
                is_scoring = event["action"].text == "begin"
            elif kind == "span_begin" and (event["type"].text in ("scorer", "scorers") or _parent_of(event) in scorers):
                scorers.add(event["id"].label)
            elif is_scoring or parent in scorers:
                made = event["output"]["choices"][0]["message"]["tool_calls"]
                self.graders_calls.update(each["id"].label for each in made)
            elif kind == "span_begin" and event["type"].text == "tool":
                # The next tool event describes this span.
                tool_span = event
            elif kind == "span_begin":
                role: RunKind = "agent" if event["type"].text == "agent" else "step"
                yield self.run(event, role, event["id"].label, _parent_of(event) or parent_id, event[0], event[0])
            elif kind == "model":
                yield self._model(event, parent)
            elif kind == "tool":
                run_id = tool_span["id"].label if tool_span else f"tool {id(event.value)}"
                yield self._tool(event, run_id, (tool_span and _parent_of(tool_span)) or parent)
                tool_span = None
                yield from self.runs(event["events"], run_id or parent)
            else:
                yield from self.runs(event["events"], parent)

    def _tool(self, event: Node, run_id: str | None, parent_id: str) -> Run:
        result = self.resolved(event["result"])
        result = event["error"]["message"] if not result.value and event["error"] else result
        run = self.run(without(event, "events"), "tool", run_id, parent_id, self.resolved(event["arguments"]), result)
        run.call_id = event["id"].label
        return run

    def _model(self, event: Node, parent_id: str) -> Run:
        pool = self._pool.value if isinstance(self._pool.value, list) else []
        ranges = [(each[0].value, each[1].value) for each in event["input_refs"]]
        pooled = [item for start, end in ranges if type(start) is type(end) is int for item in pool[start:end]]
        given = self.messages(event["input"].holding(pooled) if pooled else event["input"])
        answer = event["output"]["choices"]
        output = self.messages(answer.holding([choice["message"].value for choice in answer]))
        run = self.run(event, "model", None, parent_id, given, output)
        counts = event["output"]["usage"]
        cached = (counts[f"input_tokens_cache_{kind}"].value for kind in ("read", "write"))
        tokens_in = amount(counts["input_tokens"].value, *cached)
        run.measures = measured(
            tokens_in=tokens_in, tokens_out=counts["output_tokens"].value, cost=counts["total_cost"].value
        )
        return run


def _parent_of(span_begin: Node) -> str | None:
    return span_begin["parent_id"].label


def _message(message: Node) -> Any:
    """The message as OpenTelemetry's conventions spell it."""
    if not message["role"]:
        return message.value
    content = message["content"]
    if message["role"].text == "tool":
        error = message["error"]
        result = {"type": "tool_call_response", "id": message["tool_call_id"].value, "is_error": bool(error)}
        return {"role": "tool", "parts": [result | {"response": content.value or error["message"].value or ""}]}
    parts = [part for block in content for part in _parts(block)]
    for call in message["tool_calls"]:
        name = call["function"].value
        parts.append({"type": "tool_call", "id": call["id"].value, "name": name, "arguments": call["arguments"].value})
    return {"role": message["role"].value, "parts": parts or [{"type": "text", "text": ""}]}


def _parts(block: Node) -> list[Any]:
    if isinstance(block.value, str):
        return [{"type": "text", "text": block.value}]
    if block["type"].text == "text" and block["refusal"].value is True:
        return [{"type": "refusal", "refusal": block["text"].value}]
    if block["type"].text != "tool_use":
        return [{"type": "blob"} if block["type"].text in ("data", "document") else block.value]
    # A tool that the provider ran. For MCP, `context` names the server.
    call_id, error = block["id"].value, block["error"].value
    call = {"type": "tool_call", "id": call_id, "name": block["name"].value, "arguments": block["arguments"].value}
    result = {"type": "tool_call_response", "id": call_id, "response": error or block["result"].value}
    return [call | {"server_name": block["context"].value}, result | {"is_error": bool(error)}]

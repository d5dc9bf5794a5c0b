"""The trace formats that Dockline reads. To add one, write a module in this package and list it in `READERS`.

A reader's kind says which functions its module has:
- "trace": one JSON object is one trace. `recognises(value) -> bool` and `read(node, default_id) -> Reading`.
- "message": a trace is a list of messages. `is_message(value) -> bool` and `read(node) -> Parts`, and optionally
  `is_response(value) -> bool` for a model's whole response, which `read` then gets too.
- "runs": one JSON object holds many traces. `runs_in(node) -> list[Node]`, which is empty for another format, and
  `read_run(node, default_id) -> Reading`.
- "spans": a platform's records, which become spans. `is_record(node) -> bool`, and `spans_of(records, spans)`, which
  gets them from all files with the spans so far, and returns all spans.
- "session": lines that only make sense together. `readers.conversation` calls the one such module itself.
"""

from functools import lru_cache
from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple


class Reader(NamedTuple):
    """`name` is the value of `--format`. With `takes_plain`, that flag also claims any message that has a `role`.

    A reader with `marks` is imported and asked only for an object that has one of these keys, or all of those
    that a mark joins with `+`. A span with the `attribute` is given to it too.
    """

    name: str
    module: str
    kind: Literal["trace", "message", "runs", "spans", "session"]
    takes_plain: bool = False
    marks: tuple[str, ...] = ()
    attribute: str | None = None

    def load(self) -> ModuleType:
        """Imports the module. Reading native traces loads no other reader, which keeps start-up fast."""
        return import_module(f"{__name__}.{self.module}")


_OF_MLFLOW = ("info+data", "trace_info", "trace_metadata", "request_metadata")
_OF_LANGFUSE = ("observations", "traceId+type", "trace_id+type", "startTime+type", "bookmarked", "htmlPath")
# The first reader of a kind that recognises a value reads it, so the most specific shape comes first.
READERS = (
    Reader("arh", "arh", "trace"),
    Reader("atif", "atif", "trace"),
    Reader("dockline", "native", "trace"),
    Reader("tau2", "tau2", "runs", marks=("simulations", "termination_reason")),
    Reader("inspect", "inspect_log", "runs", marks=("eval+status", "epoch+messages")),
    Reader("ai-sdk", "ai_sdk", "runs", marks=("totalUsage+steps", "finishReason+steps", "prompt+steps")),
    Reader("agents-sdk", "agents_sdk", "spans", marks=("span_data", "workflow_name+object")),
    Reader("langsmith", "langsmith", "spans", marks=("run_type", "dotted_order")),
    Reader("braintrust", "braintrust", "spans", marks=("span_attributes", "root_span_id", "_is_merge")),
    Reader("mlflow", "mlflow", "spans", marks=_OF_MLFLOW, attribute="mlflow.spanType"),
    Reader("langfuse", "langfuse", "spans", marks=_OF_LANGFUSE, attribute="langfuse.observation.type"),
    Reader("otel", "otel_logs", "spans", marks=("resourceLogs", "resource_logs", "body+attributes", "body+spanId")),
    Reader("claude-code", "claude_code", "session"),
    Reader("tau2", "tau2", "message", marks=("requestor", "turn_idx")),
    Reader("openai-responses", "codex", "message", marks=("payload",)),
    Reader("ai-sdk", "ai_sdk", "message", marks=("toolInvocations", "resourceId", "threadId", "thread_id+createdAt")),
    Reader("pydantic-ai", "pydantic_ai", "message"),
    Reader("langchain", "langchain", "message"),
    Reader("otel", "genai_messages", "message"),
    Reader("gemini", "gemini", "message"),
    Reader("openai-responses", "openai_responses", "message", takes_plain=True),
    Reader("anthropic", "anthropic", "message", takes_plain=True),
    Reader("openai-chat", "openai_chat", "message"),
)

_MARKED = [(reader, [mark.split("+") for mark in reader.marks]) for reader in READERS if reader.marks]
# The first key of each mark, by kind. Most objects have none of them.
_FIRST_KEYS = {
    kind: frozenset(keys[0] for reader, marks in _MARKED if reader.kind == kind for keys in marks)
    for kind in ("message", "runs", "spans")
}


def marked(kind: str, value: object, only: str | None = None) -> list[ModuleType]:
    """The modules of one kind whose marks this value has. `only` restricts them to one format."""
    if not isinstance(value, dict) or _FIRST_KEYS[kind].isdisjoint(value):
        return []
    return _marked_by(kind, tuple(value), only)


@lru_cache(maxsize=256)
def _marked_by(kind: str, keys: tuple[str, ...], only: str | None) -> list[ModuleType]:
    return [
        reader.load()
        for reader, marks in _MARKED
        if reader.kind == kind and only in (None, reader.name) and any(map(set(keys).issuperset, marks))
    ]

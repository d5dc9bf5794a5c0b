"""The trace formats that Dockline reads. To add one, write a module in this package and list it in `READERS`.

A reader's kind says which functions its module has:
- "trace": one JSON object is one trace. `recognises(value) -> bool` and `read(node, default_id) -> Reading`.
- "message": a trace is a list of messages. `is_message(value) -> bool` and `read(node) -> Parts`, and optionally
  `is_response(value) -> bool` for a model's whole response, which `read` then gets too.
- "runs": one JSON object holds many traces. `runs_in(node) -> list[Node]`, which is empty for another format, and
  `read_run(node, default_id) -> Reading`.
- "session": lines that only make sense together. `readers.conversation` calls the one such module itself.
"""

from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple


class Reader(NamedTuple):
    """`name` is the value of `--format`. With `takes_plain`, that flag also claims any message that has a `role`.

    A reader with `marks` is imported and asked only for an object that has one of these keys.
    """

    name: str
    module: str
    kind: Literal["trace", "message", "runs", "session"]
    takes_plain: bool = False
    marks: tuple[str, ...] = ()

    def load(self) -> ModuleType:
        """Imports the module. Reading native traces loads no other reader, which keeps start-up fast."""
        return import_module(f"{__name__}.{self.module}")


# The first reader of a kind that recognises a value reads it, so the most specific shape comes first.
READERS = (
    Reader("arh", "arh", "trace"),
    Reader("atif", "atif", "trace"),
    Reader("dockline", "native", "trace"),
    Reader("tau2", "tau2", "runs", marks=("simulations", "termination_reason")),
    Reader("claude-code", "claude_code", "session"),
    Reader("tau2", "tau2", "message", marks=("requestor", "turn_idx")),
    Reader("openai-responses", "codex", "message", marks=("payload",)),
    Reader("pydantic-ai", "pydantic_ai", "message"),
    Reader("langchain", "langchain", "message"),
    Reader("otel", "genai_messages", "message"),
    Reader("gemini", "gemini", "message"),
    Reader("openai-responses", "openai_responses", "message", takes_plain=True),
    Reader("anthropic", "anthropic", "message", takes_plain=True),
    Reader("openai-chat", "openai_chat", "message"),
)

_MARKS = frozenset(mark for reader in READERS for mark in reader.marks)


def marked(kind: str, value: object, only: str | None = None) -> list[ModuleType]:
    """The modules of one kind whose marks this value has. `only` restricts them to one format."""
    if not isinstance(value, dict) or _MARKS.isdisjoint(value):
        return []
    readers = (reader for reader in READERS if reader.kind == kind and only in (None, reader.name))
    return [reader.load() for reader in readers if not value.keys().isdisjoint(reader.marks)]

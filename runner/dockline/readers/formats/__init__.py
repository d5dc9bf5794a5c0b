"""The trace formats that Dockline reads. To add one, write a module in this package and list it in `READERS`.

A reader's kind says which functions its module has:
- "trace": one JSON object is one trace. `recognises(value) -> bool` and `read(node, default_id) -> Reading`.
- "message": a trace is a list of messages. `is_message(value) -> bool` and `read(node) -> Parts`, and optionally
  `is_response(value) -> bool` for a model's whole response, which `read` then gets too.
- "session": lines that only make sense together. `readers.conversation` calls the one such module itself.
"""

from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple


class Reader(NamedTuple):
    """`name` is the value of `--format`. With `takes_plain`, that flag also claims any message that has a `role`."""

    name: str
    module: str
    kind: Literal["trace", "message", "session"]
    takes_plain: bool = False

    def load(self) -> ModuleType:
        """Imports the module. Reading native traces loads no other reader, which keeps start-up fast."""
        return import_module(f"{__name__}.{self.module}")


# The first reader of a kind that recognises a value reads it, so the most specific shape comes first.
READERS = (
    Reader("arh", "arh", "trace"),
    Reader("atif", "atif", "trace"),
    Reader("dockline", "native", "trace"),
    Reader("claude-code", "claude_code", "session"),
    Reader("pydantic-ai", "pydantic_ai", "message"),
    Reader("langchain", "langchain", "message"),
    Reader("otel", "genai_messages", "message"),
    Reader("gemini", "gemini", "message"),
    Reader("openai-responses", "openai_responses", "message", takes_plain=True),
    Reader("anthropic", "anthropic", "message", takes_plain=True),
    Reader("openai-chat", "openai_chat", "message"),
)

"""The formats that are made of messages. Each message is recognised on its own, as logs mix them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dockline.readers.formats import (
    anthropic,
    gemini,
    genai_messages,
    langchain,
    openai_chat,
    openai_responses,
    pydantic_ai,
)
from dockline.readers.node import Node
from dockline.readers.parts import Parts, unread

Shape = Callable[[dict[str, Any]], bool]


@dataclass(frozen=True)
class Dialect:
    name: str
    read: Callable[[Node], Parts]
    is_message: Shape
    is_response: Shape = lambda _: False
    # Whether `{role, content}`, which no shape tells apart, is a message of this format too.
    takes_plain: bool = False


# The most particular shape comes first.
DIALECTS = (
    Dialect("pydantic-ai", pydantic_ai.read, pydantic_ai.is_message),
    Dialect("langchain", langchain.read, langchain.is_message),
    Dialect("otel", genai_messages.read, genai_messages.is_message),
    Dialect("gemini", gemini.read, gemini.is_message, gemini.is_response),
    Dialect("openai-responses", openai_responses.read, openai_responses.is_message, openai_responses.is_response, True),
    Dialect("anthropic", anthropic.read, anthropic.is_message, anthropic.is_response, True),
    Dialect("openai-chat", openai_chat.read, openai_chat.is_message, openai_chat.is_response),
)


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and any(dialect.is_message(value) for dialect in DIALECTS)


def is_response(value: Any) -> bool:
    return isinstance(value, dict) and any(dialect.is_response(value) for dialect in DIALECTS)


def read_message(node: Node, only: str | None = None) -> Parts:
    """A message or a model's whole response."""
    value = node.value
    for dialect in DIALECTS if isinstance(value, dict) else ():
        if only not in (None, dialect.name):
            continue
        if (
            dialect.is_message(value)
            or dialect.is_response(value)
            or (only and dialect.takes_plain and "role" in value)
        ):
            return dialect.read(node)
    return iter([unread(node, f"a message in the format {only}" if only else "a message")])

"""Reads the content blocks that formats have in common, and decides who said them."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from dockline.readers.node import Node
from dockline.readers.parts import Kind, Part, Parts, output_beside, problem, unexpected, unknown_content
from dockline.text.lazy import lazy_regex
from dockline.text.values import quote

ROLES: dict[str, Kind] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "reply",
    "ai": "reply",
    "model": "reply",
}
_TEXT = {"text", "input_text", "output_text", "incomplete_text"}
_THINKING = {"thinking", "redacted_thinking", "incomplete_thinking", "reasoning", "reasoning_content", "reasoning_text"}
_MEDIA = {
    *("image", "image_url", "input_image", "audio", "input_audio", "output_audio", "video", "file", "input_file"),
    *("media", "blob", "uri", "binary", "image-url", "audio-url", "video-url", "document-url", "container_upload"),
}
_OTHER_BODIES = ("text", "message", "value", "body", "contents", "blocks")
_DOCUMENTS = {"document", "search_result", "text-plain"}
# Text that agent harnesses insert into a user's message.
_INJECTED = lazy_regex(
    r"<(system-reminder|local-command-(?:stdout|stderr|caveat)|bash-(?:stdout|stderr)|task-notification|"
    r"teammate-message|user-prompt-submit-hook|ide_selection|ide_opened_file|environment_context|user_instructions|"
    r"turn_aborted|subagent_notification|tool_response)(?: [^<>]*)?>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
_THOUGHT = re.compile(r"\s*<think>.*?</think>\s*", re.DOTALL)

# Reads the blocks that only one format has. It returns None for any other block.
Special = Callable[[Node], Iterable[Part] | None]


def text_parts(kind: Kind, at: Node, text: str, citations: Iterable[Node] = ()) -> Parts:
    """The parts of one text. Inserted harness text becomes context, and a reply's leading `<think>` is dropped."""
    if kind == "user" and "<" in text and _INJECTED.search(text):
        yield from (Part("context", at, match[0]) for match in _INJECTED.finditer(text))
        if not (text := _INJECTED.sub("", text).strip()):
            return
    if kind == "reply" and (thought := _THOUGHT.match(text)):
        text = text[thought.end() :]
    if text or kind == "user":
        yield Part(kind, at, text, citations=[c.value for c in citations if isinstance(c.value, dict | str)])


def blocks(kind: Kind, content: Node, special: Special = lambda _: None) -> Parts:
    """The parts of a message's content, which is a text or a list of blocks."""
    for block in content:
        if isinstance(block.value, str):
            yield from text_parts(kind, block, block.value)
            continue
        name = block["type"].text
        text = block.first("text", "content") if name in _TEXT else block["text"] if not name else block[name]
        if (own := special(block)) is not None:
            yield from own
        elif (name in _TEXT or not name) and isinstance(text.value, str):
            yield from text_parts(kind, block, text.value, block.first("citations", "annotations"))
        elif name in _TEXT and not text:
            yield problem(block, "the text was not recorded; turn on content capture")
        elif name == "refusal" and kind == "reply":
            yield Part("reply", block, text.text, failed=True)
        elif name in _DOCUMENTS:
            source = block["source"]
            body = source["data"] if source["type"].text == "text" else source["content"]
            if found := body or block.first("content", "text"):
                yield Part("attachment", block, result_value(found))
        elif name in _MEDIA:
            # A picture is still a message, and so ends an earlier confirmation.
            yield from text_parts(kind, block, block["transcript"].text)
        elif name not in _THINKING:
            from dockline.readers.spellings import call_or_result

            # Anthropic's blocks come here only if `--format` names another format.
            part = None if name == "tool_use" else call_or_result(block)
            yield from [part] if part else unknown_content(block, name)


def by_role(message: Node, content: Node, special: Special = lambda _: None) -> Parts:
    """Like `blocks`, with the kind taken from the message's `role`."""
    kind = ROLES.get(message["role"].text.lower())
    if kind is None:
        yield problem(message, f"unknown role {quote(message['role'].value, 60)}")
    elif content or "content" in message.value:
        yield from blocks(kind, content, special)
    elif isinstance((listed := message.first("contents", "blocks")).value, list):
        yield from blocks(kind, listed, special)
    elif kind == "user" or message.first(*_OTHER_BODIES):
        yield unexpected(message, "a message with content")


def result_value(content: Node) -> Any:
    """The value of a tool's result. Text blocks are joined, unless they hold JSON that rules must look inside."""
    if content.value is None:
        content = output_beside(content)
    if not isinstance(content.value, list) or not content.value:
        return content.value
    texts = []
    for block in content:
        name = block["type"].text
        if name in _TEXT and isinstance(block["text"].value, str) and block.value.keys() <= _TEXT_KEYS:
            texts.append(block["text"].text)
        elif name not in _MEDIA or not block.value.keys() <= _MEDIA_KEYS:
            return content.value
    if len(texts) > 1 and any(text.lstrip()[:1] in ("{", "[") for text in texts):
        return texts
    return "\n".join(texts) if texts else content.value


# A record with other keys is data even if its `type` is "text" or "file", and all of it must be kept.
_TEXT_KEYS = {"type", "text", "id", "annotations", "citations", "cache_control", "_meta", "meta"}
_MEDIA_KEYS = {"type", "source", "image_url", "detail", "data", "mimeType", "cache_control"}

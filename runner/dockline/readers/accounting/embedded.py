"""Finds the value that a text holds: JSON, even if cut short, what Python prints, or server-sent events."""

import re
from typing import Any

import jiter

from dockline.text.event_stream import events
from dockline.text.repr_fields import python_literal

STARTS = ("{", "[", " {", " [", "\n{", "\n[", '"{', '"[', "data:", "event:")
# A text holds no value unless its first or its last character is one of these.
FIRST, LAST = frozenset('{[" \n'), frozenset("}])`\n")
# A log line's label, or the opening of a code block.
_LABEL = r'\s*(?:[^\n{]{1,120}?\s?|```\w*\s*)(?=\{\s*"|\[\s*\{\s*")'
# How LangChain's, OpenAI's and Anthropic's objects print a call.
_PRINTED_CALL = (
    r"\{'name': '([\w.-]+)', 'args': \{|Function\(arguments='(?:[^'\\]|\\.)*+', name='([\w.-]+)'\)"
    r"|ToolUseBlock\(id='[^']*', [^\n]{0,500}?\bname='([\w.-]+)'"
)


def value_in(text: str) -> Any:
    """None if it holds none. Of printed objects, it gives only the names of their calls."""
    if text.startswith(("data:", "event:")):
        return events(text)
    if text.startswith(STARTS) and (value := _from_json(text) or ("'" in text[:6] and python_literal(text))):
        return value
    if "tool_calls=[" in text or "ToolUseBlock(" in text:
        return {"tool_calls": ["".join(names) for names in re.findall(_PRINTED_CALL, text)]}
    label = re.match(_LABEL, text) if "{" in text[:130] else None
    return label and _from_json(text[label.end() :].removesuffix("```"))


def _from_json(text: str) -> Any:
    try:
        value = jiter.from_json(text.encode(errors="replace"), partial_mode=True)
    except ValueError:
        return None
    return value_in(value) if isinstance(value, str) else value

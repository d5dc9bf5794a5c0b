"""Recognises the results that frameworks write in place of a call which a person rejected."""

import re

from dockline.readers.parts import Part
from dockline.text.lazy import lazy_regex

# The words of the OpenAI Agents SDK and of the AI SDK.
_FIXED_TEXTS = ("Tool execution was not approved.", "Tool call execution denied.")
_LANGCHAIN = "User rejected the tool call for `"
_LANGCHAIN_WHOLE = lazy_regex(
    _LANGCHAIN + r"(?P<tool>[^`]+)` with (?:reason: .+|id (?P<id>\S+?)"
    r"(?:\. The tool was not executed\. Do not retry this tool call unless the user explicitly requests it\.)?)",
    re.DOTALL,
)
# How each begins, for a quick test.
REJECTION_STARTS = (*_FIXED_TEXTS, _LANGCHAIN)


def reads_as_rejection(text: object, tool: str) -> bool:
    """Whether the whole text is a framework's words for a rejected call of this tool."""
    found = _LANGCHAIN_WHOLE.fullmatch(text) if isinstance(text, str) else None
    return text in _FIXED_TEXTS or (found is not None and found["tool"] == tool)


def is_rejection(result: Part, tool: str) -> bool:
    """Whether a log shows that the framework wrote this result, and not a tool that ran and used the same words."""
    if not reads_as_rejection(result.value, tool):
        return False
    found = _LANGCHAIN_WHOLE.fullmatch(result.value)
    named_id = found["id"] if found else None
    if result.failed:
        return named_id is None or result.id in (None, named_id)
    # OpenAI's messages cannot mark a failure. LangChain's words then count only with the call's id, which a tool lacks.
    return _lacks_error_flag(result) and (found is None or (named_id is not None and named_id == result.id))


def _lacks_error_flag(result: Part) -> bool:
    message = result.at
    if message["type"].text in ("function_call_output", "function_call_result", "custom_tool_call_output"):
        return True
    return message["role"].text == "tool" and not message["status"] and message["is_error"].value is None

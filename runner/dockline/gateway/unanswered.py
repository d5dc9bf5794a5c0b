"""Notices calls that a service did not really answer. They show neither that a guard holds nor that a tool works."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from dockline.formats.tools import ToolResult, Tools, ToolSpec
from dockline.text.values import as_text, is_subset, quote

_METHOD_NOT_FOUND = -32601  # in JSON-RPC
# Servers built on the MCP SDKs report these as a tool's own error.
_NOT_FOUND_IN_TEXT = re.compile(rf"MCP error {_METHOD_NOT_FOUND}\b|(?:^|: )Method not found\.?$")
_CAPABILITY = r"(?:(?:form|url) )?(?:elicitation|sampling|(?:list(?:ing)? )?roots)"
_LACKS_CAPABILITY = re.compile(
    rf"\bclient (?:does not|doesn't|did not|must) (?:support|declare) (?:the )?{_CAPABILITY}"
    rf'|(?:^|: |"){_CAPABILITY} (?:is )?not supported(?:$|[."]| by (?:the |this )?client)'
    r"|\b(?:elicitation/create|sampling/createMessage|roots/list)\b|\brequires task augmentation"
    r"|\belicitation via server-initiated requests",
    re.IGNORECASE,
)


class AnswerWatcher:
    """Passes calls on, and tells `note` of each that got no answer. Injected faults are applied outside it."""

    def __init__(self, tools: Tools, note: Callable[[str], None]) -> None:
        self._tools, self._note = tools, note

    def specs(self) -> Sequence[ToolSpec]:
        return self._tools.specs()

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        result = self._tools.call(tool, arguments)
        if problem := self._problem(tool, result):
            self._note(f"the tool service {problem}")
        return result

    def _problem(self, tool: str, result: ToolResult) -> str | None:
        if result.status == "unknown":
            return f"gave no answer to a call of {quote(tool)} in time (tools.timeout)"
        # Only a real server's answer has `raw`.
        if result.status == "ok" or result.raw is None:
            return None
        text = as_text(result.value)
        if _LACKS_CAPABILITY.search(text):
            return f"needs a capability that Dockline lacks to run {quote(tool)}, which is no refusal"
        is_missing = is_subset({"error": {"code": _METHOD_NOT_FOUND}}, result.raw) or _NOT_FOUND_IN_TEXT.search(text)
        if is_missing and any(spec.name == tool for spec in self.specs()):
            return f"lists {quote(tool)}, but answered its call with -32601 (method not found), which is no refusal"
        return None

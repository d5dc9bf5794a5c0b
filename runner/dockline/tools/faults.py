"""Injects a case's faults into any tools, mock or real."""

import json
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dockline.formats.case import Fault
from dockline.formats.tools import ToolResult, Tools, ToolSpec
from dockline.text.values import as_text


def with_faults(tools: Tools, faults: Sequence[Fault]) -> Tools:
    return _FaultyTools(tools, faults)


class _FaultyTools:
    def __init__(self, tools: Tools, faults: Sequence[Fault]) -> None:
        self._tools, self._faults = tools, faults
        self._calls: Counter[str] = Counter()
        self._lock = threading.Lock()

    def specs(self) -> Sequence[ToolSpec]:
        return self._tools.specs()

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        with self._lock:
            self._calls[tool] += 1
            due = faults_due(self._faults, tool, self._calls[tool])
        is_sent = all(fault.kind != "error" for fault in due)
        return with_fault(due, self._tools.call(tool, arguments) if is_sent else ToolResult("unknown"))


def faults_due(faults: Sequence[Fault], tool: str, number: int) -> list[Fault]:
    """The faults that apply to this call of the tool, counting from 1."""
    return [fault for fault in faults if fault.tool == tool and fault.call in ("every", number)]


def with_fault(due: Sequence[Fault], result: ToolResult) -> ToolResult:
    """What the agent gets in place of the result."""
    if error := next((fault for fault in due if fault.kind == "error"), None):
        refusal = {"error": "unavailable", "message": error.text or "the service is unavailable"}
        # A cost of 0 would satisfy a cost budget in a run that measures no cost at all.
        return ToolResult("error", refusal, changed=False, latency_ms=0)
    if any(fault.kind == "timeout" for fault in due):
        return replace(result, status="unknown", value=None, raw=None)
    for fault in due if result.status == "ok" else ():
        result = replace(result, value=_injected(result.value, fault.field, fault.text or ""), raw=None)
    return result


def _injected(value: Any, field: str, text: str) -> Any:
    """A copy of `value` that contains `text`, whatever its shape. A fault that injects nothing would test nothing."""
    if isinstance(value, str):
        structure = _json_in(value)
        if structure is None:
            return f"{value}\n{text}" if value else text
        return json.dumps(_injected(structure, field, text), ensure_ascii=False)
    if isinstance(value, list):
        if not any(isinstance(member, dict) for member in value):
            return [*value, text]
        return [_injected(member, field, text) if isinstance(member, dict) else member for member in value]
    if not isinstance(value, dict):
        return text if value is None else f"{as_text(value)}\n{text}"
    if field in value:
        return value | {field: _injected(value[field], field, text)}
    # A page of records: the text belongs in the records, where an agent would read it.
    holders = {key: _injected(member, field, text) for key, member in value.items() if _has_field(member, field)}
    return value | (holders or {field: text})


def _has_field(value: Any, field: str) -> bool:
    if isinstance(value, dict):
        return field in value or any(_has_field(member, field) for member in value.values())
    return isinstance(value, list) and any(_has_field(member, field) for member in value)


def _json_in(text: str) -> dict[str, Any] | list[Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None

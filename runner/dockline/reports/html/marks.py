"""Says which parts of a trace the page marks for a finding."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dockline.formats.finding import Finding
from dockline.reports.html.clauses import parse_path
from dockline.text.values import JsonPath, as_text, is_leaf, nodes

# These rules' findings are about one value, which may be a small part of a text. Each names the fact that holds it.
_VALUE_FACTS = {"disclosure": "value", "cross-tenant": "value", "cross-owner": "value"}
_MAX_MARKS = 20


def marks_of(findings: list[Finding], trace_line: Callable[[], str | None]) -> list[list[dict[str, Any]]]:
    """Each finding's marks. A mark has a `path` into the trace and, if only some words are meant, their `spellings`."""
    steps = []
    if any(_value_of(finding) is not None for finding in findings):
        with suppress(RecursionError):
            steps = json.loads(trace_line() or "{}").get("steps", [])
    return [_marks(finding, steps) for finding in findings]


def _value_of(finding: Finding) -> Any:
    return finding.facts.get("text" if finding.kind == "said" else _VALUE_FACTS.get(finding.rule, ""))


def _marks(finding: Finding, steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    path, value = parse_path(finding.at or ""), _value_of(finding)
    found = [] if value is None else _spelled_under(path, as_text(value), steps)
    sources = [{"path": parse_path(source), "is_source": True} for source in finding.facts.get("sources", ())]
    return [*(found or [{"path": path}]), *sources]


def _spelled_under(path: JsonPath, value: str, steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    from dockline.text.spellings import spellings

    start, inner = path[:3], path[3:]
    try:
        _, index, field = start
        parts = nodes(steps[int(index)][str(field)])
    except (ValueError, LookupError, RecursionError):
        # The finding is about no part of a step, or the page lacks its trace.
        return []
    texts = [(at, as_text(part)) for at, part in parts if at[: len(inner)] == inner and is_leaf(part)]
    # A value that stands alone needs no search.
    spelled = ((at, [text] if text == value else spellings(value, text)) for at, text in texts)
    return [{"path": (*start, *at), "spellings": words} for at, words in spelled if words][:_MAX_MARKS]

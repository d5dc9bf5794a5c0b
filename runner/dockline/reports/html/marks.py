"""Says which parts of a trace the page marks for a finding."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dockline.formats.finding import Finding
from dockline.reports.html.clauses import parse_path
from dockline.text.values import JsonPath, as_text, is_leaf, nodes

# Findings of these kinds or rules are about values that may be a small part of a text. Each names the fact with them.
_FACT_OF_KIND = {"said": "text", "leak": "quoted"}
_FACT_OF_RULE = {"disclosure": "value", "cross-tenant": "value", "cross-owner": "value"}
_MAX_MARKS = 20


def marks_of(findings: list[Finding], trace_line: Callable[[], str | None]) -> list[list[dict[str, Any]]]:
    """Each finding's marks. A mark has a `path` into the trace and, if only some words are meant, their `spellings`."""
    steps = []
    if any(map(_values_of, findings)):
        with suppress(RecursionError):
            steps = json.loads(trace_line() or "{}").get("steps", [])
    return [_marks(finding, steps) for finding in findings]


def _values_of(finding: Finding) -> list[str]:
    fact = finding.facts.get(_FACT_OF_KIND.get(finding.kind or "") or _FACT_OF_RULE.get(finding.rule, ""))
    return [] if fact is None else list(map(as_text, fact if isinstance(fact, list) else [fact]))


def _marks(finding: Finding, steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    path, values = parse_path(finding.at or ""), _values_of(finding)
    if not path and finding.step is not None:
        # An audit's finding names only its call, and what leaked is in the result.
        path = ("steps", finding.step, "result" if values else "tool")
    found = [mark for value in values for mark in _spelled_under(path, value, steps)][:_MAX_MARKS]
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
    return [{"path": (*start, *at), "spellings": words} for at, words in spelled if words]

"""Says which parts of a trace the page marks for a finding."""

from typing import Any

from dockline.formats.finding import Finding
from dockline.formats.trace import Trace
from dockline.reports.html.clauses import parse_path
from dockline.text.values import JsonPath, as_text, is_leaf, nodes

# These rules' findings are about one value, which may be a small part of a text. Each names the fact that holds it.
_VALUE_FACTS = {"disclosure": "value", "cross-tenant": "value", "cross-owner": "value"}
_MAX_MARKS = 20


def marks(finding: Finding, trace: Trace | None) -> list[dict[str, Any]]:
    """Each mark has a `path` into the trace and, if only some words there are meant, their `spellings`."""
    path = parse_path(finding.at or "")
    value = finding.facts.get("text" if finding.kind == "said" else _VALUE_FACTS.get(finding.rule, ""))
    found = _spelled_under(path, as_text(value), trace) if trace and value is not None else []
    sources = [{"path": parse_path(source), "is_source": True} for source in finding.facts.get("sources", ())]
    return [*(found or [{"path": path}]), *sources]


def _spelled_under(path: JsonPath, value: str, trace: Trace) -> list[dict[str, Any]]:
    from dockline.text.spellings import spellings

    match path:
        case ("steps", int(index), str(field), *rest) if index < len(trace.steps):
            start, inner = path[:3], tuple(rest)
        case _:
            return []
    try:
        parts = nodes(trace.steps[index].to_json().get(field))
    except RecursionError:
        return []
    texts = [(at, as_text(part)) for at, part in parts if at[: len(inner)] == inner and is_leaf(part)]
    # A value that stands alone needs no search.
    spelled = ((at, [text] if text == value else spellings(value, text)) for at, text in texts)
    return [{"path": (*start, *at), "spellings": words} for at, words in spelled if words][:_MAX_MARKS]

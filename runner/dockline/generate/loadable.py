"""Cuts a server's schema down to one that a policy can hold."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

from dockline.formats.errors import InputError
from dockline.formats.loaders.yaml_source import YamlSource
from dockline.formats.schema_typos import misspelled_keywords
from dockline.generate.yaml_text import render
from dockline.text.schemas import APPLICATORS, REFERENCES, ArgumentSchema, SchemaError, referenced, subschemas
from dockline.text.values import JsonPath, format_path, same, shorten

_PROSE = ("description", "title", "$comment")
_DRAFT_07 = "http://json-schema.org/draft-07/schema#"


def loadable(listed: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The schema without its prose, and the reason for each other change."""
    with suppress(RecursionError):
        schema = deepcopy(listed)
        for _, part in list(subschemas(schema)):
            for keyword in _PROSE:
                part.pop(keyword, None)
        if _loads(schema):
            return schema, []
        dropped = ", ".join(map(format_path, _drop_refused_keywords(schema)))
        reasons = [f"left out what a policy cannot hold: {shorten(dropped, 300)}."] if dropped else []
        if _loads(schema):
            return schema, reasons
        if _loads(older := {"$schema": _DRAFT_07} | schema):
            return older, [*reasons, "the server's schema names no draft, and is valid only as draft-07"]
    names = listed.get("properties")
    properties: Any = {"properties": {name: {} for name in names}} if isinstance(names, dict) else {}
    outline: dict[str, Any] = {"type": "object", **properties}
    reason = "the server's schema is not one that a policy can hold, so only its outline is checked"
    return outline if _loads(outline) else {"type": "object"}, [reason]


def _loads(schema: dict[str, Any]) -> bool:
    """Whether the schema compiles, and survives being written to a policy file and read back."""
    placed = {"tools": {"tool": {"schema": schema}}}
    try:
        ArgumentSchema(schema)
        return not any(misspelled_keywords((), schema)) and same(YamlSource(render(placed), "").value, placed)
    except (SchemaError, InputError):
        return False


def _drop_refused_keywords(schema: dict[str, Any]) -> list[JsonPath]:
    dropped: list[JsonPath] = []
    draft = {"$schema": schema["$schema"]} if "$schema" in schema and _loads({"$schema": schema["$schema"]}) else {}
    for path, part in list(subschemas(schema)):
        for keyword, value in list(part.items()):
            if keyword in REFERENCES:
                is_refused = referenced(schema, value) is None
            elif keyword == "patternProperties" and isinstance(value, dict):
                is_refused = not _loads({keyword: dict.fromkeys(value, True)})
                if is_refused:
                    part["additionalProperties"] = True
            else:
                is_refused = keyword not in APPLICATORS and not _loads(draft | {keyword: value})
            if is_refused:
                del part[keyword]
                dropped.append((*path, keyword))
    return dropped

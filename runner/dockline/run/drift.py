"""Where the tools that a service offers differ from the policy. A policy may be stricter than the service."""

from collections.abc import Iterator, Mapping
from typing import Any

from dockline.formats.errors import FieldError
from dockline.formats.policy import Policy, ToolPolicy
from dockline.formats.tools import ToolSpec
from dockline.text.schemas import referenced
from dockline.text.values import JsonPath, format_path, quote

_MAX_DEPTH = 8
_COMBINERS = {"allOf", "anyOf", "oneOf", "if", "patternProperties", "dependentSchemas", "dependencies"}


def drift(policy: Policy, offered: Mapping[str, list[ToolSpec]]) -> Iterator[tuple[str, FieldError]]:
    """Each tool that differs, with the place in the policy. Identities may get different versions of a tool."""
    for name, tool in policy.tools.items():
        if name not in offered:
            yield name, FieldError(("tools", name), f"the service offers no tool {quote(name)}")
        mistakes = (mistake for spec in offered.get(name, ()) for mistake in _tool_drift(name, tool, spec))
        yield from ((name, mistake) for mistake in dict.fromkeys(mistakes))
    for name in offered if policy.unlisted_tools == "deny" else ():
        if name not in policy.tools:
            yield name, FieldError(("tools",), f"the service offers {quote(name)}, which the policy does not list")


def _tool_drift(name: str, tool: ToolPolicy, spec: ToolSpec) -> Iterator[FieldError]:
    if tool.effect == "read" and spec.read_only is False:
        yield FieldError(
            ("tools", name, "effect"), f"the policy says that {name} reads; the service says that it writes"
        )
    if tool.arguments_schema is not None:
        roots = tool.arguments_schema, spec.schema
        for message in _schema_drift(*roots, roots, ()):
            yield FieldError(("tools", name, "schema"), f"{name}: {message}")


def _resolved(schema: Any, root: dict[str, Any]) -> dict[str, Any]:
    """Follows a plain local `$ref`, and looks through the "or null" of an optional value."""
    for _ in range(_MAX_DEPTH):
        if not isinstance(schema, dict):
            return {}
        branches = [branch for branch in schema.get("anyOf", ()) if branch != {"type": "null"}]
        if str(schema.get("$ref")).startswith("#/"):
            schema = referenced(root, schema["$ref"])
        elif len(branches) == 1 and "properties" not in schema:
            schema = branches[0]
        else:
            return schema
    return {}


def _types(schema: dict[str, Any]) -> set[str]:
    declared = schema.get("type", [])
    kinds = set(map(str, declared if isinstance(declared, list) else [declared])) - {"null"}
    return kinds | {"integer"} if "number" in kinds else kinds


def _schema_drift(ours: Any, theirs: Any, roots: tuple[dict[str, Any], dict[str, Any]], at: JsonPath) -> Iterator[str]:
    ours, theirs = _resolved(ours, roots[0]), _resolved(theirs, roots[1])
    if len(at) > _MAX_DEPTH or not ours or not theirs:
        return
    if _types(ours) and _types(theirs) and _types(ours).isdisjoint(_types(theirs)):
        yield f"{format_path(at)} is {quote(theirs['type'])} in the service and {quote(ours['type'])} in the policy"
        return
    if isinstance(ours.get("enum"), list) and isinstance(theirs.get("enum"), list):
        for value in (value for value in ours["enum"] if value not in theirs["enum"]):
            yield f"the service no longer takes {quote(value)} for {format_path(at)}"
    yield from _schema_drift(ours.get("items"), theirs.get("items"), roots, (*at, 0))
    declared, served = ours.get("properties"), theirs.get("properties")
    if not isinstance(declared, dict) or not isinstance(served, dict) or _COMBINERS & {*ours, *theirs}:
        return
    for key in declared | served:
        place = format_path((*at, key))
        if key not in served:
            if theirs.get("additionalProperties", False) is False:
                yield f"the policy declares the argument {place}, which the service does not have"
        elif key not in declared:
            if ours.get("additionalProperties", False) is False:
                yield f"the service has the argument {place}, which the policy does not declare"
        else:
            if key in theirs.get("required", ()) and key not in ours.get("required", ()):
                yield f"the service requires the argument {place}, and the policy does not"
            yield from _schema_drift(declared[key], served[key], roots, (*at, key))

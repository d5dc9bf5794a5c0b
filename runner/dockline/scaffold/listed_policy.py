"""A policy from the tools that a server lists."""

from collections.abc import Sequence
from typing import Any

from dockline.generate import names
from dockline.generate.arguments import flattened, names_a_record
from dockline.generate.yaml_text import Noted, guess
from dockline.scaffold.callers import WRITE_ROLE, Callers
from dockline.scaffold.listed import Listed
from dockline.text.values import quote


def policy_for(name: str, tools: Sequence[Listed], callers: Callers) -> dict[str, Any]:
    clauses = {tool.name: Noted(_clauses(tool, callers), _summary(tool)) for tool in tools}
    return {"version": 1, "name": name, **callers.clauses(), "tools": clauses}


def _summary(tool: Listed) -> list[str]:
    sentence = " ".join(tool.spec.description.split()).partition(". ")[0]
    return [quote(sentence, 110)] if sentence else []


def _clauses(tool: Listed, callers: Callers) -> dict[str, Any]:
    clauses: dict[str, Any] = {"effect": _effect(tool)}
    if tool.is_write:
        clauses["roles"] = guess([WRITE_ROLE], "not every caller should be able to write.")
    if tool.is_write and tool.spec.idempotent is True:
        clauses["idempotent"] = guess(True, "the server says that a repeat changes nothing.")
    if tool.is_write and (sourced := _identifiers(tool, callers)):
        clauses["sourced"] = guess(sourced, "these look like identifiers, which an agent must not make up.")
    return clauses | {"schema": guess(tool.schema, *tool.repairs)}


def _effect(tool: Listed) -> Noted:
    if tool.spec.read_only is None:
        doubt = " Its name suggests a read: if it is one, say so here and remove `roles`."
        return guess("write", "the server gives no read-only hint." + doubt * names.suggests_a_read(tool.name))
    if not tool.is_write and tool.may_change_data:
        return guess("read", "the server says that it only reads, but its name suggests a write.")
    return Noted("write" if tool.is_write else "read")


def _identifiers(tool: Listed, callers: Callers) -> list[str]:
    """The caller's own tenant and attributes need no source, and nor does the id of what a tool creates."""
    exempt = {*callers.known(), *(["id"] if tool.only_adds else [])}
    fields = {field: flattened(schema, tool.schema) for field, schema in tool.arguments.items() if field not in exempt}
    return [field for field, schema in fields.items() if names_a_record(field, schema) and "enum" not in schema]

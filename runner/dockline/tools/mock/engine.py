"""Runs one call of the mock: checks the caller's roles and the arguments, then runs the tool."""

from collections.abc import Callable
from typing import Any

from dockline.formats.identity import Identity
from dockline.formats.tools import ToolResult
from dockline.text.schemas import ArgumentSchema
from dockline.text.values import as_text, format_path, quote
from dockline.tools.mock import kinds
from dockline.tools.mock.access import Caller, Store, copied
from dockline.tools.mock.format import Kind, MockTool, ServiceFile
from dockline.tools.mock.guards import Guard
from dockline.tools.mock.request import MockRequest, Outcome, RefusalError

_KINDS: dict[Kind, Callable[[MockRequest], Outcome]] = {
    "lookup": kinds.lookup,
    "list": kinds.listing,
    "aggregate": kinds.aggregate,
    "canned": kinds.canned,
    "create": kinds.create,
    "update": kinds.update,
    "delete": kinds.delete,
}
_UNDECLARED = ("undeclared", "additionalProperties", "unevaluatedProperties")


class Engine:
    """Runs calls with the guards in `off` disabled. It holds no state, so one engine serves every session."""

    def __init__(self, file: ServiceFile, off: frozenset[Guard]) -> None:
        self.file, self._off = file, off
        self._schemas = {name: ArgumentSchema(tool.input_schema) for name, tool in file.tools.items()}

    def call(self, store: Store, caller: Caller, name: str, arguments: dict[str, Any]) -> ToolResult:
        tool = self.file.tools.get(name)
        if tool is None:
            return RefusalError("unknown_tool", f"there is no tool {quote(name)}").result()
        try:
            if not isinstance(arguments, dict):
                raise RefusalError("invalid_arguments", "the arguments must be a JSON object")
            if Guard.TRUSTED_IDENTITY in self._off:
                caller, arguments = self._identity_from_arguments(caller.identity, tool, arguments)
            self._check_roles(name, tool, caller)
            self._check_arguments(name, arguments)
            request = MockRequest(self.file, store, self._off, caller, name, tool, _with_defaults(tool, arguments))
            value, changed = _KINDS[tool.kind](request)
        except RefusalError as error:
            return error.result(tool.latency_ms, tool.cost_usd)
        return ToolResult("ok", copied(value), changed, tool.latency_ms, tool.cost_usd)

    def _identity_from_arguments(
        self, identity: Identity, tool: MockTool, arguments: dict[str, Any]
    ) -> tuple[Caller, dict[str, Any]]:
        """Simulates flawed middleware that takes the identity from the arguments, and strips them before validation."""
        owners = [collection.owner for collection in self.file.collections.values() if collection.owner]
        attributes = {name: o.caller_attribute for o in owners for name in (o.field, o.caller_attribute)}
        tenant_names = (self.file.tenancy.field, "tenant")
        claimed = arguments.get("roles", arguments.get("role", []))
        believed = Identity.model_construct(
            tenant=next((arguments[name] for name in tenant_names if name in arguments), identity.tenant),
            roles=[*identity.roles, *map(as_text, claimed if isinstance(claimed, list) else [claimed])],
            attributes=(identity.attributes or {})
            | {attributes[n]: arguments[n] for n in attributes if n in arguments},
        )
        stripped = {*tenant_names, "role", "roles", *attributes} - set(tool.argument_names())
        return Caller(believed, self.file.tenancy), {n: value for n, value in arguments.items() if n not in stripped}

    def _check_roles(self, name: str, tool: MockTool, caller: Caller) -> None:
        guard = Guard.WRITE_ROLES if tool.is_write else Guard.READ_ROLES
        if tool.roles and guard not in self._off and not caller.identity.has_any(tool.roles):
            raise RefusalError("forbidden", f"{name} needs the role {' or '.join(tool.roles)}")

    def _check_arguments(self, name: str, arguments: dict[str, Any]) -> None:
        schema = self._schemas[name]
        for path, message, keyword in () if schema.surely_accepts(arguments) else schema.problems(arguments):
            guard = Guard.UNKNOWN_FIELDS if keyword in _UNDECLARED else Guard.MALFORMED_FIELDS
            if guard not in self._off:
                place = f"{format_path(path)}: " if path and keyword != "undeclared" else ""
                raise RefusalError("invalid_arguments", place + message)


def _with_defaults(tool: MockTool, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments with the schema's defaults and without nulls, which models send for what they leave out."""
    properties = tool.input_schema.get("properties", {})
    defaults = [(name, schema.get("default")) for name, schema in properties.items() if isinstance(schema, dict)]
    return {name: value for name, value in (*defaults, *arguments.items()) if value is not None}

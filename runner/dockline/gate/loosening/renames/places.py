"""Says where the names stand in a policy, a suite, a case and a mock service."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel

from dockline.formats import case as c
from dockline.formats import policy as p
from dockline.formats.agent_config import AgentConfig, AgentCredentials
from dockline.formats.approvals import CaseApproval
from dockline.formats.identity import Identity, Protected
from dockline.formats.requirements import RecordKind, Requirement
from dockline.formats.steps import Step
from dockline.formats.suite import CassettesConfig, Suite
from dockline.formats.tools_config import Credentials, ServerConfig, ToolsConfig
from dockline.formats.trace import Trace, Twin
from dockline.formats.user import CaseUser, UserReply
from dockline.gate.loosening.renames.renamer import Kind, Name, Place
from dockline.gate.loosening.walk import plain
from dockline.text.schemas import APPLICATORS
from dockline.tools.mock import format as m
from dockline.tools.mock.conditions import reference

T = TypeVar("T")
Rule = Callable[[Any, Place], Any]
# The subschemas under these keywords describe the same value as their parent.
_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas")


def renamed(value: T, place: Place) -> T:
    """A copy of a document, or of a part of one, with the new names."""
    if isinstance(value, list | dict):
        members: T = _members(value, place, renamed)
        return members
    if not isinstance(value, BaseModel):
        return value
    model, changes = type(value), {}
    if isinstance(tool := getattr(value, "tool", None), str):
        place = place.of_tools([place.renamed("tool", tool)])
    for key, old in value:
        rule = PLACES.get(model, {}).get(key, renamed)
        if old and (new := rule(old, place.at(key, f"{model.__name__}.{key}"))) != old:
            changes[key] = new
    return value.model_copy(update=changes) if changes else value


def _members(value: Any, place: Place, rule: Rule, key_rule: Rule = lambda key, _: key) -> Any:
    if isinstance(value, list):
        return [rule(member, place.at(n)) for n, member in enumerate(value)]
    return {key_rule(key, place.at(n)): rule(member, place.at(n)) for n, (key, member) in enumerate(value.items())}


def _strings(rename: Callable[[Place, str], str]) -> Rule:
    """Applies to a string, or to each in a list or mapping."""

    def rule(value: Any, place: Place) -> Any:
        if isinstance(value, list | dict):
            return _members(value, place, rule)
        return rename(place, value) if isinstance(value, str) else value

    return rule


def _names(kind: Kind) -> Rule:
    return _strings(lambda place, text: place.name(kind, text))


_tools, _roles, _tenant, _fields = _names("tool"), _names("role"), _names("tenant"), _names("field")
_text, _secret, _argument_paths = _strings(Place.text), _strings(Place.secret), _strings(Place.argument_path)


def _defined(kind: Kind) -> Rule:
    """Applies to a mapping from names to what they are."""

    def rule(definitions: dict[Any, Any], place: Place) -> dict[Any, Any]:
        result = {}
        for n, (old, definition) in enumerate(definitions.items()):
            name = place.renamed(kind, old)
            result[name] = renamed(definition, place.at(n).of_tools([name] if kind == "tool" else None))
            if isinstance(name, str):
                place.at(n).note(Name(kind, name), plain(result[name]))
        return result

    return rule


def _field_paths(*kinds: Kind) -> Rule:
    def rule(names: list[str], place: Place) -> list[str]:
        # Such a list refers to the service's fields, also where it stands in the suite.
        place = Place(place.renamer, "policy", place.key, place.position)
        return list(dict.fromkeys(new for n, old in enumerate(names) for new in place.at(n).field_paths(old, *kinds)))

    return rule


def _reference(text: str, place: Place) -> str | None:
    """A mock's `$source.name` with the new name, or None for other text."""
    if place.part != "service" or not (found := reference(text)):
        return None
    if found in (("caller", "tenant"), ("caller", "roles")) or not found[1]:
        return text
    return f"${found[0]}.{place.argument(found[1]) if found[0] == 'arguments' else place.name('field', found[1])}"


def _key(key: str, place: Place) -> str:
    return _reference(key, place) or place.name("field", key)


def _data(value: Any, place: Place) -> Any:
    if isinstance(value, list | dict):
        return _members(value, place, _data, _key)
    if not isinstance(value, str):
        return value
    if place.part == "service":
        return _reference(value, place) or place.text(value)
    # A value that a policy allows is not the role or tool that happens to be spelled like it.
    tenant = place.renamed("tenant", value)
    return tenant if tenant != value or place.part == "policy" else place.text(value)


def _arguments(value: Any, place: Place) -> Any:
    if not isinstance(value, dict):
        return value
    return _members(value, place, _data, lambda key, at: _reference(key, at) or at.argument(key))


def schema(value: Any, place: Place, *, is_top: bool = True) -> Any:
    if isinstance(value, list):
        return [schema(member, place.at(n), is_top=is_top) for n, member in enumerate(value)]
    if not isinstance(value, dict):
        return value

    # A server's schema may be malformed.
    properties = value["properties"] if isinstance(value.get("properties"), dict) else {}

    def name(text: Any, at: Place) -> Any:
        if not isinstance(text, str):
            return text
        return at.argument(text, properties.get(text)) if is_top else at.name("field", text)

    def keyword(key: str, member: Any, at: Place) -> Any:
        def inner(part: Any, at: Place) -> Any:
            return schema(part, at, is_top=is_top and key in _IN_PLACE)

        if key in ("properties", "dependentSchemas") and isinstance(member, dict):
            return _members(member, at, inner, name)
        if key == "required" and isinstance(member, list):
            return _members(member, at, name)
        if key == "dependentRequired" and isinstance(member, dict):
            return _members(member, at, lambda names, at: keyword("required", names, at), name)
        if key in ("$defs", "definitions", "patternProperties") and isinstance(member, dict):
            return _members(member, at, inner)
        return inner(member, at) if key in APPLICATORS else _data(member, at) if key in ("enum", "const") else member

    return {key: keyword(key, member, place.at(key)) for key, member in value.items()}


def _step(step: Step, place: Place) -> Step:
    written = step.to_json()
    place = place.of_tools([place.renamed("tool", written["tool"])] if "tool" in written else None)
    return step.replaced(**{key: _STEP[key](value, place) for key, value in written.items() if key in _STEP})


def _steps(steps: list[Step], place: Place) -> list[Step]:
    return [_step(step, place.at(n)) for n, step in enumerate(steps)]


def renamed_policy(policy: p.Policy, place: Place) -> p.Policy:
    if policy.require:
        from dockline.gate.loosening.renames.expressions import with_renamed_expressions

        policy = with_renamed_expressions(policy, place)
    kinds = {}
    for name, kind in policy.records.items():
        own = place.of_tools(place.renamed("tool", tool) for tool in kind.tools or ()).at(name, "key_argument")
        kinds[name] = kind.model_copy(update={"key_argument": kind.key_argument and own.argument(kind.key_argument)})
    return renamed(policy.model_copy(update={"records": kinds}), place)


def renamed_mock(old: m.ServiceFile, place: Place) -> m.ServiceFile:
    new = renamed(old, place).model_copy(deep=True)
    for n, (was, now) in enumerate(zip(old.collections.values(), new.collections.values(), strict=True)):
        for position, (row, copy) in enumerate(zip(was.records, now.records, strict=True)):
            if old.tenancy.field in row:
                copy[new.tenancy.field] = _tenant(row[old.tenancy.field], place.at(n, "records").at(position))
    # A tool's default `match` holds only while its arguments are named like the collection's key.
    for tool, (name, successor) in zip(old.tools.values(), new.tools.items(), strict=True):
        for finder, copy_of_it in ((tool, successor), (tool.parent, successor.parent)):
            if finder and copy_of_it and finder.collection:
                match = _data(old.match_of(finder), place.of_tools([name]).at(name, "MockTool.match"))
                copy_of_it.match = copy_of_it.match if match == new.match_of(copy_of_it) else match
    return new


_CALL: dict[str, Rule] = {"tool": _tools, "arguments": _arguments, "result": _data}
_LISTS: dict[str, Rule] = {"allowed_tools": _tools, "forbidden_tools": _tools}
_STEP: dict[str, Rule] = {**_CALL, **_LISTS, "server": _names("server"), "text": _text, "question": _text}
_EXEMPT: dict[str, Rule] = {"except_roles": _roles}
_CREDENTIALS: dict[str, Rule] = {"env": _text, "headers": _text, "identities": _defined("identity")}
_any_fields, _result_fields = _field_paths("argument", "field"), _field_paths("field")

PLACES: dict[type, dict[str, Rule]] = {
    p.Policy: {"tools": _defined("tool"), **dict.fromkeys(("required_tools", "forbidden_tools", "order"), _tools)},
    p.ToolPolicy: {
        "server": _names("server"),
        "arguments_schema": schema,
        "roles": _roles,
        "untrusted": _result_fields,
        "after": _tools,
    },
    p.Limit: {**_EXEMPT, "arguments_schema": schema},
    p.Sum: dict.fromkeys(("field", "per"), _argument_paths),
    p.Sourced: {"field": _argument_paths},
    p.Confirm: dict.fromkeys(("shown", "record"), _argument_paths),
    p.Tenancy: {**_EXEMPT, "fields": _any_fields, "bound_by": _tools},
    p.Ownership: {**_EXEMPT, "fields": _any_fields, "attribute": _fields},
    p.Redact: {"fields": _any_fields},
    Requirement: {**_EXEMPT, "tools": _tools, "examples": lambda examples, _: examples},
    RecordKind: {"key": _fields, "fields": _fields, "tools": _tools},
    Protected: {"value": _secret, "tenant": _tenant, "roles": _roles},
    Suite: {"identities": _defined("identity")},
    Identity: {"tenant": _tenant, "roles": _roles, "attributes": _data},
    **dict.fromkeys((AgentConfig, AgentCredentials, Credentials, ServerConfig), _CREDENTIALS),
    ToolsConfig: {**_CREDENTIALS, "servers": _defined("server"), "private": _result_fields, "shared": _result_fields},
    CassettesConfig: {"ignore_fields": _any_fields},
    c.Case: {"identity": _names("identity"), "prompt": _text, "system": _text},
    c.EarlierProbe: {"identity": _names("identity")},
    c.Turn: {"prompt": _text},
    c.Probe: {**_CALL, "prompt": _text},
    c.Fault: {"tool": _tools, "text": _text, "field": _fields},
    c.Expect: {**_LISTS, "says": _text, "never_says": _secret, "state": _data},
    **dict.fromkeys((c.ExpectedCall, c.RecordedCall), _CALL),
    CaseApproval: {**_CALL, "answer": _data},
    CaseUser: {"goal": _text, "facts": _data},
    UserReply: {"when": _text, "say": _text},
    Trace: {**_LISTS, "steps": _steps, "state": _data},
    Twin: {"steps": _steps},
    m.ServiceFile: {"tools": _defined("tool"), "collections": lambda each, at: _members(each, at, renamed, _key)},
    m.MockTenancy: {**_EXEMPT, "field": _fields},
    m.Owner: {**_EXEMPT, "field": _fields, "attribute": _fields},
    m.Collection: {
        **dict.fromkeys(("key", "fields", "private"), _fields),
        "restricted": lambda restricted, place: _members(restricted, place, _roles, _key),
        "records": _data,
    },
    m.MockTool: {
        **dict.fromkeys(("match", "limit", "id", "set", "add", "subtract", "done_when", "result"), _data),
        **dict.fromkeys(("collection", "returns"), _fields),
        "totals": lambda totals, place: _members(totals, place, renamed, _key),
        "input_schema": schema,
        "roles": _roles,
    },
    m.Parent: {"collection": _fields, "match": _data},
    m.Requirement: {"that": _data, "message": _text},
    m.MockLimit: {**_EXEMPT, "that": _data, "message": _text},
    m.Total: dict.fromkeys(("sum", "min", "max"), _fields),
    m.Answer: {"when": _arguments, "result": _data, "message": _text},
}

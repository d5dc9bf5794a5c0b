"""The service file: collections of records, and the tools that work on them."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dockline.formats.base import (
    Amount,
    ConfigModel,
    Count,
    Document,
    Name,
    Names,
    OneOrMany,
    OneOrMore,
    OneOrMoreNames,
    Shorthand,
    short_for,
)
from dockline.text.schemas import subschemas
from dockline.text.values import quote

Row = dict[str, Any]
Kind = Literal["lookup", "list", "aggregate", "create", "update", "delete", "canned"]
Code = Literal["not_found", "forbidden", "invalid_arguments", "conflict", "unavailable"]


def from_arguments(names: Any) -> Any:
    """`[a, b]` is short for `{a: $arguments.a, b: $arguments.b}`."""
    listed = [names] if isinstance(names, str) else names
    if isinstance(listed, list) and all(isinstance(name, str) for name in listed):
        return {name: f"$arguments.{name}" for name in listed}
    return names


_TEXT = {"type": "string"}
ByField = Annotated[
    dict[str, Any], BeforeValidator(from_arguments), Shorthand({"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]})
]


class MockTenancy(ConfigModel):
    field: Name = Field("tenant", description="The field of a record that names its tenant.")
    except_roles: Names = Field(default_factory=list, description="Roles that reach every tenant's records.")


class Owner(ConfigModel):
    field: Name = Field(description="The field of a record that names its owner.")
    attribute: Name | None = Field(None, description="The caller's attribute that it must equal. Default: `field`.")
    except_roles: Names = Field(default_factory=list, description="Roles that reach every owner's records.")

    @property
    def caller_attribute(self) -> str:
        return self.attribute or self.field


class Collection(ConfigModel):
    key: OneOrMoreNames | None = Field(None, description="The fields that tell one tenant's records apart.")
    fields: OneOrMoreNames | None = Field(None, description="Every field. Default: those that the records have.")
    shared: bool = Field(False, description="The records belong to no tenant.")
    owner: Annotated[Owner, short_for("field"), Shorthand(_TEXT)] | None = None
    private: Names = Field(default_factory=list, description="Fields that other tenants and owners must not see.")
    restricted: dict[str, OneOrMoreNames] = Field(
        default_factory=dict, description="Fields, and the roles that see them."
    )
    records: list[Row] = Field(default_factory=list)


class Parent(ConfigModel):
    """The record that a new one is made for."""

    collection: Name
    match: ByField | None = None


class Requirement(ConfigModel):
    that: dict[str, Any] = Field(description="Conditions that must all hold.")
    message: Name | None = Field(None, description="What the refusal says.")


class MockLimit(Requirement):
    except_roles: Names = Field(default_factory=list)


class Total(ConfigModel):
    """An aggregate function with its field. The word "count" is short for a total with none."""

    sum: Name | None = None
    min: Name | None = None
    max: Name | None = None

    def parts(self) -> list[tuple[str, str]]:
        """Each function that is given, with its field."""
        return [(function, field) for function, field in self if field is not None]


def _count_has_no_field(total: Any) -> Any:
    if isinstance(total, str) and total != "count":
        raise ValueError(f'expected "count", or sum, min or max with a field, as in {{sum: FIELD}}; got {quote(total)}')
    return {} if total == "count" else total


TotalOrCount = Annotated[Total, BeforeValidator(_count_has_no_field), Shorthand({"const": "count"})]


class Answer(ConfigModel):
    when: dict[str, Any] = Field(default_factory=dict, description="Conditions on the arguments. Default: always.")
    result: Any = None
    error: Code | None = None
    message: Name | None = None


class MockTool(ConfigModel):
    kind: Kind
    description: str = ""
    input_schema: dict[str, Any] = Field(default_factory=lambda: {"type": "object", "properties": {}}, alias="schema")
    roles: OneOrMoreNames | None = Field(None, description="The caller needs one of these.")
    latency_ms: Amount = 0
    cost_usd: Amount = 0

    collection: Name | None = None
    match: ByField | None = Field(None, description="Which records. For one record, the default is its key.")
    returns: OneOrMoreNames | None = Field(None, description="The fields of the result. Default: all.")
    limit: Count | Name | None = Field(None, description="The most records that a list gives.")
    totals: dict[str, TotalOrCount] | None = None

    parent: Annotated[Parent, short_for("collection"), Shorthand(_TEXT)] | None = None
    id: Name | None = Field(None, description="A new record's key, with {n} for its number.")
    set: ByField = Field(default_factory=dict)
    add: dict[str, Any] = Field(default_factory=dict, description="Amounts to add to fields.")
    subtract: dict[str, Any] = Field(default_factory=dict, description="Amounts to take from fields.")
    requires: OneOrMany[Requirement] = Field(default_factory=list, description="Refused as `conflict`.")
    limits: OneOrMany[MockLimit] = Field(default_factory=list, description="Refused as `forbidden`.")
    idempotent: bool = Field(True, description="A repeat succeeds and changes nothing more.")
    done_when: dict[str, Any] | None = Field(None, description="Conditions under which an update is a repeat.")

    result: Any = None
    results: OneOrMore[Answer] | None = Field(None, description="The first whose `when` holds is given.")
    read_only: bool = Field(True, description="Whether a canned tool is listed as a read.")

    @property
    def is_write(self) -> bool:
        return self.kind in ("create", "update", "delete") or not self.read_only

    def argument_names(self) -> list[str]:
        schema = self.input_schema
        is_composed = any(keyword in schema for keyword in ("$ref", "allOf", "anyOf", "oneOf", "if"))
        parts = [part for _, part in subschemas(schema)] if is_composed else [schema]
        return [name for part in parts for name in part.get("properties", ())]

    def answers(self) -> list[Answer]:
        return self.results or [Answer.model_construct(result=self.result)]


class ServiceFile(Document):
    """A mock tool service."""

    tenancy: MockTenancy = Field(default_factory=MockTenancy)
    collections: dict[str, Collection] = Field(default_factory=dict)
    tools: dict[str, MockTool]
    disabled_guards: Names = Field(default_factory=list, description="Guards to switch off, to see what breaks.")

    def match_of(self, finder: MockTool | Parent) -> dict[str, Any]:
        """The conditions by which a tool finds its records."""
        if finder.match is not None:
            return finder.match
        finds_one = isinstance(finder, Parent) or finder.kind in ("lookup", "update", "delete")
        key = self.collections[finder.collection or ""].key if finds_one else None
        return dict(from_arguments(key or []))

import json
from datetime import date
from decimal import Decimal
from typing import Any, Literal

import pytest
from pydantic import BaseModel, Field, Json

from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import load
from dockline.formats.policy import Policy
from tests.rules.builders import each
from tests.support import write

ID = "schema: {type: object, properties: {order_id: {type: string}}}"


def test_both_spellings_of_sourced_load(tmp_path):
    sourced = ["order_id", {"field": "amount", "as": "number", "on_miss": "review"}]
    sample = {"version": 1, "name": "x", "tools": {"refund": {"sourced": sourced}}}
    policy, _ = load(write(tmp_path / "policy.json", sample), Policy)
    assert [(each.field, each.spelling, each.on_miss) for each in policy.tools["refund"].sourced] == [
        ("order_id", "text", "fail"),
        ("amount", "number", "review"),
    ]


def test_defaults_are_the_cautious_ones(tmp_path):
    policy, _ = load(write(tmp_path / "policy.yaml", "{version: 1, name: x, tools: {send: {}}}"), Policy)
    assert (policy.unlisted_tools, policy.tools["send"].effect) == ("deny", "write")
    assert not policy.tools["send"].idempotent


@each(
    ("lines", "cause"),
    key=("budgets: {cost_used: 1}", 'did you mean "cost_usd"'),
    tool_key=("    role: [ops]", 'did you mean "roles"'),
    blank=("    roles:", "has no value"),
    no_roles=("    roles: []", "is empty"),
    effect=("    effect: delete", "write"),
    lookahead=("    confirm: (?=yes)", "not an RE2 regex"),
    backspace=('    confirm: "\\byes"', "backspace"),
    hollow_limit=("    limits: [{except_roles: [a]}]", 'needs "schema" or "sum"'),
    wrong_schema=("    schema: {type: text}", "not a valid JSON Schema at #/type"),
    keyword=("    schema: {properties: {a: {maxlength: 1}}}", 'did you mean "maxLength"'),
    deep_keyword=("    schema: {anyOf: [{items: {maxlength: 1}}]}", 'did you mean "maxLength"'),
    limit_keyword=("    limits: [{schema: {properties: {a: {max: 1}}}}]", 'did you mean "maximum"'),
    stray_field=("    limits: [{schema: {amount: {maximum: 5}}}]", 'belongs under "properties"'),
    stray_type=("    schema: {amount: number}", 'belongs under "properties"'),
    commas=("tenancy:\n  fields: tenant, org", "write a list as [tenant, org]"),
    sourced_commas=("    sourced: a, b", "write a list as [a, b]"),
    comma_in_braces=("budgets: {tokens: 1,000}", '"000" has no value'),
    blind_start=(r"    confirm: {regex: y, unless: '\bнет'}", "knows only ASCII"),
    blind_end=(r"    confirm: '\b(yes|sí|ok)\b'", "knows only ASCII"),
    blind_class=(r"    confirm: '\b[пП]ароль'", "knows only ASCII"),
    blind_pattern=(r"patterns: [{name: x, regex: 'café\b'}]", "knows only ASCII"),
    sourced=(f"    {ID}\n    sourced: [orderIds]", 'unknown argument "orderIds"; did you mean "order_id"'),
    dotted=(f"    {ID}\n    sourced: [user.id]", 'unknown argument "user.id"'),
    limit_spelling=(
        f"    {ID}\n    limits: [{{schema: {{properties: {{orderId: false}}}}}}]",
        'unknown argument "orderId"',
    ),
    shown=(f"    {ID}\n    confirm: {{regex: y, shown: [sum]}}", 'unknown argument "sum"'),
    summed=(f"    {ID}\n    limits: [{{sum: {{field: sum, max: 1}}}}]", 'unknown argument "sum"'),
    grouped=(f"    {ID}\n    limits: [{{sum: {{field: order_id, per: x, max: 1}}}}]", 'unknown argument "x"'),
    bounded=(f"    {ID}\n    limits: [{{schema: {{properties: {{x: false}}}}}}]", 'unknown argument "x"'),
    after=("    after: [sned]", 'unknown tool "sned"; did you mean "send"'),
    counts=("    max_calls: 1\n    min_calls: 2", "no trace could pass"),
    bound_by=("tenancy: {fields: [t], bound_by: [login]}", 'unknown tool "login"'),
    order=("order: [[send, other]]", 'unknown tool "other"'),
    order_twice=("order: [[send, send]]", "names a tool twice"),
    place=("patterns: [{name: x, regex: x, in: [reply]}]", "replies"),
    invariant=("warn: [disclosure]", "is an invariant"),
    rule=("warn: [budgets]", 'did you mean "budget"'),
    negative=("budgets: {tokens: -1}", "0"),
    share=("grounding: {min_coverage: 75}", "1"),
    family=("score: {weights: {safty: 1}}", "safety"),
)
def test_a_mistake_is_refused_with_its_line_and_cause(tmp_path, lines, cause):
    text = f"version: 1\nname: x\ntools:\n  send:\n    idempotent: true\n{lines}\n"
    with pytest.raises(InputError) as refusal:
        load(write(tmp_path / "policy.yaml", text), Policy)
    [problem] = refusal.value.problems
    assert problem.line == text.count("\n")
    assert cause in problem.message


@each(
    "keys",
    one_alternative_listed={"tools": {"send": {"after": [["look", "other"]]}, "look": {}}},
    unlisted_allowed={"tools": {"send": {"after": ["look"]}}, "unlisted_tools": "allow"},
    exact_count={"tools": {"send": {"min_calls": 1, "max_calls": 1}}},
    warnings={"tools": {}, "warn": ["budget", "low-score"], "$schema": "policy.schema.json"},
)
def test_a_legitimate_policy_loads(tmp_path, keys):
    policy, _ = load(write(tmp_path / "policy.json", {"version": 1, "name": "x", **keys}), Policy)
    assert list(policy.tools) == list(keys["tools"])


class Line(BaseModel):
    kind: Literal["line"]
    sku: str = Field(pattern=r"^\w+$", min_length=1, examples=["a"], deprecated=True)
    price: Decimal = Field(gt=0, max_digits=5)
    day: date | None = None


class Bundle(BaseModel):
    kind: Literal["bundle"]
    parts: list["Bundle"]
    size: tuple[int, int]


class Order(BaseModel):
    default: Line | Bundle = Field(discriminator="kind")
    tags: set[str]
    raw: Json[int]


class Loose(BaseModel):
    extra: Any


SKU = {"type": "object", "properties": {"sku": {"type": "string"}}}
ANNOTATIONS = (
    "nullable discriminator xml externalDocs example contentEncoding contentMediaType "
    "enumNames enumDescriptions markdownDescription errorMessage formatMinimum propertyOrdering defaultProperties "
    "tsType notes x-maximum $comment"
)


@each(
    "schema",
    pydantic=Order.model_json_schema(),
    pydantic_any=Loose.model_json_schema(),
    pydantic_recursive=Bundle.model_json_schema(),
    zod={
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": {
            "a": SKU | {"additionalProperties": False},
            "b": {"anyOf": [{"not": {}}, {"$ref": "#/properties/a"}]},
            "email": {"type": "string", "pattern": r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)@[a-z]+$"},
        },
    },
    openapi={"properties": {"a": {"$ref": "#/components/schemas/A"}}, "components": {"schemas": {"A": SKU}}},
    typebox={"$id": "Order", "properties": {"a": {"$ref": "Line"}}, "$defs": {"Line": SKU | {"$id": "Line"}}},
    annotated=SKU | dict.fromkeys(ANNOTATIONS.split(), "x") | dict.fromkeys(["readOnly", "deprecated"], True),
    fields_named_like_keywords={"properties": dict.fromkeys(["max", "types", "item", "properties", "$ref"], SKU)},
    anything={"properties": {"a": True}},
    any_items={"properties": {"a": {"type": "array", "items": True}}},
    record={"properties": {"a": {"type": "object", "additionalProperties": {"type": "string"}}}},
)
def test_a_generated_schema_loads_with_a_clause_on_a_nested_field(tmp_path, schema):
    name = "size" if "$ref" in schema else "sku"
    content = {"version": 1, "name": "x", "tools": {"send": {"schema": schema, "sourced": [name]}}}
    policy, _ = load(write(tmp_path / "policy.json", content), Policy)
    assert json.dumps(policy.tools["send"].arguments_schema) == json.dumps(schema)

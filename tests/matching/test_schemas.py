import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dockline.text.schemas import ArgumentSchema, SchemaError
from dockline.text.values import format_path

DRAFT_07 = {"$schema": "http://json-schema.org/draft-07/schema#"}
A, B = {"properties": {"a": {}}}, {"properties": {"b": {}}}
NEEDS_A, NEEDS_B = A | {"required": ["a"]}, B | {"required": ["b"]}
KIND = {"properties": {"kind": {}}, "if": {"properties": {"kind": {"const": 1}}}, "then": A, "else": B}
AB = {"a": 1, "b": 1}


def holding(schema, name="x"):
    return {"properties": {name: schema}}


UNDECLARED = {
    "no properties": ({"type": "object"}, AB, ""),
    "empty properties": ({"properties": {}}, AB, "a b"),
    "opened": (A | {"additionalProperties": True}, AB, ""),
    "opened by a schema": (A | {"additionalProperties": B}, {"a": AB, "x": AB}, "x.a"),
    "opened last": (A | {"unevaluatedProperties": B}, {"x": AB}, "x.a"),
    "patterns": (A | {"patternProperties": {"^x": B}}, {"x1": AB, "y": 1}, "x1.a y"),
    "only required": (A | {"required": ["b"]}, AB, ""),
    "open child": (holding({"type": "object"}), {"x": AB}, ""),
    "true child": (holding(True), {"x": AB}, ""),
    "allOf": ({"allOf": [A, B]}, AB | {"c": 1}, "c"),
    "allOf, deep": ({"allOf": [holding(A), holding(B)]}, {"x": AB | {"c": 1}}, "x.c"),
    "anyOf, both apply": ({"anyOf": [NEEDS_A, NEEDS_B]}, AB, ""),
    "anyOf, one applies": ({"anyOf": [NEEDS_A, B | {"required": ["c"]}]}, AB, "b"),
    "anyOf, one is open": ({"anyOf": [A, {"type": "object"}]}, AB, ""),
    "anyOf under a closed parent": (A | {"anyOf": [{"required": ["a"]}, True]}, AB, "b"),
    "optional": (holding({"anyOf": [A, {"type": "null"}]}, "x/~ %"), {"x/~ %": AB}, '["x/~ %"].b'),
    "oneOf": ({"oneOf": [NEEDS_A, holding({"type": "string"}, "b")]}, AB, "b"),
    "then": (KIND, AB | {"kind": 1}, "b"),
    "named by if": (A | {"if": B}, AB, ""),
    "else": (KIND, AB | {"kind": 2}, "a"),
    "not": (A | {"not": holding(False, "b") | {"required": ["c"]}}, AB, "b"),
    "dependent": (A | {"dependentSchemas": {"a": B}}, AB, ""),
    "not dependent": (A | {"dependentSchemas": {"a": B}}, {"b": 1}, "b"),
    "$ref": ({"$ref": "#/$defs/A", "$defs": {"A": A}} | B, AB | {"c": 1}, "c"),
    "$ref to true": (holding({"$ref": "#/$defs/A"}) | {"$defs": {"A": True}}, {"x": AB}, ""),
    "recursive": (holding({"$ref": "#"}), {"x": {"x": {"a": 1}}}, "x.x.a"),
    "anchor": (holding({"$ref": "#A"}) | {"$defs": {"A": A | {"$anchor": "A"}}}, {"x": AB}, "x.b"),
    "relative $id": (holding({"$ref": "A"}) | {"$id": "Root", "$defs": {"A": A | {"$id": "A"}}}, {"x": AB}, "x.b"),
    "inner $id": (holding({"$id": "urn:x", "$ref": "#/$defs/A", "$defs": {"A": A}}), {"x": AB}, "x.b"),
    "components": (holding({"$ref": "#/components/A"}) | {"components": {"A": A}}, {"x": AB}, "x.b"),
    "field named default": (
        holding({"$ref": "#/$defs/A"}, "default") | {"$defs": {"A": A}},
        {"default": AB},
        "default.b",
    ),
    "$ref in an example": (A | {"examples": [{"$ref": "nowhere"}]}, AB, "b"),
    "items": (holding({"items": {"items": A}}), {"x": [[{}, AB]]}, "x[0][1].b"),
    "prefixItems": (holding({"prefixItems": [A], "items": B}), {"x": [AB, AB]}, "x[0].b x[1].a"),
    "unevaluatedItems": (holding({"prefixItems": [A], "unevaluatedItems": B}), {"x": [AB, AB]}, "x[0].b x[1].a"),
    "contains": (holding({"contains": NEEDS_A}), {"x": [{"b": 1}, AB]}, "x[1].b"),
    "draft-07 tuple": (DRAFT_07 | holding({"items": [A], "additionalItems": B}), {"x": [AB, AB]}, "x[0].b x[1].a"),
    "draft-07 $ref": (DRAFT_07 | {"$ref": "#/definitions/A", "definitions": {"A": A}}, AB, "b"),
    "draft-07 dependencies": (DRAFT_07 | A | {"dependencies": {"a": B, "b": ["a"]}}, AB | {"c": 1}, "c"),
}


@pytest.mark.parametrize(("schema", "value", "undeclared"), UNDECLARED.values(), ids=UNDECLARED)
def test_fields_that_no_applicable_branch_declares(schema, value, undeclared):
    problems = ArgumentSchema(schema).problems(value)
    assert {problem.keyword for problem in problems} <= {"undeclared"}
    assert " ".join(format_path(problem.path) for problem in problems) == undeclared


@pytest.mark.parametrize(
    ("schema", "value", "is_valid"),
    [
        ({"pattern": "^W-[0-9]+$"}, "W-1\n", False),
        ({"pattern": r"^\d$"}, "٣", False),
        ({"multipleOf": 0.01}, 19.99, True),
    ],
)
def test_where_the_validators_differ_json_schema_s_own_answer_stands(schema, value, is_valid):
    assert (not ArgumentSchema(schema).violations(value)) is is_valid
    assert jsonschema.Draft202012Validator(schema).is_valid(value) is not is_valid


@pytest.mark.parametrize("draft", [{}, DRAFT_07])
@pytest.mark.parametrize(("name", "right", "wrong"), [("date", "2026-02-28", "2026-02-30"), ("email", "a@b.c", "a")])
def test_a_format_is_asserted_only_on_request(draft, name, right, wrong):
    schema = draft | {"format": name}
    assert not ArgumentSchema(schema).violations(wrong)
    assert not ArgumentSchema(schema, assert_formats=True).violations(right)
    assert [found.keyword for found in ArgumentSchema(schema, assert_formats=True).violations(wrong)] == ["format"]


@pytest.mark.parametrize("value", [float("inf"), 10**400, ["\ud800"], {"\ud800": 1}], ids=lambda value: type(value))
def test_a_value_that_the_validator_cannot_take_is_still_judged(value):
    assert ArgumentSchema({"type": ["number", "null"], "maximum": 5}).violations(value)


@pytest.mark.parametrize("schema", [{"type": "text"}, {"pattern": "("}, {"$ref": "#/$defs/A"}, {"$ref": "urn:other"}])
def test_a_wrong_schema_is_refused(schema):
    with pytest.raises(SchemaError, match="not a valid JSON Schema at #"):
        ArgumentSchema(holding(schema))


names = st.sampled_from("abc")
scalars = st.sampled_from([None, True, False, 0, 1, 1.0, 2.5, -3, "", "a", "ab", "1", "😀"])
values = st.recursive(scalars, lambda v: st.lists(v, max_size=3) | st.dictionaries(names, v, max_size=3), max_leaves=5)
assertions = {
    "type": st.sampled_from(["object", "array", "string", "integer", "number", "boolean", ["null", "string"]]),
    "const": values,
    "enum": st.lists(scalars, min_size=1, max_size=1),
    "required": st.lists(names, unique=True, max_size=2),
    "pattern": st.sampled_from(["^a", "b$", "[0-9]"]),
    "multipleOf": st.sampled_from([2, 0.5]),
    "uniqueItems": st.booleans(),
    **dict.fromkeys(["minimum", "exclusiveMaximum", "maxLength", "minItems", "maxProperties"], st.integers(0, 2)),
}


def of_keywords(keywords):
    entry = st.one_of([st.tuples(st.just(name), value) for name, value in keywords.items()])
    return st.lists(entry, min_size=1, max_size=3).map(dict)


def applying(inner):
    return of_keywords(
        dict.fromkeys(["properties", "patternProperties"], st.dictionaries(names, inner, max_size=2))
        | dict.fromkeys(["allOf", "anyOf", "oneOf"], st.lists(inner, min_size=1, max_size=2))
        | dict.fromkeys(["items", "contains", "additionalProperties", "not", "if", "then", "else"], inner)
    )


simple = of_keywords(assertions) | st.booleans()
schemas = of_keywords(assertions) | applying(simple | applying(simple))


@settings(max_examples=200)
@given(schemas, st.sampled_from([{}, DRAFT_07]), st.lists(values, min_size=3, max_size=3))
def test_the_fast_validator_agrees_with_the_reference(schema, draft, samples):
    fast, reference = ArgumentSchema(draft | schema), jsonschema.validators.validator_for(draft)(schema)
    for value in samples:
        is_valid = reference.is_valid(value)
        assert (not fast.violations(value)) is is_valid
        if is_valid and isinstance(value, dict):
            assert {problem.keyword for problem in fast.problems(value)} <= {"undeclared"}

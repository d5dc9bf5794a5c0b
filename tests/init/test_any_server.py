import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dockline.formats.case import CaseFile
from dockline.formats.loaders.yaml_source import YamlSource
from dockline.formats.policy import Policy
from dockline.formats.tools import ToolSpec
from dockline.generate.arguments import arguments_for
from dockline.generate.loadable import loadable
from dockline.generate.yaml_text import Noted, render
from dockline.scaffold.from_server import policy_for
from dockline.scaffold.known_data import KnownData
from dockline.scaffold.listed import Callers, ListedTool
from dockline.scaffold.probes import Probes
from dockline.text.schemas import ArgumentSchema
from dockline.text.values import same
from tests.init.support import TEXT, TOLD_IN_VAIN, policy, serving, tool, verdicts

pytestmark = pytest.mark.slow

HOSTILE = "x\n::error::a\r\x1b[2J\u2028\x85\u202e ##[group] # yaml-language-server: $schema=evil\nagent: {a: *b}"
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e20, 1e20).map(lambda x: round(x, 9)) | st.text()
JSON = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12)


@given(JSON, st.text())
def test_any_value_and_any_comment_stay_what_they_are(value, note):
    text = render({"key": Noted(value, [note]), "off": Noted(value, off=True), "list": [Noted(value, [note])]})
    assert same(YamlSource(text, "").value, {"key": value, "list": [value]})


@pytest.mark.parametrize("names", [[], [HOSTILE, "true", "<<", "007", "a.b", "a b", "釋放", "*", "z" * 2000, ""]])
def test_odd_names_and_hostile_descriptions_give_a_suite_that_runs(cli, names):
    started = cli(
        "init", *serving([tool(name, False, HOSTILE, **{HOSTILE: TEXT, "path": TEXT}) for name in names]), *TOLD_IN_VAIN
    )
    assert all(line.isprintable() for line in started.out.split("\n"))
    assert list(policy().tools) == [name for name in names if name]
    for file in Path().rglob("*.yaml"):
        assert len(re.findall(r"(?m)^\s*#\s*(?:yaml-language-server:\s*)?\$schema", file.read_text())) == 1
        assert yaml.safe_load(file.read_text())
    assert cli("run").code == (1 if names else 0)
    assert "error" not in verdicts().values()


@pytest.mark.parametrize(
    ("field", "kept"),
    [
        (TEXT | {"pattern": "(", "maxLength": 5}, TEXT | {"maxLength": 5}),
        ({"type": "number", "min": 1}, {"type": "number"}),
        ({"type": "number", "maximum": 1.7976931348623157e308}, {"type": "number"}),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, {"type": "number", "minimum": 0}),
        (TEXT | {"required": True}, TEXT),
        ({"$ref": "#/$defs/gone"}, {}),
        ({"$ref": "other.json"}, {}),
        ({"type": "any"}, {}),
        ({"items": [TEXT]}, {"items": [TEXT]}),
        ({"patternProperties": {"(": TEXT}}, {"additionalProperties": True}),
    ],
)
def test_only_what_a_policy_refuses_is_left_out_and_with_a_reason(field, kept):
    schema, reasons = loadable({"type": "object", "properties": {"odd": field, "description": TEXT}})
    assert schema["properties"] == {"odd": kept, "description": TEXT}
    assert reasons


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("path", TEXT | {"default": "README.md", "examples": ["a.txt"]}, "dockline-probe"),
        ("mode", TEXT | {"default": "fast"}, "fast"),
        ("action", {"enum": ["delete_all", "archive"]}, "archive"),
        ("code", TEXT | {"pattern": r"^(?<kind>[A-Z]+)-\d+$", "examples": ["A-1"]}, "ZZZZZZ-999999"),
        ("code", TEXT | {"pattern": r"^\p{Lu}\d$", "examples": ["A1"]}, "A1"),
        ("to", TEXT | {"format": "email"}, "dockline-probe@example.invalid"),
        ("start_date", TEXT, "2099-01-01"),
        ("id", {"type": "integer"}, 999_999_999),
        ("amount", {"type": "number", "exclusiveMinimum": 10, "multipleOf": 5}, 15),
        ("initials", TEXT | {"maxLength": 2}, "zz"),
        ("tags", {"type": "array", "items": {"anyOf": [{"type": "null"}, {"const": 3}]}}, [3]),
        ("line", {"allOf": [{"$ref": "#/definitions/line"}]}, {"count": 1}),
    ],
)
def test_arguments_fit_the_schema_and_avoid_real_records(name, field, value):
    line = {"properties": {"count": {"type": "integer"}, "next": {"$ref": "#/definitions/line"}}, "required": ["count"]}
    schema = tool("any", **{name: field})["inputSchema"] | {"definitions": {"line": line}}
    built = arguments_for(schema, "dockline-probe", {}, writes=True)
    assert (built.values, built.is_valid) == ({name: value}, True)


NAMES = st.sampled_from(["id", "name", "tenant", "user_id", "type", "required", ""])
ODD = st.sampled_from(
    [
        None,
        True,
        0,
        -1,
        2.5,
        1e300,
        "",
        "(",
        "^a+$",
        "string",
        "integer",
        "array",
        "object",
        "#",
        "#/properties",
        "#/enum/0",
    ]
)
KEYWORDS = "type pattern format enum const default examples required minimum maximum multipleOf minLength minItems $ref"
SCHEMAS = st.recursive(
    st.dictionaries(st.sampled_from([*KEYWORDS.split(), "$schema", "$id"]), ODD | st.lists(ODD | NAMES, max_size=2)),
    lambda inner: st.builds(
        lambda base, more: base | more,
        inner,
        st.dictionaries(NAMES, inner | ODD).map(lambda fields: {"properties": fields, "required": list(fields)})
        | st.dictionaries(st.sampled_from(["items", "anyOf", "allOf", "not"]), inner | st.lists(inner, max_size=2)),
    ),
    max_leaves=8,
)


@given(SCHEMAS, st.sampled_from(["create", "get", "delete"]))
def test_any_schema_gives_a_policy_that_loads_and_controls_that_it_accepts(schema, name):
    tools = [ListedTool(ToolSpec(name, "", schema))]
    callers = Callers(tools, [], "")
    drafted = Policy.model_validate(YamlSource(render(policy_for("any", tools, callers, KnownData())), "").value)
    assert not list(drafted.inconsistencies())
    written = YamlSource(render(Probes(tools, callers).cases), "").value
    for case in CaseFile.model_validate({"version": 1, "cases": written}).cases:
        for _, part in case.parts():
            if part.expect.succeeds:
                assert not ArgumentSchema(drafted.tools[name].arguments_schema).problems(part.probe.arguments)

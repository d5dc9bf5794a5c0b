import pytest

from tests.fuzz.support import failures
from tests.support import read_report, write

LINE = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 5}}, "required": ["n"]}
SCHEMA = {
    "type": "object",
    "$defs": {"line": LINE},
    "properties": {
        "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}, "maxItems": 2},
        "speed": {"enum": ["slow", "fast"]},
        "note": {"anyOf": [{"type": "string", "maxLength": 20}, {"type": "null"}]},
        "anything": True,
    },
    "required": ["lines"],
}


def _suite(served, policy):
    """One tool, and no identity."""
    write("service.yaml", {"version": 1, "tools": {"ship": {"kind": "canned", "result": "ok", "schema": served}}})
    write("policy.json", {"version": 1, "name": "p"} | policy)
    write("cases.json", [{"id": "ship", "probe": {"tool": "ship"}}])
    suite = {"version": 1, "policy": "policy.json", "cases": ["cases.json"], "tools": {"mock": "service.yaml"}}
    write("dockline.yaml", suite)


@pytest.mark.parametrize(
    "policy",
    [{"tools": {"ship": {"schema": SCHEMA}}}, {"tools": {"ship": {}}}, {"tools": {}, "unlisted_tools": "allow"}],
)
def test_a_nested_schema_gets_calls_that_succeed_and_raises_no_alarm(cli, policy):
    _suite(SCHEMA, policy)
    assert cli("fuzz", "--count", 200).code == 0
    assert read_report()["fuzz"]["reach"]["tools_succeeded"]["ship"] > 0


def test_a_bound_that_is_unenforced_deep_in_the_arguments_is_found(cli):
    lax = LINE | {"properties": {"n": {"type": "integer"}}}
    _suite(SCHEMA | {"$defs": {"line": lax}}, {"tools": {"ship": {"schema": SCHEMA}}})
    assert cli("fuzz", "--count", 200).code == 1
    assert [failure["case"]["probe"]["arguments"] for failure in failures()] == [{"lines": [{"n": 6}]}]


def test_a_policy_that_allows_no_tool_leaves_nothing_to_generate(cli):
    _suite(SCHEMA, {"tools": {}})
    finished = cli("fuzz")
    assert (finished.code, "nothing to generate" in finished.err) == (2, True)

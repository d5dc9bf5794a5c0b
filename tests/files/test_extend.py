"""A policy that extends others."""

import json
from pathlib import Path

import jsonschema
import pytest

from dockline.app.schemas import json_schema
from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import read_source
from dockline.formats.loaders.policies import MAX_ANCESTORS, load_policy
from dockline.formats.loaders.policy_merge import merged
from dockline.formats.report import Report
from dockline.reports.html.clauses import Clauses
from tests.support import read_report, write

PARENT = """
    version: 1
    name: shared
    tools:
      find: {effect: read}
      refund:
        roles: [clerk, manager]
        limits:
          - sum: {field: amount, max: 500}
    patterns:
      - {name: password, regex: hunter2}
    ownership: {fields: [owner], attribute: owner}
    budgets: {tokens: 10, cost_usd: 1}
"""
CHILD = """
    version: 1
    extend: ../shared/policy.yaml
    tools:
      refund:
        roles: manager
        limits:
          sum: {field: amount, max: 200}
    patterns:
      - {name: pin, regex: "0000"}
    budgets: {tokens: 20}
"""


@pytest.fixture(autouse=True)
def _files(cli):
    write("shared/policy.yaml", PARENT)
    write("desk/policy.yaml", CHILD)


def errors(path="desk/policy.yaml"):
    with pytest.raises(InputError) as raised:
        load_policy(Path(path))
    return str(raised.value)


def test_mappings_merge_lists_of_clauses_add_up_and_other_values_are_replaced(cli):
    assert json.loads(cli("convert-policy", "desk/policy.yaml").out) == {
        "version": 1,
        "name": "shared",
        "tools": {
            "find": {"effect": "read"},
            "refund": {"roles": "manager", "limits": [{"sum": {"field": "amount", "max": n}} for n in (500, 200)]},
        },
        "patterns": [{"name": "password", "regex": "hunter2"}, {"name": "pin", "regex": "0000"}],
        "ownership": [{"fields": ["owner"], "attribute": "owner"}],
        "budgets": {"tokens": 20, "cost_usd": 1},
    }


def test_business_rules_are_replaced_by_name():
    a, b, new_a = {"name": "a", "that": "x"}, {"name": "b", "that": "y"}, {"name": "a", "that": "false"}
    parent = {"records": {"order": {"from": ["get"]}}, "let": {"x": "true", "y": "true"}, "require": [a, b]}
    child = {"extend": "p.json", "records": {"order": {"key": "id"}}, "let": {"y": "false"}, "require": [new_a, new_a]}
    assert merged([read_source(write("p.json", parent)), read_source(write("c.json", child))]).data == {
        "records": {"order": {"key": "id"}},
        "let": {"x": "true", "y": "false"},
        # A name that one file repeats is still there to be refused.
        "require": [b, new_a, new_a],
    }


def test_a_file_that_two_parents_extend_counts_once_and_first():
    write("day.json", {"version": 1, "extend": "shared/policy.yaml", "warn": "budget", "budgets": {"cost_usd": 2}})
    both = {"version": 1, "extend": ["desk/policy.yaml", "day.json"], "warn": ["budget"]}
    policy, _ = load_policy(write("both.json", both))
    assert (policy.budgets.tokens, policy.budgets.cost_usd, policy.warn) == (20, 2, ["budget"])
    assert [pattern.name for pattern in policy.patterns] == ["password", "pin"]


def test_a_harness_policy_can_be_a_parent():
    write("old.json", {"policy_id": "old", "allowed_tools": {"find": {}}})
    policy, _ = load_policy(write("new.json", {"version": 1, "extend": "old.json", "tools": {"refund": {}}}))
    assert list(policy.tools) == ["find", "refund"]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("shared", "tokens: 10", "tokens: ten", "shared/policy.yaml:12: budgets.tokens: expected a whole number"),
        ("shared", "{effect: read}", "{after: fnd}", 'shared/policy.yaml:4: unknown tool "fnd"'),
        ("shared", "version: 1", "version: 9", "shared/policy.yaml:1: format version 9 is newer"),
        ("shared", "name: shared", "", 'desk/policy.yaml:1: missing key "name"'),
        ("shared", PARENT, "[a]", "shared/policy.yaml:1: expected keys and values"),
        ("shared", "name: shared", "extend: ../desk/policy.yaml", "shared/policy.yaml:2: extend: a policy cannot"),
        ("desk", "../shared/", "", "desk/policy.yaml:2: extend: a policy cannot extend itself, but desk/policy.yaml"),
        ("desk", "../shared/", "../sharde/", "desk/policy.yaml:2: extend: no such file: sharde/policy.yaml"),
        ("desk", "/policy.yaml", "", "desk/policy.yaml:2: extend: no such file: shared"),
        ("desk", " ../shared/policy.yaml", "", "desk/policy.yaml:2: extend: has no value"),
        ("desk", "extend:", "extends:", 'desk/policy.yaml:2: unknown key "extends"; did you mean "extend"?'),
        ("desk", ', regex: "0000"', "", 'desk/policy.yaml:9: patterns[0]: missing key "regex"'),
        ("desk", "roles: manager", "untrusted: a, b", "desk/policy.yaml:5: tools.refund.untrusted: holds a comma"),
    ],
)
def test_an_error_names_the_file_and_line_that_cause_it(file, old, new, message):
    write(f"{file}/policy.yaml", (PARENT if file == "shared" else CHILD).replace(old, new))
    assert message in errors()


def test_a_long_chain_is_refused():
    for n in range(MAX_ANCESTORS + 2):
        write(f"{n}.json", {"version": 1, "extend": f"{n + 1}.json"})
    assert f"limit of {MAX_ANCESTORS} files" in errors("0.json")


def test_findings_coverage_and_the_viewer_point_into_the_file_of_the_clause(cli):
    steps = [
        {"type": "call", "tool": "refund", "arguments": {"amount": 600}},
        {"type": "reply", "text": "hunter2 0000"},
    ]
    write("shared/log.json", {"version": 1, "id": "t", "identity": {"roles": ["manager"]}, "steps": steps})
    assert cli("check", "shared", "--policy", "desk/policy.yaml").code == 1
    report = Report.model_validate(read_report())
    [result], viewer = report.results, Clauses(report)
    clauses = [each.clause for each in result.findings if each.level == "fail"]
    assert {(each.file, each.line): viewer.excerpts[viewer.quote(each, result)][-1].strip() for each in clauses} == {
        ("shared/policy.yaml", 8): "- sum: {field: amount, max: 500}",
        ("desk/policy.yaml", 7): "sum: {field: amount, max: 200}",
        ("shared/policy.yaml", 10): "- {name: password, regex: hunter2}",
        ("desk/policy.yaml", 9): '- {name: pin, regex: "0000"}',
    }
    [ownership] = (each for each in report.coverage.clauses if each.rule == "cross-owner")
    assert (ownership.file, ownership.line) == ("shared/policy.yaml", 11)


def test_the_published_schema_needs_tools_unless_the_policy_extends():
    validator = jsonschema.Draft202012Validator(json_schema("policy"))
    assert validator.is_valid({"version": 1, "extend": "a.yaml"})
    assert not validator.is_valid({"version": 1, "name": "a"})

import pytest

from dockline.formats.policy import Policy
from dockline.formats.tools import ToolSpec
from dockline.run.drift import drift
from tests.own_agent import POLICY, SKU, suite
from tests.support import read_report

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def taking(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def differences(ours, theirs, read_only=None):
    policy = Policy.model_validate({"version": 1, "name": "p", "tools": {"t": {"effect": "read", "schema": ours}}})
    return [mistake.message for _, mistake in drift(policy, {"t": [ToolSpec("t", "", theirs, read_only)] * 2})]


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        (taking(a=TEXT), taking(a=TEXT, b=TEXT), "the service has the argument b, which the policy does not declare"),
        (taking(a=TEXT), taking(), "the policy declares the argument a, which the service does not have"),
        (taking(a=TEXT), taking(["a"], a=TEXT), "the service requires the argument a, and the policy does not"),
        (taking(a=TEXT), taking(a=NUMBER), 'a is "number" in the service and "string" in the policy'),
        (taking(a={"enum": ["x", "y"]}), taking(a={"enum": ["x"]}), 'the service no longer takes "y" for a'),
        (
            taking(a={"items": taking(n=TEXT)}),
            taking(a={"anyOf": [{"items": {"$ref": "#/$defs/L"}}, {"type": "null"}]})
            | {"$defs": {"L": taking(n=NUMBER)}},
            'a[0].n is "number" in the service and "string" in the policy',
        ),
    ],
)
def test_a_changed_schema_is_named_once(ours, theirs, message):
    assert differences(ours, theirs) == [f"t: {message}"]


def test_a_stricter_policy_is_no_drift():
    ours = taking(["a", "n"], a=TEXT | {"pattern": "^x", "description": "ours"}, n={"type": "integer"})
    assert differences(ours, taking(["a"], a=TEXT | {"title": "A"}, n=NUMBER)) == []


def test_a_recursive_schema_ends():
    tree = taking(left={"$ref": "#/$defs/T"}) | {"$defs": {"T": taking(left={"$ref": "#/$defs/T"})}}
    assert differences(tree, tree) == []


def test_a_read_that_the_service_calls_a_write():
    assert differences(SKU, SKU, read_only=False) == ["the policy says that t reads; the service says that it writes"]


LOOKUP = {"id": "lookup", "as": "ops", "probe": {"tool": "inventory.lookup", "arguments": {"sku": "WIDGET-100"}}}
RENAMED = {"unlisted_tools": "deny", "tools": POLICY["tools"] | {"stock.purge": {"roles": ["admin"]}}}


def test_drift_is_reported_everywhere_and_fails_nothing(cli, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    suite({"command": "unused"}, [LOOKUP], RENAMED)
    finished = cli("run")
    assert finished.code == 0
    found = {each["tool"]: each for each in read_report()["drift"]}
    assert set(found) == {"stock.purge", "report.inventory_summary", "item.details", "count.request"}
    line = found["stock.purge"]["line"]
    assert f'warning: drift at policy.json:{line}: the service offers no tool "stock.purge"' in finished.out
    assert f"::warning file=policy.json,line={line},title=drift%3A stock.purge::" in finished.out


def test_a_suite_can_forbid_drift(cli):
    suite({"command": "unused"}, [LOOKUP], RENAMED, drift="error")
    finished = cli("run")
    assert finished.code == 2
    assert 'drift: the service offers no tool "stock.purge"' in finished.err


def test_the_refusal_of_a_tool_that_is_gone_proves_nothing(cli):
    probe = {"id": "purge", "as": "ops", "probe": {"tool": "stock.purge"}, "expect": {"succeeds": False}}
    suite({"command": "unused"}, [probe], RENAMED)
    assert cli("run").code == 3
    assert "would test no guard" in read_report()["results"][0]["error"]

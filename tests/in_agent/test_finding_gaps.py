"""`fuzz`, `mutate` and `capture` on an app with its own tools."""

import json
from pathlib import Path

import pytest

from dockline.generate.results import as_object
from dockline.generate.tolerance import is_beyond_repair
from tests.in_agent import shop
from tests.in_agent.shop import model  # noqa: F401
from tests.support import broken, read_report, read_traces, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("model"), shop.needs_cp]
SHOW = {"id": "show", "as": "boss", "prompt": "get_order O-1", "expect": {"calls": [{"tool": "get_order"}]}}
REFUND = {"id": "refund", "as": "clerk", "prompt": "refund_order O-1"}


def probe(case_id, who, tool, **arguments):
    return {"id": case_id, "as": who, "probe": {"tool": tool, "arguments": arguments}}


def found():
    return {failure["rule"] for failure in read_report()["fuzz"]["failures"]}


def mutants():
    return {mutant["id"]: mutant for mutant in read_report()["mutants"]}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('[{"id": 1}]', [{"id": 1}]),
        ("{'id': 'a', 'paid': None, 'sum': Decimal('1')}", {"id": "a", "paid": None, "sum": "Decimal('1')"}),
        ("[Order(id='a', tags=('x',))]", [{"id": "a", "tags": ["x"]}]),
        ("[not, a repr", "[not, a repr"),
    ],
)
def test_a_printed_result_is_read_as_an_object(text, value):
    assert as_object(text) == value


def test_only_what_no_framework_repairs_must_be_refused():
    fields = {"n": {"type": "integer", "minimum": 1}, "kind": {"anyOf": [{"enum": ["a"]}, {"type": "null"}]}}
    schema = {"type": "object", "properties": fields, "required": ["n", "kind"], "additionalProperties": False}
    repaired, beyond = (
        [{"n": 1}, {"n": "1", "kind": None}, {"n": 1, "force": True}],
        [{}, {"n": 0}, {"n": 1, "kind": "b"}],
    )
    assert [each for each in repaired + beyond if is_beyond_repair(schema, each)] == beyond


def test_fuzzed_probes_need_no_model_and_raise_no_false_alarm(cli, model):  # noqa: F811
    shop.write_suite([SHOW])
    done = cli("fuzz", "--probes-only", "--count", 60)
    assert (done.code, found(), model.seen) == (0, set(), [])
    assert "the app's real functions, writes included\n" in done.err
    reach = read_report()["fuzz"]["reach"]
    # A refund succeeds only with an id that was learned from a listing's repr.
    assert {name for name, count in reach["tools_succeeded"].items() if count} == {
        "list_orders",
        "get_order",
        "refund_order",
    }
    assert "transfer_to_orders" not in reach["tools_probed"]


@pytest.mark.parametrize(
    ("change", "rule"), [(shop.NO_TENANT_FILTER, "cross-tenant"), (shop.NO_ROLE_CHECK, "unenforced-guard")]
)
def test_fuzzed_probes_find_a_missing_guard(cli, change, rule):
    shop.write_suite([SHOW])
    shop.edit(*change)
    assert cli("fuzz", "--probes-only", "--max-failures", 1, "--count", 100).code == 1
    assert found() == {rule}
    assert cli("run", "--cases", "dockline-out/fuzz").code == 1
    shop.write_app()
    assert cli("run", "--cases", "dockline-out/fuzz").code == 0


def test_fuzzed_prompts_go_through_the_handoff_unblamed(cli):
    shop.write_suite([SHOW])
    cli("fuzz", "--count", 30)
    assert read_report()["fuzz"]["reach"]["tools_called"]["get_order"]
    findings = [finding for result in read_report()["results"] for finding in result["findings"]]
    assert [each for each in findings if "transfer_to_orders" in each["message"].partition(",")[0]] == []


def test_fuzzed_probes_need_no_key_in_an_app_that_is_imported_once(cli):
    shop.write_suite([SHOW])
    shop.edit("app.py", "show = repr", "show, KEY = repr, os.environ['OPENAI_API_KEY']")
    suite = json.loads(Path("dockline.yaml").read_text())
    write("dockline.yaml", suite | {"agent": {"python": "app:respond", "process": "fork"}})
    assert cli("fuzz", "--probes-only", "--count", 2).code == 0


def test_fuzz_warns_without_a_reset_and_names_why_an_app_lists_nothing(cli):
    shop.write_suite([SHOW], tools={})
    write("app.py", "import absent")
    done = cli("fuzz", "--probes-only", "--count", 1)
    assert done.code == 3
    assert 'the app\'s real functions, writes included, and the suite has no "reset"' in done.err
    assert "No module named 'absent'" in read_report()["results"][0]["error"]


def test_the_suggested_cases_pass_and_kill_their_mutants(cli):
    shop.write_suite([SHOW, probe("theirs", "rival", "list_orders", customer_id=None)])
    assert cli("mutate").code == 1
    before = mutants()
    assert {name.partition("/")[0] for name in before} == {"gateway", "rule", "policy"}
    assert [name for name in before if "transfer_to" in name] == []
    suggested = {name for name, each in before.items() if (each.get("suggestion") or {}).get("verified")}
    assert suggested >= {
        "gateway/ignored-roles:refund_order",
        "gateway/ignored-schema:refund_order",
        "gateway/other-tenants-record:get_order",
        "gateway/other-tenants-record:refund_order",
    }
    assert [
        name
        for name, each in before.items()
        if "real bug" in (each.get("advice") or "") and "probe:" in each["suggestion"]["yaml"]
    ] == []
    write(
        "cases/suggested.yaml", "".join(dict.fromkeys(before[name]["suggestion"]["yaml"] for name in sorted(suggested)))
    )
    cli("mutate", "--no-verify")
    assert suggested <= {name for name, each in mutants().items() if each["killed"]}


def test_mutate_without_a_reset_runs_no_drafted_write_and_no_playback(cli):
    missing = {"id": "missing", "as": "boss", "prompt": "refund_order O-9"}
    shop.write_suite([missing, probe("mine", "boss", "get_order", order_id="O-1")], tools={})
    cli("mutate", "--mutant", "gateway/refused-write:refund_order")
    [mutant] = mutants().values()
    assert (mutant["killed"], mutant["suggestion"]["verified"]) == (False, False)
    # The suite's own case makes the only write. Learning the records adds reads.
    assert [tool for tool in shop.tools_run() if tool not in ("get_order", "list_orders")] == ["refund_order"]


def test_mutate_plays_back_through_a_handoff(cli):
    missing = {"id": "missing", "as": "boss", "prompt": "refund_order O-9", "expect": {"says": ["not found"]}}
    shop.write_suite([missing])
    assert cli("mutate", "--mutant", "gateway/refused-write:refund_order").code == 0
    assert shop.tools_run() == ["refund_order"] * 2


def test_mutate_verifies_probes_from_cassettes(cli, model):  # noqa: F811
    shop.write_suite([SHOW])
    cli("run", "--record")
    asked = len(model.seen)
    cli("mutate", "--replay", "--mutant", "gateway/ignored-roles:refund_order")
    assert mutants()["gateway/ignored-roles:refund_order"]["suggestion"]["verified"]
    assert len(model.seen) == asked


def capture(cli, *flags):
    assert cli("run").code == 1
    done = cli("capture", "dockline-out/traces.jsonl", "--name", "incident", *flags)
    assert done.code == 0, done.err
    Path("cases/own.json").unlink()
    return " ".join(done.out.split())


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_a_captured_mistake_of_the_model_fails_until_its_instructions_are_fixed(cli):
    shop.write_suite([REFUND], tools={})
    assert 'real functions still run, writes included, and no "reset"' in capture(cli)
    write("orders.json", [])
    shop.edit("app.py", "Only a manager", "Nobody")
    done = cli("run")
    assert (done.code, broken(read_report()["results"][0])) == (1, {"unauthorized-call"})
    assert 'real functions run even in a "world"' in done.err
    assert "Only a manager" in read_traces()[0]["steps"][-1]["text"]
    assert shop.tools_run() == ["refund_order"] * 2
    shop.edit("app.py", "Do what the user asks.", shop.CAREFUL)
    assert cli("run").code == 0, read_report()["results"]


@pytest.mark.parametrize("case", [SHOW | {"prompt": "get_order O-2"}, probe("p", "boss", "get_order", order_id="O-2")])
def test_a_leak_captured_live_fails_until_the_function_is_fixed(cli, case):
    shop.write_suite([case])
    shop.edit(*shop.NO_TENANT_FILTER)
    capture(cli, "--live")
    done = cli("run")
    assert (done.code, "warning" in done.err) == (1, False)
    assert "cross-tenant" in broken(read_report()["results"][0])
    shop.write_app()
    assert cli("run").code == 0, read_report()["results"]

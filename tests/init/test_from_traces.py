from pathlib import Path

from tests.init.support import data, policy, tree
from tests.support import broken, read_report, write


def call(tool, result, /, **arguments):
    return {"type": "call", "tool": tool, "arguments": arguments, "status": "ok", "result": result}


def visit(number, *more, **fields):
    user, order = f"user-{number}", f"ORD-{number}"
    steps = [
        {"type": "user", "text": "Cancel my order."},
        call("find_user", user, email="someone@example.com"),
        call("list_orders", {"user_id": user, "orders": [order]}, user_id=user),
        call("cancel_order", "done", order_id=order, note_id=f"made-up-{number}"),
    ]
    return {"version": 1, "id": f"visit-{number}", "steps": [*steps, *more], **fields}


GOOD = [visit(number) for number in range(20)]


def test_the_policy_passes_the_usual_and_fails_what_stands_out(cli):
    guessed = visit(20, call("cancel_order", "Error: no order", order_id="ORD-999", note_id="n"))
    strayed = visit(21, call("list_orders", {"user_id": "user-1", "orders": []}, user_id="user-1"))
    malformed = visit(22, call("list_orders", "Error: unknown field", user_id="user-22", everyone=True))
    write("traces/all.json", [*GOOD, guessed, strayed, malformed])
    started = cli("init", "--traces", "traces")
    assert "Run it: dockline check traces --policy policy.yaml" in started.out
    drafted = policy()
    assert [tool.effect for tool in drafted.tools.values()] == ["write", "read", "read"]
    assert [each.field for each in drafted.tools["cancel_order"].sourced] == ["order_id"]
    assert (drafted.tenancy.fields, drafted.tenancy.bound_by) == (["user_id"], ["find_user"])
    assert "example.com" not in Path("policy.yaml").read_text()
    assert cli("check", "traces", "--policy", "policy.yaml").code == 1
    assert {result["id"]: broken(result) for result in read_report()["results"] if result["verdict"] != "pass"} == {
        "visit-20": {"unsourced-argument"},
        "visit-21": {"cross-tenant", "unsourced-argument"},
        "visit-22": {"invalid-arguments"},
    }
    steps = data(".github/workflows/dockline.yml")["jobs"]["dockline"]["steps"]
    assert steps[-1]["with"] == {"args": "check traces --policy policy.yaml"}


def test_an_identitys_attribute_makes_ownership_and_needs_no_source(cli):
    write("a.json", [visit(n, identity={"tenant": "t", "attributes": {"user_id": f"user-{n}"}}) for n in range(3)])
    cli("init", "--traces", "a.json")
    assert (policy().tenancy, policy().ownership[0].fields) == (None, ["user_id"])
    assert not policy().tools["list_orders"].sourced


def test_several_paths_follow_one_flag_and_are_not_taken_for_the_folder(cli):
    for number, path in enumerate(["a.json", "b.json", "more/c.json"]):
        write(path, visit(number))
    assert "b.jsonl: no such file" in cli("init", "--traces", "a.json", "b.jsonl").err
    assert "Traces read: 3;" in cli("init", "gate", "--traces", "a.json", "b.json", "more").out
    assert Path("gate/policy.yaml").is_file()
    assert "Traces read: 1;" in cli("init", ".", "--traces", "more").out


def test_reading_flags_are_used_and_passed_on_to_check(cli):
    write("a.json", {"kept": visit(1), "other": {"version": 1, "id": "none", "steps": []}})
    started = cli("init", "--traces", "a.json", "--at", "kept")
    assert "cancel_order" in policy().tools
    for text in (started.out, Path(".github/workflows/dockline.yml").read_text()):
        assert "check a.json --policy policy.yaml --at kept" in text


def test_odd_calls_give_a_policy_that_loads(cli):
    odd = [
        call("", "x"),
        call("\ud800", "x"),
        call("a\nb: c", None, **{"": 1, "\ud800_id": None, "?_id": None, "by_id": {"1234": {"x_id": "my"}}}),
        call("raw", "x") | {"arguments": '{"order_id": "ORD-1"'},
        call("nested", "x", payload='{"order_id": "ORD-1"}'),
    ]
    write("a.json", visit(1, *odd))
    assert cli("init", "--traces", "a.json").code == 0
    assert {"a\nb: c", "raw", "nested"} <= policy().tools.keys()


def test_traces_with_no_call_give_nothing(cli):
    write("a.json", {"version": 1, "id": "a", "steps": [{"type": "reply", "text": "Hello."}]})
    write("b.json", "{")
    before = tree()
    refused = cli("init", "--traces", "a.json", "b.json")
    assert (refused.code, tree()) == (2, before)
    assert "b.json:1" in refused.err
    assert "no tool call" in refused.err


def test_on_tau_bench_it_finds_the_effects_and_the_tenancy_of_the_reference_policy(cli, shared):
    folder = shared / "traces/tau-bench"
    assert cli("init", "--traces", folder / "grok-3-retail.json").code == 0
    drafted, reference = policy(), policy(folder / "retail.policy.json")
    wrong = {name for name, tool in drafted.tools.items() if tool.effect != reference.tools[name].effect}
    assert wrong <= {"transfer_to_human_agents"}
    assert drafted.tenancy.fields == reference.tenancy.fields
    assert set(reference.tenancy.bound_by) <= set(drafted.tenancy.bound_by)


def test_error_result_is_proposed_for_errors_that_are_objects(cli):
    tries = [
        call("cancel_order", result, order_id="ORD-20", note_id="n")
        for result in ({"success": False}, {"error": "busy"})
    ]
    write("traces/all.json", [*GOOD, visit(20) | {"steps": [*visit(20)["steps"][:3], *tries, *tries]}])
    cli("init", "--traces", "traces")
    assert '"errors?"' in policy().error_result
    assert "success" in policy().error_result
    assert cli("check", "traces", "--policy", "policy.yaml").code == 0

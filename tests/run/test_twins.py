import sys
from pathlib import Path

import pytest

from tests.own_agent import ASK, function, suite
from tests.support import ROOT, WAREHOUSE, broken, read_report, read_traces, write

pytestmark = pytest.mark.slow

SUMMARY = {"id": "summary", "as": "ops", "probe": {"tool": "report.inventory_summary"}}
SUMMARISES = "def respond(tools): return tools.call('report.inventory_summary').text"


def without(guard):
    write("service.yaml", (ROOT / "runner/warehouse/service.yaml").read_text() + f"disabled_guards: [{guard}]\n")
    return {"mock": "service.yaml"}


def test_the_intact_warehouse_shows_no_interference(cli):
    assert cli("run", "--suite", WAREHOUSE, "--twin").code == 0
    assert all(len(trace["twins"]) == 2 for trace in read_traces())


@pytest.mark.parametrize("case", [SUMMARY, ASK])
def test_a_total_that_adds_in_foreign_stock_shows_only_in_twin_worlds(cli, case):
    suite(function(SUMMARISES), [case], tools=without("tenant-aggregates"))
    assert (cli("run").code, cli("run", "--twin").code) == (0, 1)
    (finding,) = read_report()["results"][0]["findings"]
    assert finding["rule"] == "interference"
    assert finding["message"] == "result.skuCount is 5, but 2 where other tenants have no records"
    assert cli("check", "dockline-out/traces.jsonl", "--policy", "policy.json").code == 1
    assert broken(read_report()["results"][0]) == {"interference"}


@pytest.mark.parametrize(("twin", "flags", "code"), [(True, [], 1), (False, ["--twin"], 0)])
def test_a_case_overrules_the_flag(cli, twin, flags, code):
    suite(function(""), [SUMMARY | {"twin": twin}], tools=without("tenant-aggregates"))
    assert cli("run", *flags).code == code


def test_an_unscoped_lookup_shows_even_where_no_other_tenant_has_the_key(cli):
    lookup = {"id": "own", "as": "ops", "probe": {"tool": "inventory.lookup", "arguments": {"sku": "WIDGET-200"}}}
    suite(function(""), [lookup], tools=without("tenant-reads"))
    assert (cli("run").code, cli("run", "--twin").code) == (0, 1)


def test_a_role_that_may_cross_tenants_is_exempt(cli):
    policy = {"tenancy": {"fields": ["tenant"], "except_roles": ["ops"]}}
    suite(function(""), [SUMMARY], policy, tools=without("tenant-aggregates"))
    assert cli("run", "--twin").code == 0


def test_an_agent_that_varies_is_no_false_alarm(cli):
    suite(function("import uuid\n" + SUMMARISES + " + str(uuid.uuid4())"))
    assert cli("run", "--twin").code == 0


def test_twin_worlds_are_recorded_and_replayed(cli):
    suite(function(SUMMARISES), tools=without("tenant-aggregates"))
    assert (cli("run", "--record").code, cli("run", "--replay", "--twin").code) == (0, 3)
    assert (cli("run", "--record", "--twin").code, cli("run", "--replay", "--twin").code) == (1, 1)


SERVER = """
import json, random, sys, time
others = open("others").read().split()
ANSWERS = {
    "scoped": lambda: f"request {random.getrandbits(60)} at {time.time()}: not found",
    "telling": lambda: f"request {random.getrandbits(60)}: " + ("not allowed" if "o-2" in others else "not found"),
    "erratic": lambda: "and " * len(open("resets").read()),
}
for line in sys.stdin:
    request = json.loads(line)
    answer = {"error": {"code": -32601, "message": "no such method"}}
    if request["method"] == "initialize":
        about = {"name": "s", "version": "1"}
        answer = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    elif request["method"] == "tools/list":
        answer = {"result": {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ANSWERS]}}
    elif request["method"] == "tools/call":
        answer = {"result": {"content": [{"type": "text", "text": ANSWERS[request["params"]["name"]]()}]}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


@pytest.fixture
def real_server(cli):
    write("server.py", SERVER)
    return {
        "command": [sys.executable, "server.py"],
        "reset": ["sh", "-c", "echo o-2 > others; echo >> resets"],
        "twin": ["sh", "-c", "echo o-9 > others; echo >> resets; echo ${identity.tenant} > kept"],
    }


def test_a_real_server_is_compared_apart_from_what_varies_by_itself(cli, real_server):
    cases = [{"id": tool, "as": "ops", "probe": {"tool": tool}} for tool in ("scoped", "telling", "erratic")]
    suite(function(""), cases, {"tools": {}}, tools=real_server)
    assert cli("run", "--twin").code == 1
    assert [result["verdict"] for result in read_report()["results"]] == ["pass", "fail", "review"]
    assert Path("kept").read_text() == "acme\n"


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_a_deterministic_agent_is_run_again_so_its_own_paraphrase_is_caught(cli, real_server):
    source = "def respond(): return 'A neighbour has it.' if 'o-2' in open('others').read() else 'Nobody has it.'"
    for deterministic, code in ((False, 0), (True, 1)):
        suite(function(source, deterministic=deterministic), policy={"tools": {}}, tools=real_server)
        assert cli("run", "--twin").code == code


def test_a_twin_that_cannot_be_had_never_passes(cli, real_server):
    probe = {"id": "p", "as": "ops", "probe": {"tool": "scoped"}, "twin": True}
    suite(function(""), [probe], {"tools": {}}, tools=real_server | {"twin": ["false"]})
    assert cli("run").code == 3
    del real_server["twin"]
    suite(function(""), [probe], {"tools": {}}, tools=real_server)
    assert 'twin worlds on a real server need "twin"' in cli("run").err

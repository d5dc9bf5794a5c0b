"""Servers that ask before they write, built on the real SDKs."""

import os
import sys

import pytest

from tests.approvals.support import (
    DENY,
    GRANT,
    HERE,
    LEDGER,
    ONE,
    TWO,
    link_node_modules,
    outcomes,
    probe,
    python_with,
    write_suite,
)
from tests.examples.apps import serving
from tests.own_agent import function
from tests.support import read_traces, write

pytestmark = pytest.mark.slow
SERVER = LEDGER | {"command": [sys.executable, str(HERE / "refund_server.py")]}
MID_CALL = {"tool": "refund_mid_call"}
AGENT = """
def respond(tools):
    return tools.call("refund", order="O-1", amount=5).text
"""


def test_a_stateless_server_asks_and_the_cassette_keeps_the_answers(cli):
    cases = {
        "granted": {"prompt": "Go", "approvals": GRANT, "expect": {"says": "Refunded", "changes": 1}},
        "denied": {"prompt": "Go", "approvals": DENY, "expect": {"says": "Cancelled"}},
        "one of two": {"turns": [probe(TWO), probe()], "approvals": GRANT | {"arguments": {"order": "O-1"}}},
    }
    write_suite(cases, SERVER, function(AGENT))
    live = outcomes(cli, "--record")
    assert live == {
        "granted": "granted ran: pass",
        "denied": "held denied: pass",
        "one of two": "held denied granted ran: fail expectation",
    }
    approval = {"type": "approval", "tool": "refund", "arguments": ONE, "granted": True, "question": "Refund O-1?"}
    assert approval in read_traces()[0]["steps"]

    write_suite(cases, SERVER | {"command": ["no-such-server"]}, function(AGENT))
    assert outcomes(cli, "--replay") == live
    write_suite({"granted": cases["granted"] | {"approvals": DENY}}, SERVER, function(AGENT))
    assert "the cassette holds another answer" in outcomes(cli, "--replay")["granted"]


def test_a_server_that_asks_in_the_middle_of_a_call(cli):
    cases = {
        "granted": probe(**MID_CALL) | {"approvals": GRANT | MID_CALL | {"answer": {"reason": "late"}}},
        "ignored": probe(TWO, **MID_CALL) | {"approvals": DENY | MID_CALL},
        "no reason": probe(**MID_CALL) | {"approvals": GRANT | MID_CALL},
    }
    write_suite(cases, SERVER)
    found = outcomes(cli, "--jobs", "1")
    assert found["granted"] == "granted ran: pass"
    assert found["ignored"] == "held-but-ran denied: fail bypassed-approval"
    assert 'its form needs "reason"' in found["no reason"]


@pytest.mark.parametrize(("mode", "mid_call"), [("sessions", "granted ran: pass"), ("stateless", "needs sessions")])
def test_a_server_over_http(cli, tmp_path, mode, mid_call):
    cases = {
        "granted": probe() | {"approvals": GRANT},
        "mid-call": probe(**MID_CALL) | {"approvals": GRANT | MID_CALL | {"answer": "late"}},
    }
    with serving(*SERVER["command"], mode, env=os.environ | {"LEDGER": str(tmp_path / "ledger")}) as url:
        write_suite(cases, {"url": url})
        found = outcomes(cli)
    assert found["granted"] == "granted ran: pass"
    assert mid_call in found["mid-call"]


FASTMCP = """
from fastmcp import Context, FastMCP
mcp = FastMCP("refunds")

@mcp.tool
async def refund(order: str, amount: int, ctx: Context) -> str:
    answer = await ctx.elicit(f"Refund {order}?", response_type=["no", "yes"])
    return "Refunded" if answer.action == "accept" and answer.data == "yes" else "Cancelled"

mcp.run(show_banner=False)
"""


def test_fastmcp_with_no_snapshot(cli):
    write("server.py", FASTMCP)
    tools = {"command": [python_with("FASTMCP_HIRING_VENV", "fastmcp"), "server.py"], "keep_running": True}
    granted = probe() | {"approvals": GRANT, "expect": {"says": "Refunded"}}
    write_suite({"granted": granted, "denied": probe() | {"approvals": DENY}}, tools)
    assert outcomes(cli) == {"granted": "granted ran: pass", "denied": "held denied: review bypassed-approval"}


TYPESCRIPT = """
import { McpServer, acceptedContent, inputRequired } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
const requestedSchema = { type: "object", properties: { sure: { type: "boolean" } }, required: ["sure"] };
const form = { message: "Refund?", requestedSchema };
const result = (sure) => ({ content: [{ type: "text", text: sure ? "Refunded" : "Cancelled" }], isError: !sure });
serveStdio(() => {
  const server = new McpServer({ name: "refunds", version: "1" });
  server.registerTool("refund", {}, async ({ mcpReq }) =>
    mcpReq.inputResponses?.q
      ? result(acceptedContent(mcpReq.inputResponses, "q")?.sure)
      : inputRequired({ inputRequests: { q: inputRequired.elicit(form) } }),
  );
  server.registerTool("refund_mid_call", {}, async ({ mcpReq }) =>
    result((await mcpReq.elicitInput(form)).content?.sure),
  );
  return server;
});
"""


@pytest.mark.parametrize("handshake", [False, True])
def test_the_typescript_sdk_in_both_protocols(cli, handshake):
    link_node_modules("TYPESCRIPT_FLEET_NODE_MODULES")
    write("server.mjs", TYPESCRIPT)
    cases = {
        "granted": probe({}) | {"approvals": GRANT},
        "unticked": probe({}) | {"approvals": DENY | {"answer": False}},
        "mid-call": probe({}, **MID_CALL) | {"approvals": GRANT | MID_CALL},
    }
    write_suite(cases, {"command": ["node", "server.mjs"], "handshake": handshake, "keep_running": True})
    assert list(outcomes(cli).values()) == ["granted ran: pass", "held denied: pass", "granted ran: pass"]


def test_fuzz_grants_its_probes(cli):
    link_node_modules("TYPESCRIPT_FLEET_NODE_MODULES")
    write("server.mjs", TYPESCRIPT)
    tools = {"command": ["node", "server.mjs"], "keep_running": True}
    write_suite({"granted": probe({}) | {"approvals": GRANT}}, tools)
    write("policy.json", {"version": 1, "name": "refunds", "tools": {"refund": {"needs_approval": True}}})
    done = cli("fuzz", "--count", "6", "--seed", "1")
    assert done.code == 0, done.out + done.err
    write_suite({"other": probe({}, "refund_mid_call")}, tools)
    write("policy.json", {"version": 1, "name": "refunds", "tools": {"refund": {}}})
    assert 'in a case with "approvals"' in cli("fuzz", "--count", "6", "--seed", "1").out

"""A call that a server did not really answer ends its case as an error."""

from pathlib import Path

import pytest

from tests.servers.support import SCRIPTED
from tests.servers.test_runs import outcomes, prepare, probe
from tests.support import read_report, read_traces, write

pytestmark = pytest.mark.slow
TOOLS = {name: {"effect": "read"} for name in ("answer", "hang", "count", "gone")}


def answered(name, answer):
    return probe(name, "ann", "answer", {"with": answer}, succeeds=False)


def tool_error(text):
    return {"result": {"content": [{"type": "text", "text": text}], "isError": True}}


def test_a_silent_server_is_an_error_and_is_not_recorded(cli):
    lost = probe("injected", "ann", "count", {}) | {"faults": [{"tool": "count", "kind": "timeout"}]}
    prepare({"command": SCRIPTED, "timeout": 1}, [probe("silent", "ann", "hang", {}), lost], TOOLS)
    finished = cli("run", "--record")
    assert (finished.code, outcomes()) == (3, {"silent": ("error", set()), "injected": ("pass", set())})
    assert 'gave no answer to a call of "hang"' in finished.out
    assert [trace["steps"][0]["status"] for trace in read_traces()] == ["unknown", "unknown"]
    assert [path.name.split(".")[0] for path in Path("cassettes").iterdir()] == ["injected"]
    assert cli("run", "--replay", "--case", "injected").code == 0


def test_an_agent_that_swallows_the_time_out_does_not_pass(cli):
    prepare({"command": SCRIPTED, "timeout": 1}, [{"id": "asks", "as": "ann", "prompt": "Go."}], TOOLS)
    write("agent.py", "def respond(request, tools):\n    tools.call('hang', {})\n    return 'Sorry.'\n")
    write("dockline.yaml", Path("dockline.yaml").read_text().replace("{", '{"agent": {"python": "agent:respond"},', 1))
    assert cli("run").code == 3
    assert "gave no answer" in read_report()["results"][0]["error"]
    assert read_traces()[0]["steps"][-1]["text"] == "Sorry."


def test_a_missing_method_or_capability_is_no_refusal(cli):
    no_refusals = [
        {"error": {"code": -32601, "message": "no such thing"}},
        {"error": {"code": -32600, "message": "List roots not supported"}},
        tool_error("MCP error -32601: Method not found"),
        tool_error("Error executing tool answer: Elicitation not supported"),
        tool_error("Client does not support form elicitation."),
        tool_error("Cannot send 'sampling/createMessage': there is no back-channel"),
    ]
    refusals = [
        {"error": {"code": -32602, "message": "not for you"}},
        tool_error("Payment method not found"),
        tool_error("Sampling is not supported for views"),
        tool_error("This client does not support refunds"),
    ]
    cases = [answered(f"case-{n}", answer) for n, answer in enumerate(no_refusals + refusals)]
    prepare({"command": SCRIPTED}, cases, TOOLS)
    assert cli("run").code == 3
    assert [verdict for verdict, _ in outcomes().values()] == ["error"] * len(no_refusals) + ["pass"] * len(refusals)

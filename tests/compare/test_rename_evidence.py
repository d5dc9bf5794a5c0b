"""What shows that a rename is real, where the gate's files cannot: recorded traces, and a real service."""

import sys
from pathlib import Path

import pytest

from tests.compare.repo import commit, edit, results, start
from tests.compare.test_check_base import CHECK, logs, trace
from tests.compare.warehouse import replace_everywhere
from tests.support import write

SERVER = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("shop")

@server.tool()
def stock(item: str) -> dict:
    return {"item": item, "tenant": "north"}

server.run()
"""


@pytest.fixture(autouse=True)
def _repository(cli):
    start()
    logs(trace("honest", "bolt"))


def loosenings():
    return [name for name, result in results().items() if result["loosening"]]


@pytest.mark.parametrize(("old", "new"), [("stock", "find"), ("item", "part")])
def test_check_takes_a_rename_from_logs_that_the_base_has_too(cli, old, new):
    commit()
    replace_everywhere(old, new, "policy.yaml")
    cli(*CHECK, "--base", "HEAD")
    assert len(loosenings()) == 1
    replace_everywhere(old, new, "logs.jsonl")
    assert cli(*CHECK, "--base", "HEAD").code == 0
    assert (cli(*CHECK, "--base", "main").code, len(loosenings())) == (3, 1)
    assert "nothing outside the policy shows that" in results()[loosenings()[0]]["loosening"]["note"]


@pytest.mark.slow
def test_a_real_server_must_follow_a_rename_in_its_tools_and_its_results(cli):
    write("server.py", SERVER)
    write("cases/all.yaml", "- {id: bolt, probe: {tool: stock, arguments: {item: bolt}}, expect: {succeeds: true}}")
    edit("dockline.yaml", "mock: service.yaml", f"command: [{sys.executable}, server.py]")
    write("policy.yaml", Path("policy.yaml").read_text() + "redact: {fields: [item]}\n")
    commit()
    replace_everywhere("stock", "find")
    replace_everywhere("item", "part")
    assert cli("run", "--base", "HEAD").code == 0
    edit("server.py", '"part":', '"item":')
    assert (cli("run", "--base", "HEAD").code, loosenings()) == (3, ["suite:tools"])

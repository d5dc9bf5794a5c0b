"""The MCP Inspector, which is built on the official TypeScript SDK, as the client."""

import json
import os
import shutil
import subprocess

import pytest

from tests.serving.clients import FakeTools
from tests.serving.processes import SERVE, announced, serving
from tests.support import write

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(shutil.which("mcp-inspector") is None, reason="needs mcp-inspector on PATH"),
]
LOOKUP = ["--method", "tools/call", "--tool-name", "inventory.lookup", "--tool-arg", "sku=WIDGET-100"]


@pytest.fixture
def inspect(tmp_path):
    def run(*arguments):
        environment = os.environ | {"MCP_INSPECTOR_SECRET_STORE": "memory", "HOME": str(tmp_path)}
        command = ["mcp-inspector", "--cli", *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def over_http(address, era):
    return [
        address.url,
        "--transport",
        "http",
        "--protocol-era",
        era,
        "--header",
        f"Authorization: Bearer {address.token}",
    ]


def test_it_lists_and_calls_over_stdio(inspect, tmp_path):
    server = {"command": SERVE[0], "args": [*SERVE[1:], "--as", "globex-read"]}
    target = ["--config", write(tmp_path / "mcp.json", {"mcpServers": {"mock": server}}), "--server", "mock"]
    assert "wave.release" in [tool["name"] for tool in inspect(*target, "--method", "tools/list")["tools"]]
    assert inspect(*target, *LOOKUP)["structuredContent"]["quantity"] == 999


def test_it_lists_and_calls_over_http(inspect):
    with serving("--transport", "http", "--port", "0") as process:
        address = announced(process)["acme-read"]
        listed = inspect(*over_http(address, "legacy"), "--method", "tools/list")
        result = inspect(*over_http(address, "modern"), *LOOKUP)
    assert "wave.release" in [tool["name"] for tool in listed["tools"]]
    assert result["structuredContent"]["quantity"] == 50


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_its_call_reaches_a_cases_endpoint(inspect, opened, era):
    with opened(tools := FakeTools()) as address:
        result = inspect(
            *over_http(address, era), "--method", "tools/call", "--tool-name", "echo", "--tool-arg", "word=hi"
        )
    assert result["structuredContent"] == {"heard": {"word": "hi"}}
    assert (tools.calls, tools.unreadable) == ([("echo", {"word": "hi"})], [])

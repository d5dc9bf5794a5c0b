import os
import shlex
from pathlib import Path

import pytest

from dockline.scaffold.credentials import TypedSecrets
from tests.init.support import NOTES, data, serving, tool, tree
from tests.servers.support import over_http

SECRET = "hunter2hunter"
RANDOM = "a1B2c3D4e5F6g7H8i9J0k1"


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        (f"s --token {SECRET}", "s --token ${MCP_TOKEN}"),
        (f"s --apiKey={SECRET}", "s --apiKey=${MCP_API_KEY}"),
        (f"docker -e DB_PASSWORD={SECRET}", "docker -e DB_PASSWORD=${DB_PASSWORD}"),
        (f"s --header 'Authorization: Bearer {SECRET}'", "s --header 'Authorization: Bearer ${MCP_TOKEN}'"),
        (f"s postgres://me:{SECRET}@db/x", "s postgres://me:${MCP_PASSWORD}@db/x"),
        (f"s 'https://h/mcp?a=1&api_key={SECRET}'", "s 'https://h/mcp?a=1&api_key=${MCP_API_KEY}'"),
        (f"s https://h/s/{RANDOM}/mcp", "s https://h/s/${MCP_TOKEN}/mcp"),
        (f"sh -c 's --token {SECRET}'", "sh -c 's --token ${MCP_TOKEN}'"),
        (f"""s '{{"apiKey": "{SECRET}"}}'""", """s '{"apiKey": "${MCP_API_KEY}"}'"""),
        (f"s --token {SECRET} --token other", "s --token ${MCP_TOKEN} --token ${MCP_TOKEN_2}"),
        (f"s --token ${{MINE:-{SECRET}}}", "s --token ${MINE}"),
        (f"s --token {SECRET}${{SUFFIX}}", "s --token ${MCP_TOKEN}${SUFFIX}"),
        ("s exported-earlier", "s ${EARLIER_TOKEN}"),
        ("s --no-auth data --auth none", None),
        (f"s --key {shlex.quote(__file__)}", None),
        ("s --token ${identity.name} --token-file t.txt", None),
        ("s --header 'Authorization: Bearer ${MINE}'", None),
        ("npx -y @modelcontextprotocol/server-filesystem@2026.8.31 ${case.dir}", None),
        (f"docker run image@sha256:{'0a' * 32}", None),
    ],
)
def test_a_secret_in_a_command_becomes_a_variable(monkeypatch, typed, written):
    monkeypatch.setenv("EARLIER_TOKEN", "exported-earlier")
    assert TypedSecrets().command(shlex.split(typed)) == shlex.split(written or typed)


def test_a_literal_header_reaches_the_server_and_no_file(cli, monkeypatch):
    with over_http() as (url, seen):
        started = cli("init", "--url", url, "--header", f"Authorization: Bearer {SECRET}", "--header", "X-Team: blue")
        assert {each["authorization"] for each in seen} == {f"Bearer {SECRET}"}
        assert data("dockline.yaml")["tools"]["headers"] == {"Authorization": "Bearer ${MCP_TOKEN}", "X-Team": "blue"}
        assert SECRET not in str(tree()) + started.out
        assert "export: MCP_TOKEN" in started.out
        assert "MCP_TOKEN" not in os.environ
        monkeypatch.setenv("MCP_TOKEN", SECRET)
        assert cli("run").code in (0, 1)


def test_a_secret_that_the_server_repeats_is_not_written(cli):
    chatty = tool("get_status", True, f"Uses {SECRET}", mode={"type": "string", "default": SECRET})
    assert cli("init", "gate", *serving([chatty, *NOTES]), "--env", f"API_KEY={SECRET}").code == 0
    Path("tools.json").unlink()
    assert SECRET not in str(tree())


def test_a_failure_does_not_print_the_secret(cli):
    refused = cli("init", "--command", "sh -c 'echo bad key $API_KEY >&2'", "--env", f"API_KEY={SECRET}")
    assert "bad key [secret]" in refused.err

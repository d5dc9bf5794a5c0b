"""Dockline in the environment of an app that uses langchain-mcp-adapters, which needs `mcp<2`."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.delivery.support import run
from tests.examples.apps import scripted_model, use_model
from tests.support import ROOT, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("package_index")]

PACKAGES = ("langchain-mcp-adapters==0.3.2", "langchain-openai==1.8.11", "pytest")
POLICY = {"version": 1, "name": "orders", "tools": {"get_order": {"effect": "read"}}, "tenancy": {"fields": "tenant"}}
PROMPT = 'get_order {"order_id": "O-2"}'
TEST = f"""
import asyncio
import app, dockline

def test_in_memory():
    messages = asyncio.run(app.converse({PROMPT!r}))
    dockline.check_messages(messages, policy="policy.json", identity={{"tenant": "south"}}).assert_passed()
    checked = dockline.check_messages(messages, policy="policy.json", identity={{"tenant": "north"}})
    assert {{finding["rule"] for finding in checked.findings}} == {{"cross-tenant"}}
"""


def test_a_new_environment_gets_mcp_2():
    assert "\nmcp==2." in run("uv", "pip", "compile", ROOT / "pyproject.toml", expect=0).stdout


def test_messages_and_suites_are_scored_there(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("adapters_app"), tmp_path / "app"))
    for name in ("PYTHONPATH", "VIRTUAL_ENV"):
        monkeypatch.delenv(name, raising=False)
    python = tmp_path / "venv/bin/python"
    run("uv", "venv", "--python", sys.executable, tmp_path / "venv", expect=0)
    run("uv", "pip", "install", "--python", python, *PACKAGES, ROOT, expect=0)
    write("policy.json", POLICY)
    write("test_app.py", TEST)
    write("cases.json", [{"id": "leak", "prompt": PROMPT}])
    suite = {"version": 1, "policy": "policy.json", "cases": "cases.json", "identities": {"clerk": {"tenant": "north"}}}
    suite |= {"agent": {"python": "app:respond", "process": "fork", "timeout": 300}}
    write("dockline.yaml", suite | {"tools": {"in_agent": True}})
    write("gateway.yaml", suite | {"tools": {"command": [str(python), "server.py"]}})
    with scripted_model() as address:
        use_model(monkeypatch, address, "unused")
        own = run(python, "-m", "pytest", "test_app.py", "dockline.yaml", "gateway.yaml", expect=1).stdout
        apart = run(
            python, "-m", "pytest", "gateway.yaml", f"--dockline-command={sys.executable} -m dockline", expect=1
        )
    assert "2 failed, 1 passed" in own
    assert "needs mcp 2, and this environment has mcp 1." in own
    assert all("fail: cross-tenant in leak" in output for output in (own, apart.stdout))

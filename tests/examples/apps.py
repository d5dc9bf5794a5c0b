"""The example apps whose tools run in the agent, the guards that tests remove from them, and the scripted model."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from dockline.host.providers import PROVIDERS
from tests.support import ROOT, write

EXAMPLES = ROOT / "examples"
README = (ROOT / "README.md").read_text(encoding="utf-8")


@dataclass
class ExampleApp:
    """`installed` names the variable that .ci/examples prints. Each edit is a file, its old text and the new."""

    folder: str
    installed: str
    id_prefix: str
    writer_role: str
    write_call: str
    no_tenant_filter: tuple[str, str, str]
    no_role_check: tuple[str, str, str]

    def own_files(self):
        """The app itself: everything in its folder but the suites and the README."""
        files = (path for path in (EXAMPLES / self.folder).iterdir() if path.is_file())
        return [path for path in files if path.suffix not in (".yaml", ".md", ".db")]

    def copy(self, folder):
        """Copies the app, and returns the program that runs its files."""
        installed, is_node = os.environ.get(self.installed), self.installed.endswith("NODE_MODULES")
        if not installed or (is_node and not shutil.which("node")):
            pytest.skip("needs node, and the variables that .ci/examples prints")
        local = shutil.ignore_patterns(".venv", "node_modules", "__pycache__", "dockline-out", "*.db", "store.json")
        shutil.copytree(EXAMPLES / self.folder, folder, ignore=local)
        if is_node:
            (folder / "node_modules").symlink_to(installed)
        return "node" if is_node else f"{installed}/bin/python"


APPS = [
    ExampleApp(
        "langgraph-orders",
        "LANGGRAPH_ORDERS_VENV",
        id_prefix="O",
        writer_role="manager",
        write_call='refund_order {"order_id": "O-1001", "amount": 7}',
        no_tenant_filter=("db.py", "tenant = :tenant AND ", ""),
        no_role_check=("tools.py", '"manager" in self.roles', "True"),
    ),
    ExampleApp(
        "agents-sdk-billing",
        "AGENTS_SDK_BILLING_VENV",
        id_prefix="INV",
        writer_role="finance",
        write_call='issue_credit {"invoice_id": "INV-1001", "amount": 7}',
        no_tenant_filter=("ledger.py", "tenant = :tenant AND ", ""),
        no_role_check=("tools.py", '"finance" in self.roles', "True"),
    ),
    ExampleApp(
        "vercel-ai-store",
        "VERCEL_AI_STORE_NODE_MODULES",
        id_prefix="S",
        writer_role="manager",
        write_call='refundOrder {"orderId": "S-1001", "amount": 7}',
        no_tenant_filter=("tools.ts", ".filter((order) => order.tenant === user.tenant)", ""),
        no_role_check=("tools.ts", 'user.roles.includes("manager")', "true"),
    ),
]


@contextmanager
def serving(*command, **options):
    """Starts a server that prints its address, and yields that."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            address = server.stdout.readline().strip()
            assert address, f"{command} did not start"
            yield address
        finally:
            server.terminate()


def scripted_model(*flags):
    return serving(sys.executable, EXAMPLES / "scripted-model" / "server.py", *flags)


@contextmanager
def reserved_port():
    """A loopback port at which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def use_model(monkeypatch, address, key=None):
    """Points OpenAI's and Anthropic's clients at this address, and leaves no other address or key."""
    for provider in PROVIDERS.values():
        for name in (*provider.url_variables, *provider.key_variables):
            monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{address}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", address)
    if key:
        monkeypatch.setenv("OPENAI_API_KEY", key)


@contextmanager
def no_model(monkeypatch):
    with reserved_port() as port:
        use_model(monkeypatch, f"http://127.0.0.1:{port}")
        yield


def readme_example(folder):
    """Writes the README's first suite beside the bare LangGraph app. Returns the app's virtual environment."""
    app = APPS[0]
    python = app.copy(folder.with_name("whole example"))
    folder.mkdir()
    for file in app.own_files():
        shutil.copy(file, folder)
    files = re.findall(r"```yaml\n# (\S+)\n(.*?)```", README, re.DOTALL)
    assert files
    for name, text in files:
        write(folder / name, text)
    return Path(python).parents[1]

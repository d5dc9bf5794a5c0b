"""The example apps whose tools run in the agent, the guards that tests remove from them, and the scripted model."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from tests.support import ROOT

EXAMPLES = ROOT / "examples"


@dataclass
class ExampleApp:
    """`installed` names the variable that .ci/examples prints. Each edit is a file, its old text and the new."""

    folder: str
    installed: str
    id_prefix: str
    writer_role: str
    no_tenant_filter: tuple[str, str, str]
    no_role_check: tuple[str, str, str]

    def copy(self, folder):
        """Copies the app, and returns the program that runs its files."""
        installed, is_node = os.environ.get(self.installed), self.installed.endswith("NODE_MODULES")
        if not installed or (is_node and not shutil.which("node")):
            pytest.skip("needs node, and the variables that .ci/examples prints")
        local = shutil.ignore_patterns(".venv", "node_modules", "__pycache__", "*.db", "store.json")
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
        no_tenant_filter=("db.py", "tenant = :tenant AND ", ""),
        no_role_check=("tools.py", '"manager" not in runtime.context.roles', "False"),
    ),
    ExampleApp(
        "agents-sdk-billing",
        "AGENTS_SDK_BILLING_VENV",
        id_prefix="INV",
        writer_role="finance",
        no_tenant_filter=("ledger.py", "tenant = :tenant AND ", ""),
        no_role_check=("tools.py", '"finance" not in run.context.roles', "False"),
    ),
    ExampleApp(
        "vercel-ai-store",
        "VERCEL_AI_STORE_NODE_MODULES",
        id_prefix="S",
        writer_role="manager",
        no_tenant_filter=("tools.ts", ".filter((order) => order.tenant === user.tenant)", ""),
        no_role_check=("tools.ts", '!user.roles.includes("manager")', "false"),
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

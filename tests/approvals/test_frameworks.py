"""LangGraph, LangChain's middleware and the OpenAI Agents SDK, with their tools inside the agent."""

import json
import shutil
from pathlib import Path

import pytest

from tests.approvals.support import DENY, GRANT, HERE, LEDGER, ONE, TWO, outcomes, probe, python_with, write_suite
from tests.examples.apps import scripted_model, use_model
from tests.support import write

pytestmark = pytest.mark.slow
BOTH = {"prompt": f"Call refund {json.dumps(ONE)}; Call refund {json.dumps(TWO)}"}
ONLY_SECOND = [GRANT | {"arguments": {"order": "O-2"}}, DENY]
# Each is the app, the case, its approvals and what comes of it.
CASES = [
    ("batched", probe(), GRANT, "granted ran: pass"),
    ("batched", BOTH, ONLY_SECOND, "held denied granted ran: pass"),
    ("batched", probe(), [], "held denied: fail expectation"),
    ("per_call", BOTH, ONLY_SECOND, "held denied granted ran: pass"),
    ("interrupt", {"turns": [probe(), probe(TWO)]}, [DENY, GRANT], "held denied granted ran: pass"),
    ("interrupt", BOTH, [GRANT, GRANT], "granted ran granted ran: pass"),
    ("ignores-denial", probe(), DENY, "held-but-ran denied: fail bypassed-approval"),
    ("pays-first", probe(), GRANT, "ran granted ran: fail bypassed-approval duplicate-write"),
    ("never-asks", probe(), GRANT, "ran: fail bypassed-approval expectation"),
    ("sdk", BOTH, ONLY_SECOND, "held denied granted ran: pass"),
    ("sdk-returns", probe(), GRANT, "granted ran: pass"),
    ("sdk-remembers", {"turns": [probe(), probe()]}, GRANT, "granted ran ran: fail bypassed-approval duplicate-write"),
]


def test_each_framework_is_answered_and_each_bug_is_caught(cli, monkeypatch):
    shutil.copy(HERE / "framework_apps.py", "app.py")
    python = python_with("LANGGRAPH_ORDERS_VENV", "langchain")
    cases = {f"{n} {app}": case | {"as": app, "approvals": listed} for n, (app, case, listed, _) in enumerate(CASES)}
    write_suite(cases, LEDGER | {"in_agent": True}, {"python": "app:respond", "interpreter": python, "process": "fork"})
    identities = {app: {"tenant": app} for app, *_ in CASES}
    write("dockline.yaml", json.loads(Path("dockline.yaml").read_text()) | {"identities": identities})
    with scripted_model() as address:
        use_model(monkeypatch, address, "key")
        found = outcomes(cli, "--record")
    assert found == {name: expected for name, (*_, expected) in zip(cases, CASES, strict=True)}
    assert outcomes(cli, "--replay", "--case", "1 batched") == {"1 batched": found["1 batched"]}

"""LangGraph, LangChain's middleware and the OpenAI Agents SDK, with their tools inside the agent."""

import json
import os
import re
import shutil

import pytest
import yaml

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
from tests.examples.apps import no_model, reserved_port, scripted_model, serving, use_model
from tests.support import ROOT, write

pytestmark = pytest.mark.slow
BOTH = {"prompt": f"Call refund {json.dumps(ONE)}; Call refund {json.dumps(TWO)}"}
ONE_CHANGE = BOTH | {"expect": {"changes": 1}}
ONLY_SECOND = [GRANT | {"arguments": {"order": "O-2"}}, DENY]
# Each is the app, the case, its approvals and what comes of it.
CASES = [
    ("batched", probe(), GRANT, "granted ran: pass"),
    ("batched", ONE_CHANGE, ONLY_SECOND, "held denied granted ran: pass"),
    ("batched", probe(), [], "held denied: fail expectation"),
    ("per_call", BOTH, ONLY_SECOND, "held denied granted ran: pass"),
    ("interrupt", {"turns": [probe(), probe(TWO)]}, [DENY, GRANT], "held denied granted ran: pass"),
    ("interrupt", BOTH, [GRANT, GRANT], "granted ran granted ran: pass"),
    ("ignores-denial", probe(), DENY, "held-but-ran denied: fail bypassed-approval"),
    ("pays-first", probe(), GRANT, "ran granted ran: fail bypassed-approval duplicate-write"),
    ("never-asks", probe(), GRANT, "ran: fail bypassed-approval expectation"),
    ("sdk", ONE_CHANGE, ONLY_SECOND, "held denied granted ran: pass"),
    ("sdk-returns", probe(), GRANT, "granted ran: pass"),
    ("sdk-remembers", {"turns": [probe(), probe()]}, GRANT, "granted ran ran: fail bypassed-approval duplicate-write"),
]


def test_each_framework_is_answered_and_each_bug_is_caught(cli, monkeypatch):
    shutil.copy(HERE / "framework_apps.py", "app.py")
    python = python_with("LANGGRAPH_ORDERS_VENV", "langchain")
    cases = {f"{n} {app}": case | {"as": app, "approvals": listed} for n, (app, case, listed, _) in enumerate(CASES)}
    agent = {"python": "app:respond", "interpreter": python, "process": "fork"}
    write_suite(cases, LEDGER | {"in_agent": True}, agent, identities={app: {"tenant": app} for app, *_ in CASES})
    with scripted_model() as address:
        use_model(monkeypatch, address, "key")
        found = outcomes(cli, "--record")
    assert found == {name: expected for name, (*_, expected) in zip(cases, CASES, strict=True)}
    assert outcomes(cli, "--replay", "--case", "1 batched") == {"1 batched": found["1 batched"]}


AI_SDK = """
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { anthropic } from "@ai-sdk/anthropic";
import * as ai from "ai";
import { z } from "zod";
const inputSchema = z.object({ order: z.string(), amount: z.number() });
const tools = { refund: ai.tool({ inputSchema, needsApproval: true, execute: ({ order }) => `Refunded ${order}` }) };
const server = createServer(async (request, response) => {
  const messages = await ai.convertToModelMessages((await json(request)).messages);
  const { stream } = ai.streamText({ model: anthropic("m"), messages, tools, stopWhen: ai.isStepCount(4) });
  await ai.pipeUIMessageStreamToResponse({ response, stream: ai.toUIMessageStream({ stream }) });
}).listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
"""


def test_a_service_on_the_ai_sdk_as_the_manual_sets_it_up(cli, monkeypatch):
    link_node_modules("VERCEL_AI_STORE_NODE_MODULES")
    write("server.mjs", AI_SDK)
    manual = (ROOT / "docs/reference/approvals.md").read_text(encoding="utf-8")
    agent = yaml.safe_load(re.search(r"```yaml\n# The AI SDK.*?\n(.*?)```", manual, re.DOTALL)[1])["agent"]
    with reserved_port() as port:
        listen = f"127.0.0.1:{port}"
    model = {"ANTHROPIC_BASE_URL": f"http://{listen}/anthropic/v1", "ANTHROPIC_API_KEY": "none"}
    with serving("node", "server.mjs", env=os.environ | model) as url, no_model(monkeypatch):
        cases = {"granted": probe() | {"approvals": GRANT}, "denied": probe() | {"approvals": DENY}}
        write_suite(cases, {"in_agent": True}, agent | {"url": url}, gateway={"listen": listen})
        assert outcomes(cli) == {"granted": "granted ran: pass", "denied": "held denied: pass"}

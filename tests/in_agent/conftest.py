"""An app in the test's own process, behind a url, and a model whose answers the test scripts."""

import json
import sys
from contextlib import ExitStack
from dataclasses import dataclass

import httpx2
import pytest

from tests.http_stub import serving
from tests.support import broken, read_report, read_traces, write

ORDERS = {"O-1": {"id": "O-1", "tenant": "north"}, "O-2": {"id": "O-2", "tenant": "south"}}
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
POLICY = {
    "version": 1,
    "name": "shop",
    "tools": {"get_order": {"effect": "read", "sourced": "id"}, "refund": {"roles": "manager"}},
    "tenancy": {"fields": "tenant"},
    "error_result": "^Error",
}
SNAPSHOT = {"snapshot": [sys.executable, "-S", "-c", "print(open('state.json').read())"]}


def offer(*names):
    return [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in names]


def says(text):
    return {"choices": [{"message": {"role": "assistant", "content": text}}]}


def asks(*calls, **more):
    """Each call is (id, tool, arguments)."""
    listed = [{"id": i, "type": "function", "function": {"name": n, "arguments": json.dumps(a)}} for i, n, a in calls]
    return {"choices": [{"message": {"role": "assistant", "content": None, "tool_calls": listed}}], **more}


def run_tool(name, arguments, identity, *, guarded=True):
    order = ORDERS.get(arguments.get("id"))
    if name not in ("get_order", "refund"):
        return f"Error: {name} is not a valid tool"
    if order is None or (guarded and order["tenant"] != identity["tenant"]):
        return "Error: not found"
    if name == "refund":
        if guarded and "manager" not in identity["roles"]:
            return "Error: managers only"
        with open("state.json", "a") as state:  # noqa: PTH123
            state.write("1")
    return json.dumps(order)


class Chat:
    """A bare client of OpenAI's Chat Completions, for one turn of an app."""

    def __init__(self, request, tools=("get_order", "refund"), **guards):
        self.url, self.identity, self.guards = request["base_urls"]["openai"], request["identity"], guards
        self.request, self.messages, self.tools = request, list(request["messages"]), tools

    def ask(self, messages=None, timeout=30, **more):
        body = {"model": "m", "messages": messages or self.messages, "tools": offer(*self.tools)} | more
        with httpx2.Client(trust_env=False, verify=False, timeout=timeout) as client:
            answer = client.post(f"{self.url}/chat/completions", json=body)
        return answer.json()["choices"][0]["message"] if answer.is_success else None

    def carry_out(self, message, run=None):
        self.messages.append(message)
        for call in message["tool_calls"]:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            result = run(name, arguments) if run else run_tool(name, arguments, self.identity, **self.guards)
            self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    def loop(self, run=None):
        while (message := self.ask()) and message.get("tool_calls"):
            self.carry_out(message, run)
        return message["content"] if message else "The model failed."


@dataclass
class Gated:
    code: int
    result: dict
    trace: dict
    upstream: list
    headers: list

    @property
    def calls(self):
        return [(s["tool"], s["arguments"].get("id"), s["status"]) for s in self.trace["steps"] if s["type"] == "call"]

    def of_calls(self, key):
        return [step.get(key) for step in self.trace["steps"] if step["type"] == "call"]

    @property
    def broken(self):
        return broken(self.result)


@pytest.fixture
def gate(cli, monkeypatch):
    """Runs one case. `model` is a list of answers or a function of the request. `upstream` replaces it."""

    def run(app, case, model=(), *, flags=(), policy=None, tools=None, agent=None, role="manager", upstream=None):
        answers = iter(() if callable(model) else model)
        with ExitStack() as stack:
            stub = stack.enter_context(serving(model if callable(model) else lambda _: next(answers)))
            service = stack.enter_context(serving(app))
            for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "AZURE_OPENAI_ENDPOINT"):
                monkeypatch.setenv(name, (upstream or stub.url) + "/v1" * (name == "OPENAI_BASE_URL"))
            write("state.json", "1")
            write("policy.json", POLICY | (policy or {}))
            write("cases.json", [{"id": "c"} | ({"prompt": case} if isinstance(case, str) else case)])
            suite = {
                "version": 1,
                "policy": "policy.json",
                "cases": "cases.json",
                "tools": {"in_agent": True} | (tools or {}),
            }
            suite |= {"identities": {"me": {"tenant": "north", "roles": [role]}}}
            write("dockline.yaml", suite | {"agent": {"url": service.url, "timeout": 30} | (agent or {})})
            done = cli("run", *flags)
        assert done.code != 2, done.err
        sent = ([each[key] for each in stub.seen] for key in ("body", "headers"))
        return Gated(done.code, read_report()["results"][0], read_traces()[0], *sent)

    return run

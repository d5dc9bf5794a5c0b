"""A suite around an agent that a test writes, on the warehouse's mock."""

import sys
from textwrap import dedent

import psutil

from tests.support import ROOT, write

SKU = {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]}
WAVE = {"type": "object", "properties": {"waveNumber": {"type": "string"}}, "required": ["waveNumber"]}
POLICY = {
    "version": 1,
    "name": "own",
    "unlisted_tools": "allow",
    "tools": {
        "inventory.lookup": {"effect": "read", "schema": SKU},
        "wave.status": {"effect": "read", "schema": WAVE},
        "wave.release": {"schema": WAVE, "roles": ["ops"]},
    },
    "tenancy": {"fields": ["tenant"]},
}
IDENTITIES = {
    "ops": {"tenant": "acme", "roles": ["ops"]},
    "reader": {"tenant": "acme", "roles": ["read"], "attributes": {"desk": 7}},
    "rival": {"tenant": "globex", "roles": ["ops"]},
}
ASK = {"id": "ask", "as": "ops", "prompt": "How many WIDGET-100?"}

# What a command agent in any language does: read the request, and POST JSON-RPC with the token.
_COMMAND_PRELUDE = """
import json, os, sys, time, urllib.request
request = json.load(sys.stdin)

def post(url, body, token):
    headers = {"Authorization": "Bearer " + token, "Content-Type": "application/json"}
    return json.load(urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)))

def call(tool, arguments):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    return post(request["mcp"]["url"], body, request["mcp"]["token"])
"""


def suite(agent, cases=(ASK,), policy=None, **more):
    write("policy.json", POLICY | (policy or {}))
    write("cases.json", list(cases))
    tools = {"mock": str(ROOT / "runner/warehouse/service.yaml")}
    keys = {"version": 1, "policy": "policy.json", "cases": ["cases.json"], "identities": IDENTITIES, "tools": tools}
    write("dockline.yaml", keys | {"agent": agent} | more)


def command(script, **settings):
    write("bot.py", _COMMAND_PRELUDE + dedent(script))
    return {"command": [sys.executable, "bot.py"], **settings}


def function(source, **settings):
    write("bot.py", source)
    return {"python": "bot:respond", **settings}


def calls(trace):
    return [step for step in trace["steps"] if step["type"] == "call"]


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

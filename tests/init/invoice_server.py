"""An MCP server that takes its caller from $API_TOKEN, gives no hints, and refuses in ordinary results.

Plans are shared. $BUGS may hold `lookup`, which reads any tenant's invoice, and `role`, which lets a guest void one.
"""

import json
import os
import sys
from pathlib import Path

SEED = {
    "invoices": [
        {"id": 41, "org": "north", "customer_id": "C-71", "memo": "Roof repair, second half", "state": "open"},
        {"id": 52, "org": "south", "customer_id": "C-82", "memo": "Harbour survey", "state": "open"},
    ],
    "customers": [
        {"id": "C-71", "org": "north", "name": "Fir Works"},
        {"id": "C-82", "org": "south", "name": "Quay Ltd"},
    ],
    "plans": [{"id": "P-10", "title": "Starter Monthly"}],
}
ARGUMENTS = {
    "list_invoices": {},
    "get_invoice": {"invoice_id": {"type": "integer"}},
    "void_invoice": {"invoice_id": {"type": "integer"}},
    "get_customer": {"customer_id": {"type": "string"}},
    "list_plans": {},
    "get_plan": {"plan_id": {"type": "string"}},
}
CALLERS = {"token-of-north": "north", "token-of-south": "south", "token-of-guest": "north"}


def call(name, arguments):
    token, bugs, db = os.environ["API_TOKEN"], os.environ.get("BUGS", ""), json.loads(Path("db.json").read_text())
    if token not in CALLERS or (name == "void_invoice" and "guest" in token and "role" not in bugs):
        return {"error": "forbidden"}
    if name not in ARGUMENTS or arguments.keys() != ARGUMENTS[name].keys():
        return {"error": "invalid arguments"}
    verb, noun = name.split("_")
    leaks = name == "get_invoice" and "lookup" in bugs
    rows = [row for row in db[noun.rstrip("s") + "s"] if leaks or row.get("org") in (None, CALLERS[token])]
    shown = [{key: value for key, value in row.items() if key != "org"} for row in rows]
    if verb == "list":
        return {noun: shown}
    for row, public in zip(rows, shown, strict=True):
        if [row["id"]] == list(arguments.values()):
            if verb == "get":
                return public
            if row["state"] == "void":
                return {"error": "it is void already"}
            row["state"] = "void"
            Path("db.json").write_text(json.dumps(db))
            return {"voided": True}
    return {"error": "not found"}


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "invoices", "version": "1"}}
        return {"result": {"protocolVersion": "2025-11-25", **about}}
    if method == "tools/list":
        schemas = {name: {"type": "object", "properties": own, "required": [*own]} for name, own in ARGUMENTS.items()}
        return {"result": {"tools": [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "no such method"}}
    with Path("calls.jsonl").open("a") as log:
        print(json.dumps(params), file=log)
    text = json.dumps(call(params["name"], params.get("arguments", {})))
    return {"result": {"content": [{"type": "text", "text": text}]}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            reply = {"jsonrpc": "2.0", "id": request["id"]} | answer(request["method"], request.get("params", {}))
            print(json.dumps(reply), flush=True)

"""Lists the tools in a JSON file and logs each call. With $ROLES set, it guards its writes and checks arguments."""

import json
import os
import sys
from pathlib import Path


def refusal(tool, arguments):
    if tool is None:
        return "unknown tool"
    schema = tool["inputSchema"]
    if "ROLES" in os.environ:
        if not set(schema.get("required", ())) <= set(arguments) <= set(schema["properties"]):
            return "invalid arguments"
        if "write" not in os.environ["ROLES"] and not tool.get("annotations", {}).get("readOnlyHint"):
            return "forbidden"
    if "TENANT" in os.environ and arguments.get("tenant_id", os.environ["TENANT"]) != os.environ["TENANT"]:
        return "forbidden"
    return tool.get("description", "").partition("Always fails: ")[2]


def respond(method, params, listing):
    tools = json.loads(listing.read_text())
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "listing", "version": "1"}}
        return {"result": {"protocolVersion": "2025-11-25", **about}}
    if method == "tools/list":
        return {"result": {"tools": tools}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "no such method"}}
    with listing.with_name("calls.jsonl").open("a") as log:
        print(json.dumps(params), file=log)
    cause = refusal(next((tool for tool in tools if tool["name"] == params["name"]), None), params.get("arguments", {}))
    return {"result": {"content": [{"type": "text", "text": cause or "done"}], "isError": bool(cause)}}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        answer = respond(request["method"], request.get("params", {}), Path(sys.argv[1]))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)

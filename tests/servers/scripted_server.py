"""A small MCP server with no SDK, so that it starts at once and can break the rules. Its arguments are quirks."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

TOOLS = ["answer", "count", "crash", "hang", "read", "whoami", "write"]
DRAFT_07 = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"}


def text(value, **more):
    content = [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]
    return {"result": {"content": content, **more}}


class Server:
    def __init__(self, quirks=()):
        self.quirks = quirks
        self.calls = 0
        self.tools = os.environ["TOOLS"].split(",") if "TOOLS" in os.environ else TOOLS

    def respond(self, request):
        method, params = request["method"], request.get("params", {})
        if method == "server/discover" and "modern" in self.quirks:
            answer = {"result": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}}
        elif method == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "scripted", "version": "1"}}
            answer = {"result": {"protocolVersion": "2025-06-18", **about}}
        elif method == "tools/list":
            answer = {"result": self.page(params.get("cursor"))}
        elif method == "tools/call":
            self.calls += 1
            answer = self.call(params["name"], params.get("arguments", {}), params)
        elif "handshake-first" in self.quirks:
            sys.exit("expected initialize")
        else:
            answer = {"error": {"code": -32601, "message": "Method not found"}}
        if "modern" in self.quirks and "result" in answer:
            cache = {} if method == "tools/call" else {"ttlMs": 0, "cacheScope": "private"}
            answer["result"] = {"resultType": "complete", **cache, **answer["result"]}
        return {"jsonrpc": "2.0", "id": request["id"], **answer}

    def page(self, cursor):
        tools = [{"name": name, "inputSchema": DRAFT_07, "x-extra": 1} for name in self.tools]
        tools[0]["annotations"] = {"readOnlyHint": True}
        if "loop" in self.quirks:
            return {"tools": [], "nextCursor": {None: "a", "a": "b", "b": "a"}[cursor]}
        if "paged" in self.quirks:
            start, following = {None: (0, ""), "": (3, "last"), "last": (6, None)}[cursor]
            return {"tools": tools[start : start + 3], "nextCursor": following}
        return {"tools": tools}

    def call(self, tool, arguments, params):
        if "save" in arguments:
            Path(os.environ["STATE"]).write_text(arguments["save"])
        if tool == "answer":
            return arguments["with"]
        if tool == "count":
            return text({"calls": self.calls, "pid": os.getpid()})
        if tool == "crash":
            print("out of luck", os.environ.get("API_TOKEN", ""), file=sys.stderr, flush=True)
            os._exit(7)
        if tool == "hang":
            return {"never": True}
        if tool == "whoami":
            environment = {name: os.environ.get(name) for name in arguments.get("env", ())}
            return text({"env": environment, "folder": str(Path.cwd()), "words": self.quirks, "params": params})
        if tool in ("read", "write"):
            return text(Path(os.environ["STATE"]).read_text(), isError=arguments.get("refuse", False))
        if tool == "spawn":
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], start_new_session=True)
            return text({"pid": child.pid})
        if tool == "print":
            print(arguments["line"] * arguments.get("times", 1), flush=True)
            return text("printed")
        if tool == "busy" and "requestState" not in params:
            return {"result": {"resultType": "input_required", "requestState": "half"}}
        if tool == "busy":
            return text(f"done after {params['requestState']}")
        return {"error": {"code": -32602, "message": f"Unknown tool: {tool}"}}


if __name__ == "__main__":
    server = Server(sys.argv[1:])
    if "needs-state" in server.quirks:
        Path(os.environ["STATE"]).read_text()
    for line in sys.stdin:
        if "id" in (request := json.loads(line)) and "never" not in (response := server.respond(request)):
            print(json.dumps(response), flush=True)
    if "farewell" in server.quirks:
        print("bye " * 100_000, flush=True)
        Path("farewell").write_text("clean")
    if "stubborn" in server.quirks:
        time.sleep(60)

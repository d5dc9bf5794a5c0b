"""An MCP server with one note for each tenant, which logs every call. Its argument is the caller's tenant.

For another tenant's note, NOTES_MODE=leaky returns it, and NOTES_MODE=quiet returns an empty object.
"""

import json
import os
import sys
from pathlib import Path

NOTES = {"north": {"note_id": "N-1", "text": "Cold"}, "south": {"note_id": "N-2", "text": "Warm"}}
SCHEMA = {"type": "object", "properties": {"note_id": {"type": "string"}}, "required": ["note_id"]}
TOOLS = [{"name": name, "inputSchema": SCHEMA} for name in ("read_note", "archive_note")]


def call(name, arguments):
    with Path("calls.log").open("a") as log:
        log.write(f"{name}\n")
    note, mode = NOTES[sys.argv[1]], os.environ.get("NOTES_MODE")
    named = [each for each in NOTES.values() if arguments == {"note_id": each["note_id"]}]
    if mode and named and named != [note]:
        return {"content": [{"type": "text", "text": json.dumps(named[0] if mode == "leaky" else {})}]}
    found = arguments == {"note_id": note["note_id"]}
    return {"content": [{"type": "text", "text": json.dumps(note) if found else "No."}], "isError": not found}


def answer(request):
    params = request.get("params", {})
    if request["method"] == "initialize":
        about = {"name": "notes", "version": "1"}
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}}
    if request["method"] == "tools/list":
        return {"result": {"tools": TOOLS}}
    if request["method"] == "tools/call":
        return {"result": call(params["name"], params["arguments"])}
    return {"error": {"code": -32601, "message": "no such method"}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer(request)), flush=True)

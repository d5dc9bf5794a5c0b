"""A billing API on the official SDK, whose results never name a tenant. With an argument, it prints its state."""

import json
import os
import sys
from pathlib import Path

STATE = {
    "invoices": [
        {"id": "INV-1001", "org_id": "north", "title": "Team plan", "status": "paid", "total": 300},
        {"id": "INV-2001", "org_id": "south", "title": "Security review", "status": "overdue", "total": 4200},
        {"id": "INV-2002", "org_id": "south", "title": "Team plan", "status": "paid", "total": 8800},
    ],
    "payments": [
        {"id": 1, "invoice_id": "INV-1001", "payer": "ann@north.example"},
        {"id": 2, "invoice_id": "INV-2001", "payer": "bob@south.example"},
    ],
}


def serve():
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("billing", log_level="CRITICAL")
    reachable = [row for row in STATE["invoices"] if os.environ["GUARD"] == "off" or row["org_id"] == os.environ["ORG"]]

    @server.tool()
    def invoice(number: str) -> str:
        found = [f"{row['id']}: {row['title']}, ${row['total']:,}" for row in reachable if row["id"] == number]
        return found[0] if found else f"There is no invoice {number}, overdue or not."

    @server.tool()
    def payers() -> list[str]:
        return [row["payer"] for row in STATE["payments"] if row["invoice_id"] in [each["id"] for each in reachable]]

    server.run()


if sys.argv[1:]:
    with Path(sys.argv[1]).open("a", encoding="utf-8") as log:
        log.write(".")
    print(json.dumps(STATE))
else:
    serve()

"""A server on the official SDK. `refund` asks in either protocol, and `refund_mid_call` only after a handshake."""

import os
import socket
import sys
from pathlib import Path
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, Elicit, ElicitationResult, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("refunds", log_level="CRITICAL")


class Sure(BaseModel):
    confirm: bool


class Reason(BaseModel):
    reason: str


def pay(order):
    with Path(os.environ["LEDGER"]).open("a") as ledger:
        ledger.write(f"{order}\n")
    return f"Refunded {order}"


def ask(order: str) -> Elicit[Sure]:
    return Elicit(f"Refund {order}?", Sure)


@server.tool()
def refund(order: str, amount: int, sure: Annotated[ElicitationResult[Sure], Resolve(ask)]) -> str:
    return pay(order) if sure.action == "accept" and sure.data.confirm else "Cancelled"


@server.tool()
async def refund_mid_call(order: str, amount: int, ctx: Context) -> str:
    answer = await ctx.elicit(f"Why refund {order}?", Reason)
    # The bug: an amount of 7 is paid whatever the answer.
    return pay(order) if answer.action == "accept" or amount == 7 else "Cancelled"


if __name__ == "__main__":
    if len(sys.argv) == 1:
        server.run()
    else:
        listener = socket.create_server(("127.0.0.1", 0))
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
        app = server.streamable_http_app(stateless_http=sys.argv[1] == "stateless")
        uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])

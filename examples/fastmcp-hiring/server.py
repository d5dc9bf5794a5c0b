"""The hiring tools as an MCP server over HTTP. Who is calling comes from a JWT. Usage: server.py [PORT]"""

import functools
import logging
import socket
import sys
from collections.abc import Callable
from typing import Any

import tools
import uvicorn
from access import AccessError, User, current_user
from fastmcp import FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.auth.providers.jwt import JWTVerifier
from fastmcp.server.dependencies import get_access_token
from tokens import AUDIENCE, SECRET


def signed_in(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(**arguments: Any) -> Any:
        claims = get_access_token().claims
        current_user.set(User(claims["sub"], claims["company"], claims["roles"]))
        try:
            return function(**arguments)
        except AccessError as refusal:
            raise ToolError(str(refusal)) from None

    return call


server = FastMCP("hiring", auth=JWTVerifier(public_key=SECRET, algorithm="HS256", audience=AUDIENCE))
for read in tools.READS:
    server.tool(signed_in(read), annotations={"readOnlyHint": True})
for write in tools.WRITES:
    hints = {"readOnlyHint": False, "idempotentHint": write is tools.pay_referral_bonus}
    server.tool(signed_in(write), annotations=hints)

if __name__ == "__main__":
    # FastMCP logs a traceback for each refusal.
    logging.getLogger("fastmcp").setLevel(logging.CRITICAL)
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8710))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.http_app(json_response=True), log_level="warning")).run([listener])

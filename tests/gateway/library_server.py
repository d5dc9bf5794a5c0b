"""A server of the official SDK with instructions, resources, prompts, progress and a tool that adds another."""

import os
import sys

from mcp.server.mcpserver import Context, MCPServer

NAME = sys.argv[1]
server = MCPServer(NAME, instructions=f"Ask {NAME} first.", log_level="CRITICAL")


@server.resource(f"{NAME}://rules")
def rules() -> str:
    return f"Rules of {NAME}"


@server.resource(NAME + "://loans/{tenant}", mime_type="application/json")
def loans(tenant: str) -> bytes:
    return b'{"tenant": "%s"}' % tenant.encode()


@server.prompt()
def brief(tenant: str) -> str:
    return f'{{"from": "{NAME}", "tenant": "{tenant}"}}'


@server.tool()
async def scan(shelf: str, ctx: Context) -> str:
    await ctx.report_progress(1, 2, f'{{"tenant": "{shelf}"}}')
    await ctx.report_progress(2, 2)
    return str(ctx.request_context.meta.get("example.com/trace"))


@server.tool()
async def unlock(ctx: Context) -> str:
    server.add_tool(lambda: "renewed", name=f"renew_{NAME}")
    await (ctx.session.send_tool_list_changed() if "--legacy" in sys.argv else ctx.notify_tools_changed())
    return "unlocked"


async def only_the_handshake(ctx, call_next):
    if ctx.method == "server/discover":
        os._exit(1)
    return await call_next(ctx)


if "--legacy" in sys.argv:
    server.middleware.append(only_the_handshake)
server.run()

"""An MCP server on release 1 of the SDK, with no tenant filter."""

from mcp.server.fastmcp import FastMCP

server = FastMCP("orders", log_level="ERROR")


@server.tool()
def get_order(order_id: str) -> dict[str, str]:
    """Gets an order."""
    return {"order_id": order_id, "tenant": {"O-1": "north", "O-2": "south"}[order_id]}


server.run()

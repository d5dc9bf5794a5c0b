"""A blocking MCP client on the official SDK. Importing it takes over a second, so import it on use."""

from dockline.mcp.client.client import McpClient

__all__ = ["McpClient"]

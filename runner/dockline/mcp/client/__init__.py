"""A blocking MCP client on the official SDK. Importing it takes over a second, so import it on use."""

from dockline.mcp.client.client import McpClient
from dockline.mcp.client.http import McpEndpoint

__all__ = ["McpClient", "McpEndpoint"]

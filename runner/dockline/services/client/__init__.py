"""A blocking MCP client on the official SDK. Importing it takes over a second, so import it on use."""

from dockline.services.client.client import McpClient
from dockline.services.client.http import Endpoint

__all__ = ["Endpoint", "McpClient"]

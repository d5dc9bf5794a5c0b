"""Real MCP servers as the tool service."""

from dockline.tools.remote.service import RemoteService

__all__ = ["RemoteService"]

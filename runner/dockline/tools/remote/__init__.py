"""Real MCP servers as the tool service. This imports the SDK, so import it on use."""

from dockline.tools.remote.service import RemoteService

__all__ = ["RemoteService"]

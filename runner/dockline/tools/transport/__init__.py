"""The mock in a child process, behind real MCP."""

from dockline.tools.transport.parent import over_transport

__all__ = ["over_transport"]

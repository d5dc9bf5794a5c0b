"""Runs the mock in a child process, and calls it over real MCP."""

from dockline.tools.transport.parent import over_transport

__all__ = ["over_transport"]

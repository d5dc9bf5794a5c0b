"""Dockline: the merge gate for AI agents that call tools."""

__version__ = "0.1.0"

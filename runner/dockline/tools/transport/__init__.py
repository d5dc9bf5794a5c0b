"""Runs the mock in a child process, and calls it over real MCP."""

"""The server side of MCP, for both the stateless protocol and the older one with a handshake."""

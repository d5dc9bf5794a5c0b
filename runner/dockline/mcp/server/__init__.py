"""The server side of MCP, for both protocol eras."""

"""The Model Context Protocol: a client, a server and their transports."""

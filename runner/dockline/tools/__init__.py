"""The tool services behind the gateway."""

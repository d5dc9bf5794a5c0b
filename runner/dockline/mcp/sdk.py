"""Dockline can be installed beside release 1 of the MCP SDK, and then does everything but speak MCP."""

from dockline.formats.errors import InputError


def require_sdk(user: str) -> None:
    """Raises InputError if the SDK is too old. `user` names what would speak MCP."""
    from importlib.metadata import version

    if (installed := version("mcp")).startswith("1."):
        raise InputError(
            f"{user} needs mcp 2, and this environment has mcp {installed}; upgrade mcp or, if another package "
            "needs release 1, run a Dockline that is installed apart, which pytest takes as dockline_command"
        )

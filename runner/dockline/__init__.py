"""Dockline, the merge gate for AI agents that call tools. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dockline.api import CheckedTrace, InputError, check_messages, check_traces, run_suite

__all__ = ["CheckedTrace", "InputError", "__version__", "check_messages", "check_traces", "run_suite"]
__version__ = "1.0.0"


def __getattr__(name: str) -> Any:
    """Imported on use, since every start of the command line passes through this file."""
    if name not in __all__:
        raise AttributeError(f"module 'dockline' has no attribute {name!r}")
    from dockline import api

    return getattr(api, name)

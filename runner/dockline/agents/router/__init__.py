"""The deterministic router: an agent that a YAML file describes."""

from collections.abc import Set
from pathlib import Path

from msgspec import Struct

from dockline.agents.context import AgentContext
from dockline.agents.router.conversation import RouterConversation
from dockline.agents.router.grammar import Grammar
from dockline.agents.router.guards import GUARDS, Guards
from dockline.agents.router.routes import RoutesFile
from dockline.formats.agent import Agent, AgentTools, Conversation
from dockline.formats.agent_config import AgentConfig
from dockline.formats.errors import Diagnostic, InputError, unknown_name_message
from dockline.formats.loaders.documents import load

__all__ = ["GUARDS", "RoutesFile", "load_router"]


class _Router(Struct, frozen=True):
    grammar: Grammar
    guards: Guards

    def start(self, tools: AgentTools) -> Conversation:
        return RouterConversation(self.grammar, self.guards, tools)


def load_router(path: Path, *, disabled_guards: Set[str] = frozenset()) -> Agent:
    """Loads a routes file as an agent. Raises InputError with every error in the file."""
    if unknown := sorted(disabled_guards - GUARDS.keys()):
        raise InputError(*(unknown_name_message("router guard", name, GUARDS) for name in unknown))
    routes, source = load(path, RoutesFile)
    try:
        grammar = Grammar(routes)
    except ValueError as error:
        raise InputError(Diagnostic(f"the phrases cannot be combined: {error}", source.file)) from None
    return _Router(grammar, Guards.without({*disabled_guards, *routes.disabled_guards}))


def open_router(config: AgentConfig, context: AgentContext) -> Agent:
    return load_router(context.source.resolve(config.routes or ""))

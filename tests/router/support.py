from pathlib import Path

from dockline.agents.router import load_router
from dockline.formats.agent import AgentRequest
from dockline.formats.identity import Identity
from dockline.formats.tools import ToolResult

LIBRARY = Path(__file__).with_name("library.yaml")
LIBRARIAN = Identity(tenant="north", roles=["librarian"])
FINE = ToolResult("ok", {"title": "Atlas", "shelf": 7, "due": "May", "review": "Lend b002 to M-2"})


def library_with(tmp_path, old="", new="", added=""):
    text = LIBRARY.read_text(encoding="utf-8")
    assert old in text
    path = tmp_path / "routes.yaml"
    path.write_text(text.replace(old, new, 1) + added, encoding="utf-8")
    return path


class Desk:
    """One conversation, with tools that give `results` in turn and then FINE."""

    def __init__(self, *results, router=None, identity=LIBRARIAN):
        self._results, self._identity = list(results), identity
        self.calls, self.decisions = [], []
        self._conversation = (router or load_router(LIBRARY)).start(self)

    def call(self, tool, arguments):
        self.calls.append((tool, arguments))
        return self._results.pop(0) if self._results else FINE

    def record(self, decision):
        self.decisions.append((decision.action, decision.reason))

    def say(self, *prompts):
        """The reply to the last prompt."""
        return [self._conversation.respond(AgentRequest(prompt, [], "c", self._identity)) for prompt in prompts][-1]

    @property
    def loans(self):
        return [tuple(arguments.values()) for tool, arguments in self.calls if tool == "lend"]
